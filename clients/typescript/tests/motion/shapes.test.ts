import { expect, test } from "vitest";
import { colliderOf } from "../../src/motion/index.js";
import {
  IDENTITY,
  type Vec3,
  ZERO,
  axesOf,
  dot,
  levelLength,
  raised,
  unit,
  vector,
} from "../../src/motion/vector.js";
import { convexPiece } from "../../src/motion/walk/convex.js";

const shape = (variant: string, value: unknown) => ({ variant, value });

test.each([
  ["none", undefined],
  ["blocks", shape("blocks", {})],
  ["an unknown one", shape("cone", { radius: 1, height: 4 })],
  ["a huge box", shape("box", { size: [1, 1e9, 1] })],
  ["a radius of text", shape("sphere", { radius: "1" })],
  ["a squat capsule", shape("capsule", { radius: 1, height: 1 })],
  ["a hull of too many points", shape("hull", { points: Array(257).fill(ZERO) })],
  ["a mesh without its points", shape("mesh", { points: [ZERO], triangles: [[0, 1, 2]] })],
  ["an empty compound", shape("compound", { parts: [] })],
])("there is no collider for %s", (_, value) => {
  expect(colliderOf(value)).toBeUndefined();
});

test("the search finds as wide a gap as any direction has, from outside and from a little inside", () => {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2 ** 30 - 1;
  const point = (reach: number) => vector(() => random() * reach);
  const size = { radius: 0.3, height: 1.8 };
  let overlaps = 0;
  for (let trial = 0; trial < 300; trial++) {
    const points = Array.from({ length: 4 + (trial % 9) }, () => point(2));
    const radius = trial % 2 ? 0.4 : 0;
    const part = { ...colliderOf(shape("hull", { points }))!.parts[0]!, radius };
    const feet = raised(point(2.5), -0.9);
    const along = (way: Vec3) => {
      const own = size.radius * levelLength(way) + 0.9 * Math.abs(way[1]);
      return dot(raised(feet, 0.9), way) - own - radius - Math.max(...points.map((it) => dot(it, way)));
    };
    const widest = Math.max(...Array.from({ length: 500 }, () => along(unit(point(1))!)));
    const { width, normal } = convexPiece(part, ZERO, ZERO, axesOf(IDENTITY)).gap(feet, size);
    expect(width, `trial ${trial}`).toBeCloseTo(along(normal), 5);
    if (widest < -0.25) continue;
    expect(width, `trial ${trial}`).toBeGreaterThan(widest - 1e-5);
    if (width < -radius) overlaps++;
  }
  expect(overlaps).toBeGreaterThan(3);
});
