// Models and pictures, loaded once for all who use them, replaced when their files change, and freed when unused.

import type { GameAssets } from "../../kit/assets";

/** How long an asset outlasts its last user, so that each bullet does not load it anew. */
const LINGER_SECONDS = 10;

type Source = Pick<GameAssets, "ready" | "hashOf" | "bytes" | "picture" | "warn" | "onChange">;
/** What a loader reads by. Each file that it asks for is watched. */
export type Files = Pick<GameAssets, "bytes" | "picture" | "warn">;
/** It gives nothing for a file that `files` did not have, and throws for one that is broken. */
export type Loader<T extends Asset> = (path: string, files: Files) => Promise<T | undefined>;

export interface Asset {
  dispose(): void;
}

interface Entry {
  readonly path: string;
  readonly loader: Loader<Asset>;
  value?: Asset;
  /** The hash of each file that the latest load has asked for. */
  hashes: Map<string, string | undefined>;
  isLoading: boolean;
  users: number;
  idleSeconds: number;
}

/** A hold on the asset at one path at a time. Its value may be another in any frame, and the last is then freed. */
export class Lease<T extends Asset> {
  private entry?: Entry;

  constructor(private readonly find: (path: string) => Entry) {}

  get value(): T | undefined {
    return this.entry?.value as T | undefined;
  }

  /** Whether there is no value yet, but may be one soon. */
  get isPending(): boolean {
    return !!this.entry?.isLoading && !this.entry.value;
  }

  /** An empty path holds nothing. */
  hold(path: string): void {
    if (path === (this.entry?.path ?? "")) return;
    if (this.entry) this.entry.users--;
    this.entry = path ? this.find(path) : undefined;
    if (this.entry) this.entry.users++;
  }

  release(): void {
    this.hold("");
  }
}

export class Library {
  private readonly entries = new Set<Entry>();
  private readonly byLoader = new Map<Loader<Asset>, Map<string, Entry>>();
  private readonly stop: () => void;

  constructor(private readonly assets: Source) {
    this.stop = assets.onChange(() => this.refresh((entry) => this.isStale(entry)));
  }

  get isSettled(): boolean {
    return ![...this.entries].some((entry) => entry.isLoading);
  }

  lease<T extends Asset>(loader: Loader<T>): Lease<T> {
    const paths = this.byLoader.get(loader) ?? new Map<string, Entry>();
    this.byLoader.set(loader, paths);
    return new Lease((path) => {
      let entry = paths.get(path);
      if (entry) return entry;
      entry = { path, loader, hashes: new Map(), isLoading: false, users: 0, idleSeconds: 0 };
      paths.set(path, entry);
      this.entries.add(entry);
      void this.load(entry);
      return entry;
    });
  }

  /** Frees what has been unused for long enough. `Infinity` frees all that is unused. */
  age(seconds: number): void {
    for (const entry of this.entries) {
      entry.idleSeconds = entry.users > 0 ? 0 : entry.idleSeconds + seconds;
      if (entry.idleSeconds > LINGER_SECONDS) this.drop(entry);
    }
  }

  /** Gives what has failed another try, as after a lost connection. */
  retry(): void {
    this.refresh((entry) => !entry.isLoading && !entry.value);
  }

  dispose(): void {
    this.stop();
    for (const entry of this.entries) this.drop(entry);
  }

  private isStale({ hashes }: Entry): boolean {
    return [...hashes].some(([path, hash]) => this.assets.hashOf(path) !== hash);
  }

  private refresh(isDue: (entry: Entry) => boolean): void {
    for (const entry of [...this.entries].filter(isDue)) {
      if (entry.users > 0) void this.load(entry);
      else this.drop(entry);
    }
  }

  /** The last value stays until the next is in, so that nothing blinks at a hot reload. */
  private async load(entry: Entry): Promise<void> {
    const { assets } = this;
    const hashes = (entry.hashes = new Map());
    const watch = async (path: string) => {
      await assets.ready();
      hashes.set(path, assets.hashOf(path));
    };
    const files: Files = {
      bytes: (path) => watch(path).then(() => assets.bytes(path)),
      picture: (path) => watch(path).then(() => assets.picture(path)),
      warn: (path, cause) => assets.warn(path, cause),
    };
    entry.isLoading = true;
    const value = await entry.loader(entry.path, files).catch((error) => assets.warn(entry.path, error));
    if (entry.hashes !== hashes || !this.entries.has(entry)) return value?.dispose();
    entry.value?.dispose();
    [entry.value, entry.isLoading] = [value, false];
  }

  private drop(entry: Entry): void {
    entry.value?.dispose();
    entry.value = undefined;
    this.entries.delete(entry);
    this.byLoader.get(entry.loader)!.delete(entry.path);
  }
}
