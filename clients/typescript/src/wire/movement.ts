// The bytes of places, and of the entries of a `Movement`.
import type { Quat, Transform, Vec3 } from "../api/geometry.js";
import { broken } from "../errors.js";
import { upright } from "../transform.js";
import type { Reader } from "./bytes.js";
import { STEPS_PER_BLOCK, takeTransform } from "./transform.js";

/** A node's place at the tick of its message. */
export interface Place {
  /** The handle of what the transform is relative to, and whether that is a carrier instead of the parent. */
  anchor?: number;
  rides?: boolean;
  transform: Transform;
  /** How often it has been teleported, modulo 4, and whether it was since its last place in a record. */
  teleports: number;
  teleported?: boolean;
  /** The last tick of the rest that its motion began from, and the tick since which it is at rest. */
  began?: number;
  ended?: number;
}

export interface MovementVisitor {
  place(handle: number, place: Place): void;
  field(handle: number, trait: number, field: number, value: Uint8Array): void;
}

const [ON_PARENT, ON_CARRIER, HAS_BEGAN, HAS_ENDED, TELEPORTED] = [4, 8, 16, 32, 64];
const [ROTATED, LONG] = [2, 3];
const SHORT_BYTES = [8, 9, 11];
const [BEGAN, FIELD] = [128, 129];

export function takePlace(reader: Reader, tick: number): Place {
  const flags = reader.byte();
  if (flags >= 128 || (flags & ON_PARENT && flags & ON_CARRIER))
    broken("a place has flags that mean nothing");
  return {
    anchor: flags & (ON_PARENT | ON_CARRIER) ? checkHandle(reader.uint()) : undefined,
    rides: (flags & ON_CARRIER) !== 0,
    transform: takeTransform(reader),
    teleports: flags & 3,
    teleported: (flags & TELEPORTED) !== 0,
    began: flags & HAS_BEGAN ? takePastTick(reader, tick) : undefined,
    ended: flags & HAS_ENDED ? takePastTick(reader, tick) : undefined,
  };
}

export function checkHandle(handle: number): number {
  return handle < 2 ** 32 ? handle : broken("a handle is too large");
}

/** Reads the entries that follow the header, which gave the `center` chunk. */
export function takeEntries(reader: Reader, tick: number, center: Vec3, visitor: MovementVisitor): void {
  let handle = 0;
  let began: number | undefined;
  while (!reader.isEmpty || began !== undefined) {
    const head = reader.uint();
    const form = head % 4;
    handle = checkHandle(handle + (head - form) / 4);
    const first = form === LONG ? reader.bytes[reader.at] : undefined;
    if (first === BEGAN || first === FIELD) reader.byte();
    if (first === BEGAN) {
      began = takePastTick(reader, tick);
      continue;
    }
    if (first === FIELD) {
      visitor.field(handle, reader.byte(), reader.byte(), reader.sized());
    } else {
      const place = form === LONG ? takePlace(reader, tick) : shortPlace(reader, form, center);
      place.began = began ?? place.began;
      visitor.place(handle, place);
    }
    began = undefined;
  }
}

function takePastTick(reader: Reader, tick: number): number {
  const then = tick - reader.uint();
  return then >= 0 ? then : broken("a time lies before the first tick");
}

function shortPlace(reader: Reader, form: number, center: Vec3): Place {
  const body = reader.take(SHORT_BYTES[form]!);
  // No part has over 17 bits, so three bytes hold each.
  const bitsAt = (bit: number) => {
    const at = bit >> 3;
    return ((body[at] ?? 0) | ((body[at + 1] ?? 0) << 8) | ((body[at + 2] ?? 0) << 16)) >> (bit & 7);
  };
  const axis = (index: 0 | 1 | 2) => {
    const middle = (center[index] * 16 + 8) * STEPS_PER_BLOCK;
    return (middle + signed(bitsAt(17 * index) - middle, 17)) / STEPS_PER_BLOCK;
  };
  const position: Vec3 = [axis(0), axis(1), axis(2)];
  const teleports = bitsAt(51) & 3;
  if (form !== ROTATED) {
    const yaw = (signed(bitsAt(53), 11) * Math.PI) / 1024;
    return { transform: upright(position, yaw, (signed(bitsAt(64), 8) * Math.PI) / 254), teleports };
  }
  const parts = [55, 66, 77].map((bit) => (signed(bitsAt(bit), 11) * Math.SQRT1_2) / 1023);
  parts.splice(bitsAt(53) & 3, 0, Math.sqrt(Math.max(0, 1 - Math.hypot(...parts) ** 2)));
  const size = Math.hypot(...parts);
  const rotation = parts.map((part) => part / size) as unknown as Quat;
  return { transform: { position, rotation, pitch: 0 }, teleports };
}

/** The number whose two's complement is the lowest bits. */
function signed(value: number, bits: number): number {
  return (value << (32 - bits)) >> (32 - bits);
}
