import type { Value } from "../api/schemas.js";
import { broken, invalid, refusalOf } from "../errors.js";
import type * as wire from "../generated/wire.js";
import { MAX_CLIENT_FRAME_BYTES } from "../wire/frames.js";
import { encodeValue, ValueDecoder } from "../wire/values.js";
import type { Context } from "./context.js";

/** What a frame has room for, beside its other fields. */
const MAX_VALUE_BYTES = MAX_CLIENT_FRAME_BYTES - 128;
const UNKNOWN = "the server names a field or a command that was not announced";

interface Write {
  readonly node: number;
  readonly trait: number;
  readonly field: number;
  /** The least time between two. */
  readonly period: number;
  /** When the next may go. */
  due: number;
  /** The newest value, if it waits for its turn. */
  unsent?: Uint8Array;
  /** The place among all writes of the last that was sent, until the server has taken that in. */
  number?: number;
}

/** One epoch's dealings with the game: commands both ways, and writes to the fields of nodes. */
export class Game {
  readonly #writes = new Map<string, Write>();
  #writesSent = 0;

  constructor(private readonly context: Context) {}

  send(name: string, value: Value | undefined): void {
    const { setting, clock } = this.context.mirror;
    const fail = (problem: string) => invalid(`the command ${name} ${problem}`);
    const index = setting.schemas.commands.findIndex((command) => command.name === name);
    const schema = setting.schemas.commands[index] ?? fail("is not one of this game's");
    if (schema.from === "server") fail("is sent only by the server");
    const data = encodeValue(schema.kind, value, name);
    const most = Math.min(schema.maxBytes, MAX_VALUE_BYTES);
    if (data.length > most) fail(`takes ${data.length} bytes, over its limit of ${most}`);
    this.context.send(["Command", { index, data, seen_tick: clock.shownTick }]);
  }

  write(id: number, traitName: string, fieldName: string, value: Value): void {
    const { mirror, rules } = this.context;
    const fail = (problem: string) =>
      invalid(`can't write ${traitName}.${fieldName} of node ${id}: ${problem}`);
    const node = mirror.nodes.byId.get(id) ?? fail("the node is not in view");
    const trait = mirror.setting.schemas.traits.findIndex(({ name }) => name === traitName);
    const { fields } = node.heldTraits.get(trait)?.schema ?? fail("the node has no such trait");
    const field = fields.findIndex(({ name }) => name === fieldName);
    const { kind, rate, authority, audience } = fields[field] ?? fail("the trait has no such field");
    if (audience === "server" || (authority === "server" && !rules.isOperator)) {
      fail("only the server writes that field");
    }
    if (!node.isOurs && (audience === "owner" || !rules.isOperator)) fail("the player does not own the node");
    const bytes = encodeValue(kind, value, `${traitName}.${fieldName}`);
    if (bytes.length > MAX_VALUE_BYTES) fail("the value does not fit a frame");

    const key = [id, trait, field].join();
    const period = Math.max(rate ? 1 / rate : 0, mirror.clock.period);
    this.#writes.set(key, {
      node: id,
      trait,
      field,
      period,
      due: 0,
      ...this.#writes.get(key),
      unsent: bytes,
    });
    // It is shown as the server will have it, which may be rounded.
    mirror.nodes.showWrite(id, trait, field, new ValueDecoder().decode(kind, bytes));
  }

  /** When the next write that waits may go. */
  get due(): number {
    let first = Infinity;
    for (const { unsent, due } of this.#writes.values()) if (unsent) first = Math.min(first, due);
    return first;
  }

  /** Sends the writes that are due by a time. */
  sendWrites(by: number): void {
    const { now } = this.context.mirror.clock;
    for (const [key, write] of this.#writes) {
      const { node, trait, field, unsent } = write;
      if (unsent && write.due <= by) {
        [write.unsent, write.number, write.due] = [undefined, ++this.#writesSent, now + write.period];
        this.context.send(["Write", { node, trait_index: trait, field, value: unsent }]);
      }
      if (!write.unsent && !write.number && write.due <= now) this.#writes.delete(key);
    }
  }

  /** The server's values take in this many writes. */
  written(count: number): void {
    for (const write of this.#writes.values()) {
      if (!write.number || write.number > count) continue;
      write.number = undefined;
      this.#stopShowing(write);
    }
  }

  commanded({ index, data }: wire.Command): void {
    const { name, kind } = this.context.mirror.setting.schemas.commands[index] ?? broken(UNKNOWN);
    this.context.events.push("command", { name, value: new ValueDecoder().decode(kind, data) });
  }

  commandRefused({ index, refusal, reason }: wire.CommandRefused): void {
    const { name } = this.context.mirror.setting.schemas.commands[index] ?? broken(UNKNOWN);
    this.context.events.push("refused", { refusal: refusalOf(refusal, reason), command: name });
  }

  writeRefused({ node, trait_index, field, refusal, reason }: wire.WriteRefused): void {
    const trait = this.context.mirror.setting.schemas.traits[trait_index] ?? broken(UNKNOWN);
    const write = { node, trait: trait.name, field: (trait.fields[field] ?? broken(UNKNOWN)).name };
    const pending = this.#writes.get([node, trait_index, field].join());
    if (pending) this.#stopShowing(pending);
    this.context.events.push("refused", { refusal: refusalOf(refusal, reason), write });
  }

  #stopShowing({ node, trait, field, unsent }: Write): void {
    if (!unsent) this.context.mirror.nodes.showWrite(node, trait, field, undefined);
  }
}
