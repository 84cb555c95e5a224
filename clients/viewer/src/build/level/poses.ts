/** Where actors are in the world, and what a place in the world is in the file's terms. */

import { Euler, MathUtils, Quaternion, Vector3 } from "three";
import { type Box, type Cell, between, perAxis, plus } from "../box";
import { rotationOf } from "../nodes/values";
import { type Classes, sizeIn } from "./classes";
import type { Change } from "./edits";
import type { Json } from "./json";
import { type Actor, type Level, lineageOf } from "./level";

export interface Pose {
  readonly position: Cell;
  readonly rotation: Quaternion;
}

const WORLD_FRAME: Pose = { position: [0, 0, 0], rotation: new Quaternion() };

/** The class that fills cells of the world. */
export function fillsCells(actor: Pick<Actor, "class">): boolean {
  return actor.class === "blocks";
}

/** What an actor snaps to, in blocks and in degrees. */
export function stepsOf(actor: Pick<Actor, "class">): { move: number; turn: number } {
  return fillsCells(actor) ? { move: 1, turn: 90 } : { move: 0.5, turn: 45 };
}

export function poseOf(level: Level, actor: Actor): Pose {
  return lineageOf(level, actor).reduceRight(
    (frame, { at, turn }) => within(frame, { position: at, rotation: new Quaternion(...rotationOf(turn)) }),
    WORLD_FRAME,
  );
}

/** A pose in a frame, as the world has it. */
export function within(frame: Pose, { position, rotation }: Pose): Pose {
  return {
    position: plus(frame.position, turned(position, frame.rotation)),
    rotation: frame.rotation.clone().multiply(rotation),
  };
}

export function turned(vector: Cell, rotation: Quaternion): Cell {
  return new Vector3(...vector).applyQuaternion(rotation).toArray();
}

/** The `at` of an actor that has gone a step in the world's frame. */
export function movedBy(level: Level, actor: Actor, step: Cell): Cell {
  const local = turned(step, frameOf(level, actor.parent).rotation.clone().invert());
  // An axis that it does not move along keeps all its digits.
  return perAxis((axis) => (tidy(local[axis]) ? tidy(actor.at[axis] + local[axis]) : actor.at[axis]));
}

/** The change that gives an actor another parent, or none, and leaves it where it is. */
export function reparented(level: Level, actor: Actor, parent: string | undefined): Change {
  const [frame, pose] = [frameOf(level, parent), poseOf(level, actor)];
  const back = frame.rotation.clone().invert();
  const at = turned(plus(pose.position, frame.position, -1), back).map(tidy);
  const { x, y, z } = new Euler().setFromQuaternion(back.multiply(pose.rotation), "YXZ");
  const turn = perAxis((axis) => tidy(MathUtils.radToDeg([y, x, z][axis]!)));
  return { parent, at, turn: storedTurn(turn) };
}

/** Turns anticlockwise, to a yaw above -180 and up to 180. */
export function turnedBy([yaw, pitch, roll]: Cell, degrees: number): Cell {
  return [tidy(180 - MathUtils.euclideanModulo(180 - yaw - degrees, 360)), pitch, roll];
}

/** The shortest form that the file has for a turn. */
export function storedTurn(turn: Cell): Json | undefined {
  return turn[1] || turn[2] ? turn : turn[0] || undefined;
}

export function snapped(value: number, step: number): number {
  return Math.round(value / step) * step + 0;
}

/** The cell that a point is in, even if turning has left it a hair short of that. */
export function cellOf(position: Cell): Cell {
  return perAxis((axis) => Math.floor(position[axis] + 1e-6));
}

/** The cells that an actor of the class `blocks` fills. */
export function cellsOf(classes: Classes, actor: Actor, pose: Pose): Box {
  const size = sizeIn(classes, actor) ?? [1, 1, 1];
  const yaw = snapped(new Euler().setFromQuaternion(pose.rotation, "YXZ").y, Math.PI / 2);
  const reach = turned(
    perAxis((axis) => Math.max(Math.floor(size[axis]), 1) - 1),
    new Quaternion().setFromEuler(new Euler(0, yaw, 0)),
  );
  const first = cellOf(pose.position);
  return between(
    first,
    perAxis((axis) => first[axis] + Math.round(reach[axis])),
  );
}

function frameOf(level: Level, parent: string | undefined): Pose {
  const actor = parent === undefined ? undefined : level.get(parent);
  return actor ? poseOf(level, actor) : WORLD_FRAME;
}

/** Drops the noise of floating point, which would make a file ugly. */
export function tidy(value: number): number {
  return Math.round(value * 1e4) / 1e4 + 0;
}
