// The bytes of rotations and transforms.
import type { Quat, Transform, Vec3 } from "../api/geometry.js";
import { broken } from "../errors.js";
import { upright, yawOf } from "../transform.js";
import { round, unzigzag, Writer, zigzag, type Reader } from "./bytes.js";

export const STEPS_PER_BLOCK = 256;
const QUATERNION_STEPS = 16_383;
const PITCHED = 1;
const TILTED = 2;

export function takeTransform(reader: Reader): Transform {
  const [x, flagged, z] = [reader.int(), reader.uint(), reader.int()];
  const y = unzigzag(Math.floor(flagged / 4));
  const position: Vec3 = [x / STEPS_PER_BLOCK, y / STEPS_PER_BLOCK, z / STEPS_PER_BLOCK];
  const rotation =
    flagged & TILTED ? takeQuaternion(reader) : upright(position, takeAngle(reader), 0).rotation;
  return { position, rotation, pitch: flagged & PITCHED ? takeAngle(reader) : 0 };
}

/** Its numbers must be finite. */
export function encodeTransform({ position, rotation, pitch }: Transform): Uint8Array {
  const writer = new Writer();
  const [x, y, z] = position.map((axis) => zigzag(round(axis * STEPS_PER_BLOCK)));
  const isUpright = rotation[0] ** 2 + rotation[2] ** 2 < 1e-12;
  const pitchSteps = angleSteps(pitch);
  writer.uint(x!);
  writer.uint(4 * y! + (isUpright ? 0 : TILTED) + (pitchSteps ? PITCHED : 0));
  writer.uint(z!);
  if (isUpright) writer.fixed(angleSteps(yawOf(rotation)), 2);
  else putQuaternion(rotation, writer);
  if (pitchSteps) writer.fixed(pitchSteps, 2);
  return writer.finish();
}

export function takeQuaternion(reader: Reader): Quat {
  const bits = reader.fixed(6);
  const parts = [0, 1, 2].map((place) => {
    const step = Math.floor(bits / 2 ** (2 + 15 * place)) % 2 ** 15;
    return ((step - QUATERNION_STEPS) / QUATERNION_STEPS) * Math.SQRT1_2;
  });
  const rest = parts.reduce((left, part) => left - part * part, 1);
  if (rest < 0 || bits >= 2 ** 47) broken("a quaternion is not a rotation");
  parts.splice(bits % 4, 0, Math.sqrt(rest));
  return parts as unknown as Quat;
}

/** It need not have length 1, but must have some. */
export function putQuaternion(rotation: Quat, writer: Writer): void {
  const sizes = rotation.map(Math.abs);
  const largest = sizes.indexOf(Math.max(...sizes));
  // A quaternion and its negative are the same rotation, so the largest can always be made positive.
  const unit = Math.sign(rotation[largest]!) / Math.hypot(...rotation);
  const steps = rotation
    .filter((_, axis) => axis !== largest)
    .map((part) => round(((part * unit) / Math.SQRT1_2) * QUATERNION_STEPS) + QUATERNION_STEPS);
  writer.fixed(largest + 4 * steps.reduceRight((bits, step) => bits * 2 ** 15 + step), 6);
}

function angleSteps(radians: number): number {
  return round((radians / (2 * Math.PI)) * 65536) & 0xffff;
}

/** South is π, not -π, as games write it. */
function takeAngle(reader: Reader): number {
  const steps = reader.fixed(2);
  return ((steps > 32768 ? steps - 65536 : steps) / 65536) * 2 * Math.PI;
}
