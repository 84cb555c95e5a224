import { broken } from "../errors.js";

/** Below this many bytes, a loop is faster than a call. */
const SHORT_COPY = 24;

/** Decompresses a block whose `size` came with it. */
export function inflate(input: Uint8Array, size: number, maxSize: number): Uint8Array {
  if (size > maxSize) broken(`an LZ4 block would give over ${maxSize} bytes`);
  const out = new Uint8Array(size);
  decompress(input, out, size);
  return out;
}

/** Decompresses one LZ4 block, which must give exactly `size` bytes, into the start of `out`. */
export function decompress(input: Uint8Array, out: Uint8Array, size: number): void {
  const end = input.length;
  let from = 0;
  let to = 0;
  while (from < end) {
    const token = input[from++]!;
    let length = token >> 4;
    if (length === 15) for (let more = 255; more === 255 && from < end; length += more) more = input[from++]!;
    if (length > end - from || length > size - to) break;
    for (const stop = to + length; to < stop;) out[to++] = input[from++]!;
    if (from === end && to === size) return;

    if (end - from < 2) break;
    const distance = input[from]! | (input[from + 1]! << 8);
    from += 2;
    length = (token & 15) + 4;
    if (length === 19) for (let more = 255; more === 255 && from < end; length += more) more = input[from++]!;
    if (distance === 0 || distance > to || length > size - to) break;
    const stop = to + length;
    let start = to - distance;
    if (length < SHORT_COPY) {
      while (to < stop) out[to++] = out[start++]!;
    } else if (distance === 1) {
      out.fill(out[start]!, to, stop);
    } else {
      // A match may overlap itself, so each round can copy twice as much as the one before.
      for (; to < stop; to += to - start) out.copyWithin(to, start, Math.min(to, start + stop - to));
    }
    to = stop;
  }
  broken("an LZ4 block does not decompress to its size");
}
