import { bytesToHex, concatBytes } from "@noble/hashes/utils.js";
import type { Vec3 } from "../api/geometry.js";
import { hashOf, type Lookups } from "../cache/lookups.js";
import { broken } from "../errors.js";
import { chunkKey } from "../positions.js";
import { ORIGIN } from "../transform.js";
import { Reader, Writer, zigzag } from "../wire/bytes.js";
import type { ChunkRecord } from "../wire/records.js";

const HASH_BYTES = 8;
const MAX_MISSING_STEPS = 4096;

/** The chunks that the server has named instead of sending them, from the offer until they are held. */
export class Offers {
  /** An offer that is no longer sought waits for the server's answer to `Missing`. */
  readonly #lacked = new Map<number, { isSought: boolean }>();
  readonly #missing: Vec3[] = [];

  constructor(
    private readonly lookups: Lookups,
    private readonly hasLight: boolean,
    private readonly found: (chunk: ChunkRecord, light?: ChunkRecord) => void,
  ) {}

  get size(): number {
    return this.#lacked.size;
  }

  /** Keeps a chunk, with its light if that came in the same frame. */
  keep(chunk: Uint8Array, light: Uint8Array = new Uint8Array()): void {
    const length = new Writer();
    length.uint(chunk.length);
    const entry = concatBytes(length.finish(), chunk, light);
    this.lookups.keep(hashOf(entry), entry);
  }

  seek({ position, version, bytes }: ChunkRecord): void {
    const reader = new Reader(bytes.subarray(1));
    const hash = bytesToHex(reader.take(HASH_BYTES));
    const lightVersion = this.hasLight ? reader.uint() : 0;
    if (!reader.isEmpty) broken("an offer has bytes after its end");
    const [key, offer] = [chunkKey(...position), { isSought: true }];
    this.#lacked.set(key, offer);
    this.lookups.find(hash, (entry) => {
      if (this.#lacked.get(key) !== offer || !offer.isSought) return;
      if (!entry) return void this.giveUp(position);
      this.#lacked.delete(key);
      const parts = new Reader(entry);
      const chunk = { position, version, bytes: parts.sized() };
      const light = { position, version: lightVersion, bytes: parts.rest() };
      this.found(chunk, this.hasLight && light.bytes.length > 0 ? light : undefined);
    });
  }

  /** No entry will do for this place, as when news has come for it. Returns whether its chunk is lacked. */
  giveUp(position: Vec3): boolean {
    const offer = this.#lacked.get(chunkKey(...position));
    if (offer?.isSought) this.#missing.push(position);
    if (offer) offer.isSought = false;
    return !!offer;
  }

  forget(position: Vec3): void {
    this.#lacked.delete(chunkKey(...position));
  }

  /** The epoch or the connection has ended. */
  end(): void {
    this.#lacked.clear();
  }

  /** The `chunks` of the next `Missing`, if one is due. */
  takeMissing(): Uint8Array | undefined {
    if (this.#missing.length === 0) return undefined;
    const writer = new Writer();
    let before = ORIGIN;
    for (const position of this.#missing.splice(0, MAX_MISSING_STEPS)) {
      position.forEach((at, axis) => writer.uint(zigzag(at - before[axis]!)));
      before = position;
    }
    return writer.finish();
  }
}
