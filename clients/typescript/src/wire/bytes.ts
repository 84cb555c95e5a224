// The parts that packed bytes are made of.
import type { Vec3 } from "../api/geometry.js";
import { broken } from "../errors.js";

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);

export function decodeText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    return broken("some text is not UTF-8");
  }
}

/** Rounds as the server does: halves go away from zero. */
export function round(value: number): number {
  return value < 0 ? -Math.round(-value) : Math.round(value);
}

/** Takes parts from the front of some bytes. Whatever is malformed or cut short is a protocol error. */
export class Reader {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  get isEmpty(): boolean {
    return this.at >= this.bytes.length;
  }

  byte(): number {
    return this.bytes[this.at++] ?? broken("some packed bytes are cut short");
  }

  take(length: number): Uint8Array {
    if (length > this.bytes.length - this.at) broken("some packed bytes are cut short");
    return this.bytes.subarray(this.at, (this.at += length));
  }

  rest(): Uint8Array {
    return this.take(this.bytes.length - this.at);
  }

  /** A uint that must be under 2^53, as all counts, ids and versions are. */
  uint(): number {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 63; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value < 2 ** 53 ? value : broken("a number is not under 2^53");
    }
    return broken("a uint has over 64 bits");
  }

  wideUint(): bigint {
    let value = 0n;
    for (let shift = 0n; shift < 64n; shift += 7n) {
      const byte = this.byte();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128 && value >> 64n === 0n) return value;
    }
    return broken("a uint has over 64 bits");
  }

  int(): number {
    return unzigzag(this.uint());
  }

  /** A little-endian number of up to 6 bytes. */
  fixed(width: number): number {
    let value = 0;
    for (let index = 0, scale = 1; index < width; index++, scale *= 256) value += this.byte() * scale;
    return value;
  }

  float(width: 4 | 8): number {
    scratchBytes.set(this.take(width));
    return width === 4 ? scratch.getFloat32(0, true) : scratch.getFloat64(0, true);
  }

  sized(): Uint8Array {
    return this.take(this.uint());
  }

  text(): string {
    return decodeText(this.sized());
  }

  /** A count, and that many items of a byte or more. Memory grows with what is really there. */
  many<T>(take: () => T): T[] {
    const items = [];
    for (let count = this.uint(); count > 0; count--) items.push(take());
    return items;
  }

  step([x, y, z]: Vec3): Vec3 {
    return [x + this.int(), y + this.int(), z + this.int()];
  }
}

export function unzigzag(value: number): number {
  return value % 2 ? -(value + 1) / 2 : value / 2;
}

export function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

export class Writer {
  readonly bytes: number[] = [];

  uint(value: number | bigint): void {
    let left = BigInt(value);
    for (; left > 127n; left >>= 7n) this.bytes.push(Number(left & 127n) | 128);
    this.bytes.push(Number(left));
  }

  /** Little-endian, in two's complement. */
  fixed(value: number | bigint, width: number): void {
    for (let index = 0; index < width; index++)
      this.bytes.push(Number((BigInt(value) >> BigInt(8 * index)) & 255n));
  }

  float(value: number, width: 4 | 8): void {
    if (width === 4) scratch.setFloat32(0, value, true);
    else scratch.setFloat64(0, value, true);
    this.put(scratchBytes.subarray(0, width));
  }

  put(bytes: Uint8Array): void {
    for (const byte of bytes) this.bytes.push(byte);
  }

  finish(): Uint8Array {
    return Uint8Array.from(this.bytes);
  }
}
