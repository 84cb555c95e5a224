import type { Chunk, Volume } from "../api/blocks.js";
import type { Vec3 } from "../api/geometry.js";
import { broken, invalid } from "../errors.js";
import { ORIGIN } from "../transform.js";
import { Reader } from "./bytes.js";
import { decodeChunk } from "./chunk.js";
import { spellKey } from "./key.js";

const MAX_CHUNKS = 65_536;

/**
 * Reads the `blocks` of a paste or of a clipboard, given as bytes or in base64. Its nodes are skipped.
 * It throws a `WorlddError` if they are malformed.
 */
export function decodeVolume(blocks: Uint8Array | string): Volume {
  try {
    return takeVolume(new Reader(typeof blocks === "string" ? fromBase64(blocks) : blocks));
  } catch (error) {
    return invalid(`the blocks are not a volume: ${(error as Error).message}`);
  }
}

function takeVolume(reader: Reader): Volume {
  const [one, other] = [reader.step(ORIGIN), reader.step(ORIGIN)];
  if ([...one, ...other].some((axis) => Math.abs(axis) > 2 ** 30)) broken("its box is too far out");
  const corner = (pick: (a: number, b: number) => number): Vec3 => [
    pick(one[0], other[0]),
    pick(one[1], other[1]),
    pick(one[2], other[2]),
  ];
  const [min, max] = [corner(Math.min), corner(Math.max)];
  const keys = ["air", ...reader.many(() => spellKey(reader.text(), broken))];
  if (new Set(keys).size < keys.length) broken("a block key is given twice");

  const chunks: Chunk[] = [];
  const count = reader.uint();
  if (count > MAX_CHUNKS) broken("it has over 65,536 chunks");
  for (let position = ORIGIN; chunks.length < count;) {
    position = reader.step(position);
    if (position.some((at, axis) => at < min[axis]! >> 4 || at > max[axis]! >> 4)) {
      broken("a chunk lies outside its box");
    }
    chunks.push({ position, ids: decodeChunk(reader.sized(), keys.length) });
  }
  if (!reader.isEmpty) reader.sized();
  return { min, max, keys, chunks };
}

function fromBase64(text: string): Uint8Array {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}
