import * as THREE from "three";
import { describe, expect, test } from "vitest";
import type { Model } from "../../../src/render/assets/model";
import { Animator } from "../../../src/render/nodes/rig/animator";
import { figureOf } from "../../../src/render/nodes/rig/figure";
import { Gait, type Sensed } from "../../../src/render/nodes/rig/gait";
import { glb, person } from "./files";
import { extentOf, puppetOf, read, rounded } from "./puppets";

const STILL: Sensed = { right: 0, forward: 0, isOnGround: true, yaw: 0, pitch: 0 };

function avatar(model: Model) {
  const puppet = puppetOf(model);
  const [animator, gait] = [new Animator(puppet), new Gait()];
  const run = (
    sensed: Partial<Sensed>,
    pose = "normal",
    frames = 90,
    gesture = animator.gestureOf("", 0),
  ) => {
    for (let frame = 0; frame < frames; frame++) {
      gait.update({ ...STILL, ...sensed }, pose, 1 / 60);
      animator.update(gait, gesture, 1 / 60);
    }
  };
  const way = (bone: string, axis = new THREE.Vector3(0, 0, -1)) =>
    rounded(...axis.transformDirection(puppet.socket(bone)!));
  const place = (bone: string) => new THREE.Vector3().setFromMatrixPosition(puppet.socket(bone)!);
  return { puppet, animator, gait, run, way, place };
}

describe.each([
  ["the viewer's figure", async () => figureOf(true)],
  ["a model whose bones have axes of their own", () => read(glb(person()))],
])("%s", (_, load) => {
  test("holds a thing along its fingers, with the thumb's side up, and has its right hand to the east", async () => {
    const { way, place } = avatar(await load());
    expect(way("hand_right")).toEqual([0, -1, 0]);
    expect(way("hand_right", new THREE.Vector3(0, 1, 0))).toEqual([0, 0, -1]);
    expect(way("back")).toEqual([0, 0, -1]);
    expect(place("hand_right").x).toBeGreaterThan(0.3);
  });

  test("aims and looks at its focus, whichever way it walks", async () => {
    const { run, way } = avatar(await load());
    for (const [yaw, pitch, right] of [
      [0, 0, 0],
      [1, 0.5, 5],
      [3, -0.8, -5],
      [-2.5, 0, 0],
    ] as const) {
      run({ yaw, pitch, right }, "aiming");
      const look = new THREE.Vector3(0, 0, -1).applyEuler(new THREE.Euler(pitch, yaw, 0, "YXZ"));
      expect(look.angleTo(new THREE.Vector3(...way("hand_right")))).toBeLessThan(0.02);
      expect(look.angleTo(new THREE.Vector3(...way("head")))).toBeLessThan(0.1);
    }
  });

  test("swings its legs against each other as it walks, and is at rest again when it stops", async () => {
    const { run, way } = avatar(await load());
    const swings = Array.from({ length: 30 }, () => {
      run({ forward: 5 }, "normal", 3);
      expect(way("leg_left")[1]! + way("leg_right")[1]!).toBeCloseTo(0, 1);
      return way("leg_left")[1]!;
    });
    expect(Math.max(...swings) - Math.min(...swings)).toBeGreaterThan(1.3);
    run({});
    expect(way("leg_left")).toEqual([0, 0, -1]);
  });

  test("sits and lies on its origin", async () => {
    const { puppet, run } = avatar(await load());
    for (const [pose, top] of [
      ["seated", 1.4],
      ["down", 0.45],
    ] as const) {
      run({}, pose);
      expect(Math.abs(extentOf(puppet)[1]!)).toBeLessThan(0.13);
      expect(extentOf(puppet)[4]).toBeLessThan(top);
    }
  });

  test("raises its hand to wave, for a while", async () => {
    const { animator, run, place } = avatar(await load());
    run({}, "normal", 1, animator.gestureOf("wave", 0.5));
    expect(place("hand_right").y).toBeGreaterThan(1.7);
    expect([animator.gestureOf("wave", 2), animator.gestureOf("juggle", 0)]).toEqual([undefined, undefined]);
  });
});

test("a model's own clips take the place of the viewer's motion, and its look is added without piling up", async () => {
  const tilt = [Math.sin(0.25), 0, 0, Math.cos(0.25)];
  const hold = (name: string, node: string) => ({
    name,
    node,
    path: "rotation" as const,
    values: [tilt, tilt] as [number[], number[]],
  });
  const clips = [hold("idle", "head"), hold("walk", "leg_left"), hold("kick", "leg_right")];
  const { animator, run, way } = avatar(await read(glb(person(), clips)));
  const pitchOf = (bone: string) => Math.asin(way(bone)[1]!);
  run({ pitch: 0.8 });
  expect(pitchOf("head")).toBeCloseTo(0.3, 1);
  run({ forward: 7 });
  expect([pitchOf("leg_left"), pitchOf("leg_right")]).toEqual([expect.closeTo(-0.5, 1), 0]);
  run({ forward: 7 }, "normal", 1, animator.gestureOf("kick", 0.5));
  expect([pitchOf("leg_left"), pitchOf("leg_right")]).toEqual([
    expect.closeTo(-0.5, 1),
    expect.closeTo(-0.5, 1),
  ]);
});

test("the gait follows speed and ground, but not a step down", () => {
  const { gait, run } = avatar(figureOf(false));
  const motion = (sensed: Partial<Sensed>, frames?: number) => {
    run(sensed, "normal", frames);
    return gait.motion;
  };
  expect([motion({}), motion({ forward: 5 }), motion({ forward: 6.5 })]).toEqual(["idle", "walk", "run"]);
  const falling = { forward: 6.5, isOnGround: false };
  expect([motion(falling, 4), motion(falling)]).toEqual(["run", "fall"]);
  run({ forward: -5 });
  expect([Math.sign(gait.tempo), ...rounded(gait.hips)]).toEqual([-1, 0]);
});
