// Writes the packed bytes that a server would.
import type { Vec3 } from "../../src/index.js";
import { Writer, zigzag } from "../../src/wire/bytes.js";

/** A number is a uint. */
export function packed(...parts: (number | Uint8Array)[]): Uint8Array {
  const writer = new Writer();
  for (const part of parts) {
    if (typeof part === "number") writer.uint(part);
    else writer.put(part);
  }
  return writer.finish();
}

export const sized = (bytes: Uint8Array) => packed(bytes.length, bytes);

export const ints = (values: readonly number[]) => packed(...values.map(zigzag));

/** An LZ4 block of nothing but literals. */
export function literals(bytes: Uint8Array): Uint8Array {
  const more = bytes.length - 15;
  const count =
    more < 0 ? [bytes.length << 4] : [0xf0, ...Array(Math.floor(more / 255)).fill(255), more % 255];
  return packed(Uint8Array.from(count), bytes);
}

/** The `data` or `light` of `Chunks`, all of version 1. */
export function records(...all: (readonly [position: Vec3, bytes: Uint8Array])[]): Uint8Array {
  const step = (to: Vec3, from: Vec3 = [0, 0, 0]) => ints(to.map((at, axis) => at - from[axis]!));
  return packed(...all.flatMap(([at, bytes], index) => [step(at, all[index - 1]?.[0]), 1, sized(bytes)]));
}

/** The bytes of a patch of the horizon. */
export function spots(ids: number[], heights: number[]): Uint8Array {
  const plain = packed(...ids, ints(heights.map((height, at) => height - (heights[at - 1] ?? 0))));
  return packed(plain.length, literals(plain));
}
