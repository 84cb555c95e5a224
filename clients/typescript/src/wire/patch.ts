import type { HorizonPatch } from "../api/world.js";
import { broken } from "../errors.js";
import { LOWEST } from "../positions.js";
import { Reader } from "./bytes.js";
import { takeId } from "./chunk.js";
import { inflate } from "./lz4.js";

const SPOTS = 1024;
const MAX_BYTES = 8192;

/** The spots of a patch of the horizon. Each id must be under `states`. */
export function decodeSpots(bytes: Uint8Array, states: number): Pick<HorizonPatch, "ids" | "heights"> {
  const outer = new Reader(bytes);
  const size = outer.uint();
  const reader = new Reader(inflate(outer.rest(), size, MAX_BYTES));
  let height = 0;
  const ids = new Uint32Array(SPOTS).map(() => takeId(reader, states));
  const heights = new Int16Array(SPOTS).map(() => {
    height += reader.int();
    return height >= LOWEST && height < -LOWEST ? height : broken("a spot's height lies outside the world");
  });
  return reader.isEmpty ? { ids, heights } : broken("a patch has bytes after its spots");
}
