import { Vector3 } from "three";
import type { Transform, Vec3 } from "worldd-client";
import { expect, test } from "vitest";
import { geometryOfShape, type Shape } from "../../src/render/nodes/shapes";

const RED = new Vector3(1, 0, 0);
const POINTS: Vec3[] = [
  [0, 0, 0],
  [1, 0, 0],
  [0, 2, 0],
  [0, 0, 3],
];
const BOX: Shape = { variant: "box", value: { size: [2, 4, 6] } };
const BALL: Shape = { variant: "sphere", value: { radius: 1 } };
const AT_REST: Transform = { position: [0, 0, 0], rotation: [0, 0, 0, 1], pitch: 0 };
const TURNED: Transform = { position: [10, 0, 0], rotation: [0, Math.SQRT1_2, 0, Math.SQRT1_2], pitch: 0 };

test.each<[Shape, number[]]>([
  [BOX, [-1, -2, -3, 1, 2, 3]],
  [BALL, [-1, -1, -1, 1, 1, 1]],
  [{ variant: "capsule", value: { radius: 0.5, height: 3 } }, [-0.5, -1.5, -0.5, 0.5, 1.5, 0.5]],
  [{ variant: "hull", value: { points: POINTS } }, [0, 0, 0, 1, 2, 3]],
  [{ variant: "mesh", value: { points: POINTS, triangles: [[0, 1, 2]] } }, [0, 0, 0, 1, 2, 0]],
  [
    {
      variant: "compound",
      value: {
        parts: [
          { primitive: BALL, transform: AT_REST },
          { primitive: BOX, transform: TURNED },
        ],
      },
    },
    [-1, -2, -1, 13, 2, 1],
  ],
])("a $variant has its size", (shape, bounds) => {
  const geometry = geometryOfShape(shape, RED)!;
  geometry.computeBoundingBox();
  const { min, max } = geometry.boundingBox!;
  expect([...min, ...max]).toEqual(bounds.map((at) => expect.closeTo(at, 4)));
});

// The server sends a body that it has left out as faulty like any other.
test.each<[string, unknown]>([
  ["a shape of a later version", { variant: "torus", value: {} }],
  ["a hull of two points", { variant: "hull", value: { points: POINTS.slice(2) } }],
  ["a hull of one point four times", { variant: "hull", value: { points: new Array(4).fill([1, 1, 1]) } }],
  ["a compound of no parts", { variant: "compound", value: { parts: [] } }],
])("%s draws nothing", (_, shape) => {
  expect(geometryOfShape(shape as Shape, RED)?.getAttribute("position").count ?? 0).toBe(0);
});
