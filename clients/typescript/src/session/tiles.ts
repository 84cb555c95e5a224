import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { digestOf } from "../cache/lookups.js";
import { broken, invalid } from "../errors.js";
import type { Tile } from "../generated/wire.js";
import type { Context } from "./context.js";

const MAX_PER_FETCH = 256;
const MAX_PENDING = 1024;
const FRAME_BYTES = 16 * 16 * 4;
const MAX_FRAMES = 64;

/** The tiles that a client has, and those that it waits for. A hash means the same in every epoch. */
export class Tiles {
  readonly known = new Map<string, Uint8Array>();
  /** Those that are being looked up in the cache. */
  readonly #sought = new Set<string>();
  #asked = new Set<string>();
  #queued = new Set<string>();

  constructor(private readonly context: Context) {}

  isWanted(hash: string): boolean {
    return this.#sought.has(hash) || this.#asked.has(hash) || this.#queued.has(hash);
  }

  want(hashes: readonly string[]): void {
    if (!hashes.every((hash) => /^[0-9a-f]{32}$/.test(hash))) {
      invalid("a tile's hash must be 32 hexadecimal digits in lower case");
    }
    const { lookups } = this.context;
    for (const hash of hashes) {
      if (this.known.has(hash) || this.isWanted(hash)) continue;
      (lookups ? this.#sought : this.#queued).add(hash);
      lookups?.find(hash, (pixels) => {
        this.#sought.delete(hash);
        if (pixels && isTile(pixels)) this.known.set(hash, new Uint8Array(pixels));
        else this.#queued.add(hash);
      });
    }
    this.ask();
  }

  /** A new epoch has voided what was asked. */
  askAgain(): void {
    [this.#queued, this.#asked] = [new Set([...this.#asked, ...this.#queued]), new Set()];
    this.ask();
  }

  arrived(tiles: readonly Tile[]): void {
    for (const { hash: sent, pixels } of tiles) {
      const hash = bytesToHex(sent.bytes);
      if (!this.#asked.has(hash)) broken("a tile was not asked for");
      if (pixels.length > 0) {
        if (!isTile(pixels) || !digestOf(pixels).startsWith(hash))
          broken("a tile's pixels do not match its hash");
        // A copy, which does not keep the whole frame alive.
        this.known.set(hash, new Uint8Array(pixels));
        this.context.lookups?.keep(hash, new Uint8Array(pixels));
      }
      this.#asked.delete(hash);
    }
    this.ask();
  }

  /** Sends for those that wait, as far as the server allows. */
  ask(): void {
    while (this.context.isPlaying && this.#queued.size > 0 && this.#asked.size < MAX_PENDING) {
      const hashes = [];
      for (const hash of this.#queued) {
        this.#queued.delete(hash);
        this.#asked.add(hash);
        if (hashes.push({ bytes: hexToBytes(hash) }) === MAX_PER_FETCH || this.#asked.size === MAX_PENDING)
          break;
      }
      this.context.send(["FetchTiles", { hashes }]);
    }
  }
}

function isTile({ length }: Uint8Array): boolean {
  return length > 0 && length % FRAME_BYTES === 0 && length <= MAX_FRAMES * FRAME_BYTES;
}
