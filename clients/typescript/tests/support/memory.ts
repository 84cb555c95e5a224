import { createHash } from "node:crypto";
import type { ChunkCache } from "../../src/index.js";

/** A cache such as a program for Node.js might write. */
export class MemoryCache implements ChunkCache {
  readonly entries = new Map<string, Uint8Array>();

  async get(hashes: readonly string[]) {
    return hashes.map((hash) => this.entries.get(hash));
  }

  put(hash: string, bytes: Uint8Array): void {
    this.entries.set(hash, bytes);
  }
}

export function hashOf(bytes: Uint8Array, length = 8): Uint8Array {
  return createHash("sha256").update(bytes).digest().subarray(0, length);
}

/** Waits until a cache that answers at once has been heard. */
export const lookedUp = () => new Promise(setImmediate);
