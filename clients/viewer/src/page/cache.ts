import { type ChunkCache, openCache } from "worldd-client";

const NAME = "worldd";

/** The library's cache, which can be used while it is still opening, and can be emptied. */
export class PageCache implements ChunkCache {
  private opened = openCache({ name: NAME });

  async get(hashes: readonly string[]): Promise<readonly (Uint8Array | undefined)[]> {
    return (await this.opened).get(hashes);
  }

  async put(hash: string, bytes: Uint8Array): Promise<void> {
    await (await this.opened).put(hash, bytes);
  }

  async flush(): Promise<void> {
    await (await this.opened).flush?.();
  }

  /** It rejects where the browser forbids storage. Other tabs keep nothing more until they are loaded again. */
  async clear(): Promise<void> {
    const request = indexedDB.deleteDatabase(NAME);
    // The browser takes the two requests in their order.
    this.opened = openCache({ name: NAME });
    await new Promise((resolve, reject) => {
      request.onsuccess = resolve;
      request.onerror = () => reject(request.error);
    });
  }
}
