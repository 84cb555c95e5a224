// What changes with time: styles, cues, sprites' frames, motion and particles.

import * as THREE from "three";
import { expect, test } from "vitest";
import type { Fields, Transform, Vec3, World, WorldNode } from "worldd-client";
import { Emitter } from "../../../src/render/effects/emitter";
import { advance, type Particle, particleOf, sprayOf } from "../../../src/render/effects/particle";
import type { Frame } from "../../../src/render/frame";
import { Cue } from "../../../src/render/nodes/cue";
import { frameAt } from "../../../src/render/nodes/parts/sprite";
import { Placement } from "../../../src/render/nodes/placement";
import { isHeldUp } from "../../../src/render/nodes/rig/senses";
import { Style } from "../../../src/render/nodes/style";
import { EMITTER, PARTICLES, SPRITE } from "../../../src/render/nodes/traits";
import { rounded } from "./puppets";

const camera = new THREE.PerspectiveCamera();
const frameOf = (seconds: number, time = 0): Frame => ({
  origin: [256, 0, 0],
  camera,
  showsOwnBody: true,
  seesFrom: undefined,
  seconds,
  time,
});
const styled = (fields: Fields) => ({ traits: { "kit:style": fields } });
/** Ground under 0, west of 0. */
const CLIFF = {
  definition: ([x, y]: Vec3) => ({ collision: x < 0 && y < 0 ? [{ min: [0, 0, 0], max: [1, 1, 1] }] : [] }),
} as unknown as World;

test("opacity starts as it is, fades from where it has got to, and counts for descendants", () => {
  const [parent, child] = [new Style(), new Style()];
  const after = (seconds: number) => {
    parent.update(seconds);
    child.update(seconds, parent);
    return rounded(parent.opacity, child.opacity);
  };
  parent.dress(styled({ opacity: 0.8, fade: 2 }));
  child.dress(styled({ opacity: 0.5 }));
  expect(after(0)).toEqual([0.8, 0.4]);
  parent.dress(styled({ opacity: 0, fade: 2 }));
  expect(after(1)).toEqual([0.4, 0.2]);
  parent.dress(styled({ opacity: 7, fade: 2 }));
  expect([after(1), after(9)]).toEqual([
    [0.7, 0.35],
    [1, 0.5],
  ]);
  parent.dress(styled({ hidden: true }));
  expect(after(0)).toEqual([0, 0]);
});

test("a flash shows for at least a frame, however slow, and then dies away", () => {
  const style = new Style();
  style.lightUp([1, 0, 0, 1], 0.15);
  style.update(1);
  expect(style.flash.w).toBeGreaterThan(0.8);
  style.update(1);
  expect(style.flash.w).toBe(0);
});

test("a moment just ahead begins at once, and one far ahead is long past", () => {
  const cue = new Cue();
  expect([cue.set(7, 10), cue.elapsed(11), cue.set(7, 12)]).toEqual([true, 4, false]);
  expect([cue.set(12.1, 12), cue.elapsed(12.5)]).toEqual([true, 0.5]);
  cue.set(5000, 13);
  expect(cue.elapsed(13)).toBeGreaterThan(3600);
});

test("a sprite's frames loop or hold, and stay in the grid", () => {
  const sprite = { ...SPRITE, columns: 4, rows: 2, frame: 2, frames: 3 };
  const shown = (fields: object) => [0, 0.15, 0.25, 0.35].map((at) => frameAt({ ...sprite, ...fields }, at));
  expect([shown({}), shown({ loops: false }), shown({ frame: 7 })]).toEqual([
    [2, 3, 4, 2],
    [2, 3, 4, 4],
    [7, 0, 1, 7],
  ]);
});

test("a child goes along with its parent's motion, and counts from a socket", () => {
  const at = (position: Vec3): Transform => ({ position, rotation: [0, 0, 0, 1], pitch: 0 });
  const [parent, child, frame] = [new Placement(), new Placement(), frameOf(1, 0.5)];
  parent.dress({ traits: { "kit:motion": { spin: [0, Math.PI / 2, 0], bob: 3 } } } as unknown as WorldNode);
  parent.update(at([260, 0, 0]), frame);
  child.update(at([261, 0, 0]), frame, parent);
  expect(rounded(...child.position)).toEqual([4, 3, -1]);
  const matrix = new THREE.Matrix4().makeTranslation(0, 9, 0);
  child.update(at([261, 0, 0]), frame, parent, { matrix, isInView: false });
  expect(rounded(...child.position)).toEqual([1, 9, 0]);
});

test("an emitter keeps its rate across frames, and leaves room for bursts", () => {
  const made: Particle[] = [];
  const particles = {
    get count() {
      return made.length;
    },
    add: (count: number, make: (index: number) => Particle) =>
      void made.push(...Array.from({ length: count }, (_, index) => make(index))),
    lightAt: () => new THREE.Vector4(),
  };
  const emitter = new Emitter();
  const run = (fields: object) => {
    emitter.dress({ ...EMITTER, ...fields });
    for (let frame = 0; frame < 600; frame++) emitter.update(particles, frameOf(1 / 60), new Placement(), 1);
    return made.length;
  };
  expect([run({ is_on: false }), run({ rate: 7 }), run({ rate: 1e9 })]).toEqual([0, 70, 3072]);
  expect(made[0]!.position.toArray()).toEqual([256, 0, 0]);
});

test("a particle falls through the ground and dies in time, and a crumb comes to lie on it", () => {
  const spray = sprayOf({ ...PARTICLES, gravity: 10, seconds: 2 });
  const spark = particleOf(spray, new THREE.Vector3(-1, 1, 0), new THREE.Vector4());
  const crumb: Particle = { ...particleOf(spray, spark.position, spark.light), crumb: [0, 0, 0] };
  for (let frame = 0; frame <= 50; frame++) for (const each of [spark, crumb]) advance(each, 0.02, CLIFF);
  expect([spark.position.y, crumb.position.y]).toEqual([expect.closeTo(-4), expect.closeTo(0.075, 1)]);
  expect([advance(spark, 0.9, CLIFF), advance(spark, 0.2, CLIFF)]).toEqual([true, false]);
});

test("a walker is held up by the edge of a block, but not beyond or above it", () => {
  const feet: Vec3[] = [
    [0.2, 0, 0],
    [0.4, 0, 0],
    [-1, 0.5, 0],
  ];
  expect(feet.map((at) => isHeldUp(CLIFF, at, 0.6))).toEqual([true, false, false]);
});
