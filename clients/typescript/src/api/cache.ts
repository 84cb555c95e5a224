/**
 * Keeps chunks, tiles and block tables between visits. A hash is the start of the SHA-256 of its bytes, in hexadecimal,
 * so one cache serves any number of clients, worlds and servers. Only the entry `tables` changes: it lists hashes.
 * A client checks what it reads, and takes a wrong entry, an error or a long silence for a miss.
 */
export interface ChunkCache {
  /** The bytes of each of up to 128 hashes, in their order. The client never writes to them. */
  get(hashes: readonly string[]): Promise<readonly (Uint8Array | undefined)[]>;
  /** Keeps some bytes, in the place of any with that hash. It must not write to them. */
  put(hash: string, bytes: Uint8Array): void | Promise<void>;
  /** Stores what waits to be stored. `client.close` calls it. */
  flush?(): Promise<void>;
}

export interface CacheOptions {
  /** The name of the IndexedDB database; by default `worldd`. */
  name?: string;
  /** Beyond this size, the entries that were used longest ago go. By default it is 256 MB. */
  maxBytes?: number;
}
