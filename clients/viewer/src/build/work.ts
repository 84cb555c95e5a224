/** The requests that are under way: their order, their progress, their cancelling, and how each one ended. */

import type { Ack, Progress, RequestOptions } from "worldd-client";
import { el, setText } from "../dom";
import { counted } from "./box";
import type { PaintFields } from "./paint";
import { readPointed, withoutOp } from "./pointed";
import { button } from "./widgets";

/** Most edits are done before this, and a bar for each would only flicker. */
const QUIET_SECONDS = 0.25;

interface Task {
  readonly label: string;
  readonly controller: AbortController;
  seconds: number;
  progress?: Progress;
}

export class Work {
  private readonly tasks = new Set<Task>();
  private last: Promise<unknown> = Promise.resolve();
  private readonly label = el("span");
  private readonly bar = el("progress", { max: 1, "aria-label": "Progress" });
  private readonly cancelButton = button("Cancel", () => this.cancel(), "Give it up, and change nothing");
  readonly element = el(
    "div",
    { className: "panel ed-work", hidden: true },
    this.label,
    this.cancelButton,
    this.bar,
  );

  constructor(
    private readonly paint: PaintFields,
    readonly report: (text: string, isError?: boolean) => void,
  ) {}

  /**
   * Runs a request after those before it, and gives its answer. If it fails, this says why and gives `undefined`. The
   * server alone can't keep the order, since a file goes over another connection and a cut takes two steps.
   */
  run<T>(label: string, request: (options: RequestOptions) => Promise<T>): Promise<T | undefined> {
    const task: Task = { label, controller: new AbortController(), seconds: 0 };
    const { signal } = task.controller;
    this.tasks.add(task);
    this.paint.point();
    const answer = this.last.then(async () => {
      try {
        // In silence, so that the last word is how the one that was under way ended.
        if (signal.aborted) return undefined;
        return await request({ signal, onProgress: (progress) => (task.progress = progress) });
      } catch (error) {
        const { code, name, message } = error as Error & { code?: unknown };
        if (code === "cancelled" || name === "AbortError") this.report(`${label}: cancelled.`);
        else this.fail(label, message);
        return undefined;
      } finally {
        this.tasks.delete(task);
      }
    });
    return (this.last = answer);
  }

  /** Runs a request that changes blocks, says how many, and gives whether it was carried out. */
  async edit(label: string, request: (options: RequestOptions) => Promise<Ack>): Promise<boolean> {
    let isLate = false;
    const ack = await this.run(label, async (options) => {
      const ack = await request(options);
      isLate = Boolean(options.signal?.aborted);
      return ack;
    });
    if (!ack) return false;
    const kept = ack.skipped ? ` Kept ${counted(ack.skipped, "block")} that others changed since.` : "";
    const late = isLate ? " It was too late to cancel." : "";
    this.report(`${label}: ${counted(ack.changed, "block")} changed.${kept}${late}`);
    return true;
  }

  update(seconds: number): void {
    for (const task of this.tasks) task.seconds += seconds;
    const [oldest] = this.tasks;
    this.element.hidden = !oldest || (oldest.seconds < QUIET_SECONDS && !oldest.progress);
    if (!oldest) return;
    const { label, progress, controller } = oldest;
    const share = progress?.total ? progress.done / progress.total : undefined;
    const state = controller.signal.aborted ? ": cancelling" : share ? `: ${Math.floor(share * 100)}%` : "…";
    setText(this.label, label + state + (this.tasks.size > 1 ? `, and ${this.tasks.size - 1} more` : ""));
    if (share === undefined) this.bar.removeAttribute("value");
    else this.bar.value = share;
    this.cancelButton.disabled = [...this.tasks].every((task) => task.controller.signal.aborted);
  }

  cancel(): void {
    for (const task of this.tasks) task.controller.abort();
  }

  private fail(label: string, reason: string): void {
    const pointed = readPointed(reason);
    if (pointed && this.paint.isShown) {
      this.paint.point(pointed);
      this.report(`${label}: the server refused the ${pointed.field}.`, true);
    } else {
      this.report(`${label}: ${withoutOp(reason)}`, true);
    }
  }
}
