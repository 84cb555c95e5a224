import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Completions } from "../api/chat.js";
import { broken, invalid, type WorlddError } from "../errors.js";
import type * as wire from "../generated/wire.js";
import { rgb } from "../wire/definitions.js";
import type { Context, Pending } from "./context.js";

const MAX_TEXT_BYTES = 1024;
const KINDS = ["notice", "room", "team", "private", "error"] as const;

/** What the player says and hears, and the completions that they wait for. */
export class Chat {
  readonly #asked = new Map<number, Pending<Completions>>();
  /** Ids go on across epochs, so that an answer from an earlier one meets no question. */
  #lastId = 0;

  constructor(private readonly context: Context) {}

  say(text: string): void {
    this.context.send(["Say", { text: checked(text) }]);
  }

  complete(text: string): Promise<Completions> {
    const id = (this.#lastId = (this.#lastId + 1) >>> 0);
    this.context.send(["Complete", { id, text: checked(text) }]);
    return new Promise((resolve, reject) => this.#asked.set(id, { resolve, reject }));
  }

  completed({ id, options, usage }: wire.Completions): void {
    this.#asked.get(id)?.resolve({ options, usage: usage || undefined });
    this.#asked.delete(id);
  }

  heard({ kind, player, name, to, spans }: wire.ChatLine): void {
    if (player && player.length !== 16) broken("a player's id must have 16 bytes");
    this.context.events.push("chat", {
      kind: KINDS[kind] ?? "notice",
      playerId: player && bytesToHex(player),
      name: name || undefined,
      to: to || undefined,
      text: spans.map(({ text }) => text).join(""),
      spans: spans.map(({ text, color, bold, italic }) => ({
        text,
        color: color && rgb(color),
        bold,
        italic,
      })),
    });
  }

  /** The epoch has ended, and no answer will come. */
  end(error: WorlddError): void {
    for (const { reject } of this.#asked.values()) reject(error);
    this.#asked.clear();
  }
}

function checked(text: string): string {
  if (typeof text !== "string") invalid("a chat message must be text");
  const { length } = utf8ToBytes(text);
  if (length > MAX_TEXT_BYTES) invalid(`a message of ${length} bytes is over the limit of ${MAX_TEXT_BYTES}`);
  return text;
}
