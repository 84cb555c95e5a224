// The game's sounds, decoded.

import type { GameAssets } from "../assets";

const BLOCK_SOUND = /^assets\/sounds\/(.+?)(\.\d+)?\.[^./]+$/;
/** Short sounds are fetched ahead, so that the first shot is not late. This many seconds of them are enough. */
const PRELOAD_SECONDS = 90;
const MAX_PRELOADS = 256;

export class Library {
  /** By hash. One that is broken stays as nothing. */
  private readonly loads = new Map<string, Promise<AudioBuffer | undefined>>();
  private readonly buffers = new Map<string, AudioBuffer>();
  private variants = new Map<string, string[]>();
  private version = 0;

  constructor(
    private readonly assets: GameAssets,
    private readonly context: BaseAudioContext,
  ) {
    assets.onChange(() => this.review());
    this.review();
  }

  /** A sound if it is ready. Otherwise it starts to load. */
  peek(path: string): AudioBuffer | undefined {
    const buffer = this.buffers.get(this.assets.hashOf(path) ?? "");
    if (!buffer) void this.load(path);
    return buffer;
  }

  async load(path: string): Promise<AudioBuffer | undefined> {
    await this.assets.ready();
    const hash = this.assets.hashOf(path);
    // Asking for it gives the warning.
    if (!hash) return void (await this.assets.bytes(path));
    if (!this.loads.has(hash)) this.loads.set(hash, this.decode(path, hash));
    return this.loads.get(hash);
  }

  /** The path of any variant of a block's sound, such as `wood.step`. */
  pick(name: string): string | undefined {
    const paths = this.variants.get(name);
    return paths?.[Math.floor(Math.random() * paths.length)];
  }

  private async decode(path: string, hash: string): Promise<AudioBuffer | undefined> {
    const bytes = await this.assets.bytes(path);
    const buffer =
      bytes &&
      (await this.context
        .decodeAudioData(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.length))
        .catch((error) => this.assets.warn(path, error)));
    if (buffer && this.loads.has(hash)) this.buffers.set(hash, buffer);
    return buffer;
  }

  private review(): void {
    const { paths } = this.assets;
    const kept = new Set(paths.map((path) => this.assets.hashOf(path)));
    for (const hash of this.loads.keys()) {
      // One that failed gets another try, since it may have been the network's fault.
      if (!kept.has(hash) || !this.buffers.has(hash)) this.loads.delete(hash);
      if (!kept.has(hash)) this.buffers.delete(hash);
    }
    this.variants = variantsOf(paths);
    void this.preload(paths.filter((path) => /\.wav$/i.test(path)).slice(0, MAX_PRELOADS));
  }

  /** One at a time, which leaves the network to the world. */
  private async preload(paths: string[]): Promise<void> {
    const version = ++this.version;
    let seconds = 0;
    for (const path of paths) {
      if (seconds > PRELOAD_SECONDS || version !== this.version) return;
      seconds += (await this.load(path))?.duration ?? 0;
    }
  }
}

/** The files of each block sound, by its name. */
export function variantsOf(paths: readonly string[]): Map<string, string[]> {
  const variants = new Map<string, string[]>();
  for (const path of paths) {
    const name = BLOCK_SOUND.exec(path)?.[1];
    if (name) variants.set(name, [...(variants.get(name) ?? []), path]);
  }
  return variants;
}
