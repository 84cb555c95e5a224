// The assets of the room's game, by their paths. They are fetched by hash, so any host of a cluster will do.

import { type Client, WorlddError } from "worldd-client";
import { pictureType } from "../module/assets";

/** The pauses before each new try, when the network fails. A cluster finds another host within their sum. */
const RETRY_MILLIS = [500, 2000, 5000, 15_000];

type Source = Pick<Client, "game" | "on" | "fetchIndex" | "fetchAsset">;

const shared = new WeakMap<Source, GameAssets>();

export class GameAssets {
  private hashes: ReadonlyMap<string, string> = new Map();
  private content?: string;
  /** It resolves once the newest index is in, or has failed. */
  private loading = Promise.resolve();
  /** `blob:` addresses, by hash. */
  private readonly pictures = new Map<string, Promise<string | undefined>>();
  private readonly warned = new Set<string>();
  private readonly listeners = new Set<() => void>();

  private constructor(private readonly client: Source) {
    client.on("game", ({ content }) => this.follow(content));
    if (client.game) this.follow(client.game.content);
  }

  /** All parts of the page share one for a client. */
  static of(client: Source): GameAssets {
    if (!shared.has(client)) shared.set(client, new GameAssets(client));
    return shared.get(client)!;
  }

  /** Those of the index that is in, which is none at first. */
  get paths(): string[] {
    return [...this.hashes.keys()];
  }

  /** It changes when the file does, so it is the key for whatever is made from that. */
  hashOf(path: string): string | undefined {
    return this.hashes.get(path);
  }

  /** Calls a listener whenever another index is in, until the returned function is called. */
  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  /** Resolves once no index is on its way. */
  async ready(): Promise<void> {
    for (let awaited; awaited !== this.loading;) await (awaited = this.loading);
  }

  /** A copy of its own for each call. One that is missing or can't be fetched gives a warning, and nothing. */
  async bytes(path: string): Promise<Uint8Array<ArrayBuffer> | undefined> {
    await this.ready();
    const hash = this.hashOf(path);
    // A node may come before the game is named. `onChange` then tells when to ask again.
    if (!hash) return path && this.content ? this.warn(path, "the game has no such file") : undefined;
    try {
      return (await persistently(() => this.client.fetchAsset(hash))) as Uint8Array<ArrayBuffer>;
    } catch (error) {
      return this.warn(path, error);
    }
  }

  /** A `blob:` address, which the page's policy allows. It lasts while the index has that version of the file. */
  async picture(path: string): Promise<string | undefined> {
    await this.ready();
    const [hash, type] = [this.hashOf(path), pictureType(path)];
    if (!hash) return void (await this.bytes(path));
    if (!type) return this.warn(path, "it is not a picture");
    if (!this.pictures.has(hash)) {
      const url = this.bytes(path).then((bytes) => {
        if (!bytes) this.pictures.delete(hash);
        return bytes && URL.createObjectURL(new Blob([bytes], { type }));
      });
      this.pictures.set(hash, url);
    }
    return this.pictures.get(hash);
  }

  /** Tells the console that an asset is left out, once for each version of it. */
  warn(path: string, cause: unknown): undefined {
    const key = `${this.hashOf(path)} ${path}`;
    if (this.warned.has(key)) return;
    this.warned.add(key);
    console.warn(`The asset ${path} is left out: ${cause instanceof Error ? cause.message : String(cause)}`);
  }

  private follow(content: string): void {
    if (content === this.content) return;
    this.content = content;
    this.loading = persistently(() => this.client.fetchIndex(content)).then(
      ({ assets }) => void (content === this.content && this.take(assets)),
      (error: unknown) => {
        console.warn(`The game's index did not load: ${String(error)}`);
        // The next epoch names the game again, which makes for a new try.
        if (content === this.content) this.content = undefined;
      },
    );
  }

  private take(hashes: ReadonlyMap<string, string>): void {
    this.hashes = hashes;
    const kept = new Set(hashes.values());
    for (const [hash, picture] of this.pictures) {
      if (kept.has(hash)) continue;
      this.pictures.delete(hash);
      void picture.then((url) => url && URL.revokeObjectURL(url));
    }
    // Each in a task of its own, so that one that throws stops no other.
    for (const listener of this.listeners) queueMicrotask(listener);
  }
}

async function persistently<T>(attempt: () => Promise<T>): Promise<T> {
  for (const millis of RETRY_MILLIS) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof WorlddError && error.code === "network")) throw error;
      await new Promise((resolve) => setTimeout(resolve, millis));
    }
  }
  return attempt();
}
