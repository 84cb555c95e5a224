import { el } from "../dom";
import type { NoticeKind } from "../play/editing";

const MAX_NOTICES = 3;
const MAX_LETTERS = 400;

/** Lines at the top of the window, which go away by themselves. */
export class Notices {
  readonly element = el("div", { className: "notices", role: "log", "aria-label": "Notices" });
  private readonly shown = new Map<string, { line: HTMLElement; timer: number }>();

  /** Shows a line for long enough to read it, in place of an earlier one on the same topic. */
  show(whole: string, kind: NoticeKind = "info", topic = whole): void {
    const text = shorten(whole);
    this.remove(topic);
    if (this.shown.size >= MAX_NOTICES) this.remove([...this.shown.keys()][0]!);
    const line = this.element.appendChild(el("div", { className: `panel notice passing ${kind}` }, text));
    this.shown.set(topic, {
      line,
      timer: window.setTimeout(() => this.remove(topic), 2000 + 60 * text.length),
    });
  }

  /** Shows a line until it is dismissed, or the returned function is called. */
  pin(text: string): () => void {
    const dismiss = el("button", { onclick: () => line.remove() }, "OK");
    const line = el("div", { className: "panel notice error" }, el("span", {}, shorten(text)), dismiss);
    this.element.prepend(line);
    return () => line.remove();
  }

  private remove(topic: string): void {
    const known = this.shown.get(topic);
    clearTimeout(known?.timer);
    known?.line.remove();
    this.shown.delete(topic);
  }
}

/** A reason, which servers write in lower case, as a sentence of a length that fits the window. */
export function sentence(reason: string): string {
  const text = shorten(reason.trim());
  return text && text[0]!.toUpperCase() + text.slice(1) + (/[.!?…]$/.test(text) ? "" : ".");
}

export function causeOf(error: unknown): string {
  return sentence(error instanceof Error ? error.message : String(error));
}

function shorten(text: string): string {
  return text.length > MAX_LETTERS ? `${text.slice(0, MAX_LETTERS)}…` : text;
}
