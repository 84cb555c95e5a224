/** The player's clipboard. The server holds it, and this keeps a likeness of it for the preview. */

import { type Rgb, decodeVolume } from "worldd-client";
import { type Box, counted, sizeText } from "./box";
import { type Clip, isReadable, snapshot } from "./clip";
import type { Bench } from "./tool";

/** The daemon's limit on a request's body. */
const MAX_FILE_BYTES = 256 << 20;

export const FILES_NEED_OPERATOR =
  'Only the operator can place files. Run "worldd link" for a link that logs in.';

/** What the HTTP API says of a clipboard. */
interface Answer extends Box {
  nodes: number;
  lost: Record<string, number>;
  has_air?: boolean;
  colors: Record<string, Rgb>;
  blocks: string;
}

/** An answer that says that nothing was done. */
class Declined extends Error {}

export class Clipboard {
  clip?: Clip;
  private changes = 0;
  private latest: Promise<void> = Promise.resolve();
  private hasAsked = false;

  constructor(private readonly bench: Bench) {}

  /** While it is, a paste might not be what the preview shows. */
  get isChanging(): boolean {
    return this.changes > 0;
  }

  /** The HTTP API is the operator's alone. */
  get hasApi(): boolean {
    const { token, client } = this.bench.context;
    return Boolean(token) && client.rules.isOperator;
  }

  copy(box: Box): Promise<boolean> {
    const { work, context } = this.bench;
    return this.change(async () => {
      if (!(await work.run("Copy", (options) => context.client.copy(box, options)))) return false;
      const seen = isReadable(box) ? snapshot(context.client.world, box) : undefined;
      const notes = seen?.isWhole === false ? ["The preview lacks the parts that were out of view."] : [];
      this.clip = { name: "Copy", box, isCopy: true, hasAir: true, blocks: seen, notes };
      // The server's own has what is out of view too. If it can't be had, the snapshot will do.
      if (seen && this.hasApi) await this.fetchStored("Copy", true);
      work.report(`Copied ${sizeText(box)}. Ctrl+V pastes it.`);
      return true;
    });
  }

  /** Puts a `.schem`, a `.vox` or a `.scene` in it. */
  async load(file: File): Promise<void> {
    const { work } = this.bench;
    if (!this.hasApi) return work.report(FILES_NEED_OPERATOR, true);
    if (file.size > MAX_FILE_BYTES) {
      return work.report(`${file.name} is over the limit of ${MAX_FILE_BYTES >> 20} MiB.`, true);
    }
    await this.change(() =>
      work.run(file.name, async ({ signal }) => {
        try {
          this.clip = clipOf(file.name, await this.call({ method: "PUT", body: file, signal }), false);
          work.report(`${file.name} is in your clipboard.`);
        } catch (error) {
          // With no answer, the server may hold either the file or what it held before.
          if (!(error instanceof Declined)) this.clip = undefined;
          throw error;
        }
      }),
    );
  }

  /** Fetches, once, what the server has kept from an earlier visit. */
  async recall(): Promise<void> {
    if (this.hasAsked || this.clip || this.isChanging || !this.hasApi) return;
    this.hasAsked = true;
    await this.change(() => this.fetchStored("From an earlier visit", false));
  }

  /** Makes later changes wait for a request, which a file could overtake, as it goes over another connection. */
  keepFor<T>(request: Promise<T>): Promise<T> {
    this.latest = Promise.allSettled([this.latest, request]).then(() => {});
    return request;
  }

  private change<T>(task: () => Promise<T>): Promise<T> {
    this.changes++;
    return this.keepFor(this.latest.then(task).finally(() => this.changes--));
  }

  private async fetchStored(name: string, isCopy: boolean): Promise<void> {
    try {
      this.clip = clipOf(name, await this.call({}), isCopy);
    } catch {
      // It is empty or out of reach. Either way, what is known of it already stands.
    }
  }

  private async call(request: RequestInit): Promise<Answer> {
    const { server, worldName, client, token } = this.bench.context;
    const path = `v1/worlds/${encodeURIComponent(worldName)}/clipboard?player=${client.playerId}`;
    const response = await fetch(new URL(path, server), {
      ...request,
      headers: { authorization: `Bearer ${token}` },
    });
    if (response.ok) return (await response.json()) as Answer;
    const body = (await response.json().catch(() => undefined)) as
      { error?: { message?: string } } | undefined;
    const reason = body?.error?.message;
    throw reason ? new Declined(reason) : new Error(`the server answered with status ${response.status}`);
  }
}

function clipOf(name: string, answer: Answer, isCopy: boolean): Clip {
  const { min, max, nodes, lost, has_air: hasAir = true } = answer;
  const losses = Object.entries(lost).map(([what, count]) => `${what} (${count.toLocaleString("en")})`);
  const notes = [
    nodes > 0 && `It has ${counted(nodes, "node")} too, which the preview leaves out.`,
    losses.length > 0 && `Not read from the file: ${losses.join(", ")}.`,
  ].filter((note) => note !== false);
  return {
    name,
    box: { min, max },
    isCopy,
    hasAir,
    blocks: { ...decodeVolume(answer.blocks), colors: answer.colors },
    notes,
  };
}
