import { broken } from "../errors.js";
import type { ClientMessage, ServerMessage } from "../generated/wire.js";
import { buildRoot, readRoot, type Variant } from "./flat.js";
import { inflate } from "./lz4.js";

export const MAX_SERVER_FRAME_BYTES = 4 << 20;
export const MAX_CLIENT_FRAME_BYTES = 256 << 10;

/** The ways for frames to travel. A stream's number is its first byte. */
export const CONTROL = 0;
export const UPDATES = 1;
export const CHUNKS = 2;
export const DATAGRAM = 3;
export type Channel = 0 | 1 | 2 | 3;

/** A `type` of `undefined` is a message from a later version. */
export type ServerFrame = { epoch: number } & (
  | { [Type in keyof ServerMessage]: { type: Type; fields: ServerMessage[Type] } }[keyof ServerMessage]
  | { type: undefined; fields: object }
);

export type Outgoing = {
  [Type in keyof ClientMessage]: [type: Type, fields: ClientMessage[Type]];
}[keyof ClientMessage];

/** Checks and reads one whole frame, with its length. */
export function decodeFrame(bytes: Uint8Array): ServerFrame {
  checkLength(bytes.length);
  const { epoch, message } = readRoot("ServerFrame", bytes);
  return { epoch, ...(message as Variant) } as ServerFrame;
}

/** The frame within a `Compressed`. */
export function unpackFrame(data: Uint8Array, size: number): ServerFrame {
  const frame = decodeFrame(inflate(data, size, MAX_SERVER_FRAME_BYTES));
  return frame.type === "Blocks" ? frame : broken("a compressed frame must be Blocks");
}

export function encodeFrame(epoch: number, [type, fields]: Outgoing): Uint8Array<ArrayBuffer> {
  return buildRoot("ClientFrame", { epoch, message: { type, fields } });
}

/** Cuts a stream's bytes into frames. It copies only frames that span pieces, and those once. */
export class FrameReader {
  #pieces: Uint8Array[] = [];
  /** How much it holds. */
  length = 0;

  push(bytes: Uint8Array): void {
    if (bytes.length > 0) this.#pieces.push(bytes);
    this.length += bytes.length;
  }

  /** The next whole frame. One that is too large fails as soon as its length is known. */
  next(): Uint8Array | undefined {
    if (this.length < 4) return undefined;
    const [a, b, c, d] = this.#joined(4);
    const length = checkLength(4 + a! + b! * 2 ** 8 + c! * 2 ** 16 + d! * 2 ** 24);
    if (this.length < length) return undefined;
    const first = this.#joined(length);
    if (first.length === length) this.#pieces.shift();
    else this.#pieces[0] = first.subarray(length);
    this.length -= length;
    return first.subarray(0, length);
  }

  /** Makes the first piece at least this long. */
  #joined(length: number): Uint8Array {
    let [count, total] = [0, 0];
    while (total < length) total += this.#pieces[count++]!.length;
    if (count > 1) {
      const joined = new Uint8Array(total);
      let at = 0;
      for (const piece of this.#pieces.splice(0, count, joined)) {
        joined.set(piece, at);
        at += piece.length;
      }
    }
    return this.#pieces[0]!;
  }
}

function checkLength(length: number): number {
  if (length <= MAX_SERVER_FRAME_BYTES) return length;
  return broken(`a frame of ${length} bytes is over the limit of ${MAX_SERVER_FRAME_BYTES}`);
}
