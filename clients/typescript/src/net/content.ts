// Fetches a game's files from the daemon by their hashes.
import type { GameIndex } from "../api/room.js";
import { digestOf } from "../cache/lookups.js";
import { broken, invalid, WorlddError } from "../errors.js";
import { isContentHash } from "../session/room.js";

const MAX_ASSET_BYTES = 256 << 20;
const MAX_INDEX_BYTES = 16 << 20;

export async function fetchContent(
  base: URL,
  hash: string,
  signal: AbortSignal | undefined,
  maxBytes = MAX_ASSET_BYTES,
): Promise<Uint8Array> {
  if (!isContentHash(hash)) invalid("a hash of content must be 64 hexadecimal digits in lower case");
  const url = new URL(`content/${hash}`, base);
  const unreachable = (error: Error): never => {
    signal?.throwIfAborted();
    throw new WorlddError("network", `can't fetch ${url} (${error.message})`);
  };
  const response = await fetch(url, { signal }).catch(unreachable);
  const reader = response.body?.getReader();
  const giveUp = (error: WorlddError): never => {
    reader?.cancel().catch(() => {});
    throw error;
  };
  if (!response.ok) {
    const code = response.status === 403 ? "forbidden" : response.status === 404 ? "not_found" : "network";
    giveUp(new WorlddError(code, `${url} answered with the status ${response.status}`));
  }
  const pieces: Uint8Array[] = [];
  let length = 0;
  for (let piece; (piece = (await reader?.read().catch(unreachable))?.value);) {
    if ((length += piece.length) > maxBytes)
      giveUp(new WorlddError("protocol", `${url} is over the limit of ${maxBytes >> 20} MiB`));
    pieces.push(piece);
  }
  const bytes = new Uint8Array(length);
  pieces.reduce((at, piece) => (bytes.set(piece, at), at + piece.length), 0);
  if (digestOf(bytes) !== hash) broken(`the bytes of ${url} do not match their hash`);
  return bytes;
}

export async function fetchIndex(
  base: URL,
  hash: string,
  signal: AbortSignal | undefined,
): Promise<GameIndex> {
  const { name, assets, viewer } = parse(await fetchContent(base, hash, signal, MAX_INDEX_BYTES));
  const isRecord = typeof assets === "object" && assets !== null && !Array.isArray(assets);
  const hashes = new Map<string, string>(isRecord ? Object.entries(assets) : []);
  const hasViewer = typeof viewer === "string" && hashes.has(viewer);
  const isSound = isRecord && [...hashes.values()].every(isContentHash) && (hasViewer || viewer == null);
  if (!isSound || typeof name !== "string") broken(`the content ${hash} is not a game's index`);
  return { name, assets: hashes, viewer: hasViewer ? viewer : undefined };
}

/** What is not JSON has no fields. */
function parse(bytes: Uint8Array): Record<string, unknown> {
  try {
    return Object(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    return {};
  }
}
