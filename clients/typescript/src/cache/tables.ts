import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { broken } from "../errors.js";
import type { Compressed } from "../generated/wire.js";
import { hashOf, LIST, type Lookups } from "./lookups.js";

const MAX_TABLES = 16;
/** Smaller ones would only push out those that matter. */
const MIN_BYTES = 2048;

/** The compressed frames of block tables that were used last. A `Hello` names them, and they are not sent again. */
export class Tables {
  /** By their hashes, the latest last. */
  #kept = new Map<string, Uint8Array>();
  /** The server may count on these for as long as the connection lasts. */
  #named = new Map<string, Uint8Array>();

  constructor(private readonly lookups: Lookups) {}

  async load(): Promise<void> {
    const read = (hash: string) =>
      new Promise<Uint8Array | undefined>((take) => this.lookups.find(hash, take, false));
    const list = (await read(LIST))?.subarray(0, 8 * MAX_TABLES);
    const hashes = (list && bytesToHex(list).match(/.{16}/g)) ?? [];
    const found = await Promise.all(hashes.map(async (hash) => [hash, await read(hash)] as const));
    for (const [hash, data] of found) if (data) this.#use(hash, data);
  }

  /** The `tables` of a new connection's `Hello`. */
  name(): Uint8Array {
    return listOf((this.#named = new Map(this.#kept)));
  }

  /** A frame's LZ4 block, which it has or names. */
  dataOf({ data, hash: sent }: Compressed): Uint8Array {
    const { lookups } = this;
    const isNamed = !!sent?.length;
    if (!isNamed && data.length < MIN_BYTES) return data;
    const hash = isNamed ? bytesToHex(sent) : hashOf(data);
    const kept = isNamed
      ? (this.#named.get(hash) ?? broken("a compressed frame's hash was not named"))
      : new Uint8Array(data);
    this.#use(hash, kept);
    lookups.count(isNamed);
    if (!isNamed) lookups.keep(hash, kept);
    lookups.keep(LIST, listOf(this.#kept));
    return kept;
  }

  #use(hash: string, data: Uint8Array): void {
    this.#kept.delete(hash);
    this.#kept = new Map([...this.#kept.set(hash, data)].slice(-MAX_TABLES));
  }
}

function listOf(tables: Map<string, Uint8Array>): Uint8Array {
  return hexToBytes([...tables.keys()].join(""));
}
