// Where a module finds its assets. In a cluster, the host that served the page may be gone.

import type { Client, GameIndex } from "worldd-client";

const PICTURE_TYPES = new Map([
  ["png", "image/png"],
  ["jpg", "image/jpeg"],
  ["jpeg", "image/jpeg"],
  ["gif", "image/gif"],
  ["webp", "image/webp"],
  ["avif", "image/avif"],
  ["svg", "image/svg+xml"],
]);

/** The page's policy takes these from its own host alone. */
const HOME_ONLY = /\.(m?js|css|woff2?|[ot]tf|ogg|oga|opus|mp3|m4a|aac|wav|flac|mp4|webm)$/i;

/** The assets of one version of a game. */
export class Assets {
  /** Their folder at the page's host. Scripts keep their addresses there, so the browser never loads one twice. */
  readonly base: URL;
  /** The `blob:` addresses of pictures, by path. The policy allows those, and no other host's. */
  private readonly pictures = new Map<string, string>();

  constructor(
    private readonly client: Client,
    private readonly home: URL,
    readonly content: string,
  ) {
    this.base = new URL(`content/${content}/`, home);
  }

  /** Fetches the pictures ahead, if the player is on another host than the page's. */
  async prepare({ assets }: GameIndex, signal: AbortSignal): Promise<void> {
    if (this.client.url === this.home.href) return;
    const fetches = [...assets].map(async ([path, hash]) => {
      const type = pictureType(path);
      if (!type || this.pictures.has(path)) return;
      const bytes = (await this.client.fetchAsset(hash, { signal })) as Uint8Array<ArrayBuffer>;
      if (!signal.aborted) this.pictures.set(path, URL.createObjectURL(new Blob([bytes], { type })));
    });
    // The page's host may still have one that fails.
    await Promise.allSettled(fetches);
  }

  urlOf(path: string): string {
    const isHomeOnly = HOME_ONLY.test(path) || pictureType(path);
    const base = isHomeOnly ? this.base : new URL(`content/${this.content}/`, this.client.url);
    return this.pictures.get(path) ?? assetUrl(base, path).href;
  }

  dispose(): void {
    for (const url of this.pictures.values()) URL.revokeObjectURL(url);
  }
}

export function assetUrl(base: URL, path: string): URL {
  return new URL(path.split("/").map(encodeURIComponent).join("/"), base);
}

export function pictureType(path: string): string | undefined {
  return PICTURE_TYPES.get(path.slice(path.lastIndexOf(".") + 1).toLowerCase());
}
