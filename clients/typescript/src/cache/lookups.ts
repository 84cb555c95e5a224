import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { ChunkCache } from "../api/cache.js";
import { settledWithin } from "../net/link.js";

/** What one batch finds is decoded in one go, so this also bounds how long a page stands still. */
const BATCH = 128;
/** The largest view has under 150,000 chunks. */
const MAX_QUEUED = 200_000;
const PATIENCE_MS = 3000;

/** The one entry that is not named by its hash: the hashes of the block tables that were used last. */
export const LIST = "tables";

type Take = (bytes: Uint8Array | undefined) => void;

/** In hexadecimal. Entries and tiles are named by its start. */
export function digestOf(bytes: Uint8Array): string {
  return bytesToHex(sha256(bytes));
}

/** Of a chunk's entry, or of a block table. */
export function hashOf(bytes: Uint8Array): string {
  return digestOf(bytes).slice(0, 16);
}

/** A session's use of a cache, which may be slow, wrong or broken. All of that comes out as misses. */
export class Lookups {
  /** Runs the handling of a batch, which may throw as that of a frame does. */
  run = (work: () => void) => work();
  readonly #queue: [hash: string, take: Take, isCounted: boolean][] = [];
  #isBusy = false;
  /** Whether the cache has yet to answer. Once it is overdue, it is not asked until it has. */
  #isAsked = false;

  constructor(
    private readonly cache: ChunkCache,
    private readonly stats: { cacheHits: number; cacheMisses: number },
  ) {}

  find(hash: string, take: Take, isCounted = true): void {
    if (this.#queue.length >= MAX_QUEUED) return take(undefined);
    this.#queue.push([hash, take, isCounted]);
    if (!this.#isBusy) void this.#work();
  }

  count(isHit: boolean): void {
    this.stats[isHit ? "cacheHits" : "cacheMisses"]++;
  }

  keep(hash: string, bytes: Uint8Array): void {
    void quietly(() => this.cache.put(hash, bytes));
  }

  flush(): Promise<void> {
    return settledWithin(
      quietly(() => this.cache.flush?.()),
      PATIENCE_MS,
    );
  }

  async #work(): Promise<void> {
    // The rest of the frame joins the first batch.
    await (this.#isBusy = true);
    while (this.#queue.length > 0) {
      const batch = this.#queue.splice(0, BATCH);
      const found = await this.#get(batch.map(([hash]) => hash));
      this.run(() =>
        batch.forEach(([hash, take, isCounted], index) => {
          const bytes = found?.[index];
          const isHit = bytes instanceof Uint8Array && (hash === LIST || digestOf(bytes).startsWith(hash));
          if (isCounted) this.count(isHit);
          take(isHit ? bytes : undefined);
        }),
      );
    }
    this.#isBusy = false;
  }

  async #get(hashes: string[]): Promise<readonly unknown[] | undefined> {
    let found;
    if (this.#isAsked) return found;
    this.#isAsked = true;
    const answer = quietly(async () => (found = await this.cache.get(hashes)));
    await settledWithin(
      answer.then(() => (this.#isAsked = false)),
      PATIENCE_MS,
    );
    return found;
  }
}

async function quietly(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch {
    // The game goes on without the cache.
  }
}
