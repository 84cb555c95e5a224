import type { CacheOptions, ChunkCache } from "../api/cache.js";
import { invalid } from "../errors.js";
import { settledWithin } from "../net/link.js";

/** What an entry is taken to cost beside its bytes, for its keys and its record of use. */
const OVERHEAD_BYTES = 128;
/** Writes wait this long for others, unless so many wait. */
const WRITE_DELAY_MS = 500;
const MAX_WAITING = 4096;
const EVICTION_BATCH = 256;
const OPEN_MS = 3000;

/** The stores. Uses lie apart from the bytes, so that noting one rewrites little and holds up no lookup. */
const [BYTES, USES] = ["bytes", "uses"];
/** The key of the `Ledger` among the uses. Having no `turn`, it is not in their index. */
const LEDGER = "";

interface Use {
  hash: string;
  size: number;
  turn: number;
}

/** Only a transaction changes it, so tabs agree on it. */
interface Ledger {
  hash: typeof LEDGER;
  total: number;
  turns: number;
}

/** Opens a cache in IndexedDB, which pages of one origin share. Where that fails, the cache keeps nothing. */
export async function openCache(options?: CacheOptions): Promise<ChunkCache> {
  const { name = "worldd", maxBytes = 256e6 } = options ?? {};
  if (typeof name !== "string" || typeof maxBytes !== "number" || !(maxBytes >= 0))
    invalid("a cache's name must be text, and its maxBytes a number from 0 up");
  const cache = new IndexedCache(maxBytes);
  await settledWithin(cache.open(name), OPEN_MS);
  return cache;
}

class IndexedCache implements ChunkCache {
  #database: IDBDatabase | undefined;
  /** What was put, or only used, since the last write began; the latest last. */
  #waiting = new Map<string, Uint8Array | undefined>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  readonly #maxBytes: number;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  async open(name: string): Promise<void> {
    const request = indexedDB.open(name, 1);
    request.onupgradeneeded = () => {
      request.result.createObjectStore(BYTES);
      request.result.createObjectStore(USES, { keyPath: "hash" }).createIndex("turn", "turn");
    };
    const database = (this.#database = await resultOf(request));
    // Otherwise nobody could delete it while this page lives.
    database.onversionchange = () => database.close();
  }

  async get(hashes: readonly string[]): Promise<(Uint8Array | undefined)[]> {
    const waiting = this.#waiting;
    try {
      const store = this.#database!.transaction(BYTES).objectStore(BYTES);
      const stored = await resultsOf<Uint8Array | undefined>(hashes.map((hash) => store.get(hash)));
      return hashes.map((hash, index) => {
        const bytes = waiting.get(hash) ?? stored[index];
        if (bytes) this.#note(hash, this.#waiting.get(hash));
        return bytes;
      });
    } catch {
      return hashes.map(() => undefined);
    }
  }

  put(hash: string, bytes: Uint8Array): void {
    // A view would be stored with the whole of its buffer.
    if (this.#database) this.#note(hash, new Uint8Array(bytes));
  }

  async flush(): Promise<void> {
    const batch = [...this.#waiting];
    clearTimeout(this.#timer);
    [this.#waiting, this.#timer] = [new Map(), undefined];
    try {
      await this.#write(batch);
    } catch (error) {
      // The browser allows less than was asked for. It then refuses even the ledger, so all must go to make room.
      if ((error as Error)?.name === "QuotaExceededError") await this.#clear().catch(() => {});
    }
  }

  #note(hash: string, bytes: Uint8Array | undefined): void {
    this.#waiting.delete(hash);
    if (this.#waiting.set(hash, bytes).size >= MAX_WAITING) void this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), WRITE_DELAY_MS);
  }

  async #clear(): Promise<void> {
    const transaction = this.#database!.transaction([USES, BYTES], "readwrite");
    await resultsOf([USES, BYTES].map((store) => transaction.objectStore(store).clear()));
  }

  async #write(batch: [string, Uint8Array | undefined][]): Promise<void> {
    const changesBytes = batch.some(([, bytes]) => bytes);
    const transaction = this.#database!.transaction(changesBytes ? [USES, BYTES] : USES, "readwrite");
    const ended = new Promise((resolve) => (transaction.oncomplete = transaction.onabort = resolve));
    const uses = transaction.objectStore(USES);
    const entries = changesBytes ? transaction.objectStore(BYTES) : undefined;
    const known: (Use | undefined)[] = await resultsOf(batch.map(([hash]) => uses.get(hash)));
    const ledger: Ledger = (await resultOf(uses.get(LEDGER))) ?? { hash: LEDGER, total: 0, turns: 0 };
    batch.forEach(([hash, bytes], index) => {
      const before = known[index]?.size ?? 0;
      const size = bytes ? bytes.length + OVERHEAD_BYTES : before;
      // Another tab may have dropped what this one has used.
      if (size === 0) return;
      if (bytes) entries!.put(bytes, hash);
      uses.put({ hash, size, turn: ledger.turns++ });
      ledger.total += size - before;
    });
    while (entries && ledger.total > this.#maxBytes) {
      const oldest: Use[] = await resultOf(uses.index("turn").getAll(null, EVICTION_BATCH));
      if (oldest.length === 0) ledger.total = 0;
      for (const { hash, size } of oldest) {
        if (ledger.total <= this.#maxBytes) break;
        for (const store of [uses, entries]) store.delete(hash);
        ledger.total -= size;
      }
    }
    uses.put(ledger);
    await ended;
    if (transaction.error) throw transaction.error;
  }
}

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** A transaction's requests end in their order, so only the last needs a listener. */
async function resultsOf<T>(requests: IDBRequest<T>[]): Promise<T[]> {
  if (requests.length > 0) await resultOf(requests.at(-1)!);
  return requests.map(({ result }) => result);
}
