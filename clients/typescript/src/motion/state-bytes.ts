/** A walker's state as bytes. `docs/protocol.md` gives the layout. */

import { broken } from "../errors.js";
import type { Reader } from "../wire/bytes.js";
import { GRAIN, MAX_POSITION, MAX_SPEED, QUARTER_TURN, within, wrapped } from "./exact.js";
import { type Stance, WalkState } from "./state.js";
import { type Vec3, ZERO, largest, vector } from "./vector.js";

const STANCES: Stance[] = ["walking", "swimming", "climbing", "hanging", "flying"];
const CROUCHING = 1 << 3;
const JUMP_HELD = 1 << 4;
const AT_REST = 1 << 5;
const ON_GROUND = 1 << 6;
const ON_BLOCK = 1 << 7;
const RIDING = 1 << 8;
const BY_SIDE = 1 << 9;
const ON_CARRIER = 1 << 10;
const TURNED = 1 << 11;
const BUFFERED = 1 << 12;

/** Takes a state from the front of some bytes. What is wrong with them is a protocol error. */
export function takeState(reader: Reader): WalkState {
  const fail = (problem: string) => broken(`a walker's state ${problem}`);
  const byte = () => reader.byte();
  const short = () => wrapped(byte() | (byte() << 8));
  const signedByte = () => (byte() << 24) >> 24;
  const uint = (limit = Infinity) => {
    const value = reader.uint();
    return value < limit ? value : fail("has a number that is too large");
  };
  const int = (limit?: number) => {
    const zigzag = uint(limit);
    return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
  };
  const grains = (limit: number) => {
    const found = vector(() => int() * GRAIN);
    return largest(found) <= limit ? found : fail("has a position or speed that is out of range");
  };

  const flags = short() & 0xffff;
  const has = (bit: number) => !!(flags & bit);
  const isSound =
    flags < BUFFERED << 1 &&
    (has(ON_GROUND) || !has(ON_BLOCK | ON_CARRIER)) &&
    (has(RIDING) || !has(ON_CARRIER));
  const stance = (isSound && STANCES[flags & 7]) || fail("has flags that make no sense");
  const [position, velocity] = [grains(MAX_POSITION), grains(MAX_SPEED)];
  const [yaw, pitch, coyote] = [short(), within(short(), -QUARTER_TURN, QUARTER_TURN), byte()];
  const [buffer, turn] = [has(BUFFERED) ? byte() : 0, has(TURNED) ? short() : 0];
  const grip: Vec3 = stance === "hanging" ? [signedByte(), 0, signedByte()] : ZERO;
  const cell = has(ON_BLOCK) ? vector((axis) => (Math.floor(position[axis]) + int(2 ** 32)) | 0) : undefined;
  const id = cell ? uint(2 ** 32) : 0;
  const ride = has(RIDING)
    ? {
        carrier: uint(),
        bySide: has(BY_SIDE),
        position: grains(MAX_POSITION),
        velocity: grains(MAX_SPEED),
        heading: short(),
        skew: short(),
      }
    : undefined;
  return new WalkState({
    position,
    velocity,
    yaw,
    pitch,
    turn,
    stance,
    crouching: has(CROUCHING),
    jumpHeld: has(JUMP_HELD),
    atRest: has(AT_REST),
    coyote,
    buffer,
    grip,
    footing: has(ON_GROUND) ? { carrier: has(ON_CARRIER) ? ride?.carrier : undefined, cell, id } : undefined,
    ride,
  });
}
