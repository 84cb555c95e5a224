// Runs in the page: times the decoders and the cache.
import { hashOf, Lookups } from "../src/cache/lookups.js";
import { openCache, type BlockDefinition } from "../src/index.js";
import { decodeChunk, decodeLight } from "../src/wire/chunk.js";
import { deriveLevels } from "../src/wire/derived.js";

const PASSES = 7;

/** A chunk as it came, in hexadecimal. */
export interface Sample {
  blocks: string;
  light: string;
}

export type Lighting = Pick<BlockDefinition, "opacity" | "emission">;

/** The mean microseconds for a chunk: in the first pass over all, while the code is cold, and in the median one. */
export type Timing = [first: number, median: number];

export function timeDecoding(samples: Sample[], table: Lighting[]): Record<"blocks" | "light", Timing> {
  const chunks = samples.map(({ blocks, light }) => ({ blocks: unhex(blocks), light: unhex(light) }));
  const decode = ({ blocks }: { blocks: Uint8Array }) => decodeChunk(blocks, table.length, true);
  const blocks = time(chunks, decode);
  const light = time(
    chunks.map((chunk) => ({ ...chunk, ids: decode(chunk) })),
    ({ light, ids }) =>
      decodeLight(light, (seeds, channel) => deriveLevels(seeds, channel, ids, table as BlockDefinition[])),
  );
  return { blocks, light };
}

/** The milliseconds to store some entries, and to find and check them as a join does. */
export async function timeCache(count: number, bytes: number): Promise<[write: number, read: number]> {
  const entries = Array.from({ length: count }, () => crypto.getRandomValues(new Uint8Array(bytes)));
  const hashes = entries.map(hashOf);
  const cache = await openCache();
  const start = performance.now();
  entries.forEach((entry, index) => void cache.put(hashes[index]!, entry));
  await cache.flush!();
  const written = performance.now();
  const stats = { cacheHits: 0, cacheMisses: 0 };
  const lookups = new Lookups(await openCache(), stats);
  await Promise.all(hashes.map((hash) => new Promise((found) => lookups.find(hash, found))));
  if (stats.cacheMisses > 0) throw new Error(`the cache has lost ${stats.cacheMisses} entries`);
  return [written - start, performance.now() - written];
}

function time<T>(items: T[], decode: (item: T) => unknown): Timing {
  const means = Array.from({ length: PASSES }, () => {
    const start = performance.now();
    const { length } = items.map(decode);
    return ((performance.now() - start) * 1000) / length;
  });
  return [means[0]!, means.sort((a, b) => a - b)[PASSES >> 1]!];
}

function unhex(text: string): Uint8Array {
  return Uint8Array.from(text.match(/../g)!, (digits) => parseInt(digits, 16));
}
