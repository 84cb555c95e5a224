/** The player's clipboard. The server holds it, and this keeps a likeness of it for the preview. */

import { type RequestOptions, type Rgb, decodeVolume } from "worldd-client";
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

  async copy(box: Box): Promise<void> {
    const { work } = this.bench;
    await this.change(
      work.run("Copy", async (options) => {
        await this.take(box, options);
        work.report(`Copied ${sizeText(box)}. Ctrl+V pastes it.`);
      }),
    );
  }

  async cut(box: Box): Promise<void> {
    const { work, context } = this.bench;
    await this.change(
      work.edit("Cut", async (options) => {
        await this.take(box, options);
        return context.client.bulk([{ op: "fill", ...box, pattern: "air" }], options);
      }),
    );
  }

  /** Puts a `.schem`, a `.vox` or a `.scene` in it. */
  async load(file: File): Promise<void> {
    const { work, context } = this.bench;
    if (!this.hasApi) return work.report(FILES_NEED_OPERATOR, true);
    if (file.size > MAX_FILE_BYTES) {
      return work.report(`${file.name} is over the limit of ${MAX_FILE_BYTES >> 20} MiB.`, true);
    }
    const { client } = context;
    await this.change(
      work.run(file.name, async ({ signal }) => {
        // It waits out a reconnect, as edits do.
        await client.until(() => client.status.state === "connected", { signal });
        try {
          this.clip = clipOf(file.name, await this.call({ method: "PUT", body: file, signal }), false);
          work.report(`${file.name} is in your clipboard.`);
        } catch (error) {
          if (error instanceof Declined) throw error;
          // The server may still take the file at any moment, so nothing can be shown as what a paste would place.
          [this.clip, this.hasAsked] = [undefined, true];
          const cause = signal?.aborted ? "cancelled" : "it could not be sent";
          work.report(`${file.name}: ${cause}. Copy or drop something again to paste.`, !signal?.aborted);
        }
      }),
    );
  }

  /** Fetches, once, what the server has kept from an earlier visit. */
  async recall(): Promise<void> {
    if (this.hasAsked || this.clip || this.isChanging || !this.hasApi) return;
    await this.change(
      this.bench.work.run("Clipboard", async ({ signal }) => {
        this.hasAsked = await this.fetchStored("From an earlier visit", false, signal);
      }),
    );
  }

  /** The player is in another room, which has a clipboard of its own. */
  forget(): void {
    [this.clip, this.hasAsked] = [undefined, false];
  }

  private async change(request: Promise<unknown>): Promise<void> {
    this.changes++;
    await request;
    this.changes--;
  }

  private async take(box: Box, options: RequestOptions): Promise<void> {
    const { client } = this.bench.context;
    await client.copy(box, options);
    const seen = isReadable(box) ? snapshot(client.world, box) : undefined;
    const notes = seen?.isWhole === false ? ["The preview lacks the parts that were out of view."] : [];
    this.clip = { name: "Copy", box, isCopy: true, hasAir: true, blocks: seen, notes };
    // The server's own has what is out of view too. If it can't be had, the snapshot will do.
    if (seen && this.hasApi) await this.fetchStored("Copy", true, options.signal);
  }

  /** Gives whether the server answered. If it is empty or out of reach, what is known of it already stands. */
  private async fetchStored(name: string, isCopy: boolean, signal?: AbortSignal): Promise<boolean> {
    try {
      this.clip = clipOf(name, await this.call({ signal }), isCopy);
      return true;
    } catch (error) {
      return error instanceof Declined;
    }
  }

  private async call(request: RequestInit): Promise<Answer> {
    const { client, token } = this.bench.context;
    const path = `v1/worlds/${encodeURIComponent(client.room)}/clipboard?player=${client.playerId}`;
    const response = await fetch(new URL(path, client.url), {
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
