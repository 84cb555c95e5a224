import { expect, test } from "vitest";
import type { Vec3 } from "worldd-client";
import { aimFrom, type Sighting } from "../../src/play/aim";
import type { View } from "../../src/play/camera";
import { Controls } from "../../src/play/controls";
import { Shake } from "../../src/play/shake";

const EYE: Vec3 = [0, 0, 0];
const unit = (way: Vec3) => way.map((part) => part / Math.hypot(...way)) as unknown as Vec3;

/** The aim from a camera that faces north, among walls across the way at some values of z. */
function aim(view: View, origin: Vec3, way: Vec3, walls: number[]): Vec3 {
  const cast: Sighting["cast"] = ({ origin, direction }, reach) =>
    walls.map((z) => (z - origin[2]) / direction[2]).find((distance) => distance >= 0 && distance <= reach);
  return aimFrom(EYE, { view, sight: { origin, direction: unit(way) }, yaw: 0, pivot: EYE, cast });
}

test.each<[string, View, Vec3, Vec3, number[], Vec3]>([
  ["from the eye, it is the line of sight", "first", EYE, [1, 1, -1], [-3], [1, 1, -1]],
  ["over the shoulder, it meets what the crosshair is on", "third", [1, 0, 4], [0, 0, -1], [-3], [1, 0, -3]],
  ["it passes over what is behind the player", "third", [1, 0, 4], [0, 0, -1], [2, -3], [1, 0, -3]],
  ["at the sky, it is nearly the line of sight", "third", [1, 0, 4], [0, 0, -1], [], [1, 0, -200]],
  ["from above and on nothing, it is level", "top", [0, 10, 0], [3, -10, 0], [], [1, 0, 0]],
  ["from the side, a backdrop does not count", "side", [0, 0, 10], [3, 4, -10], [-8], [3, 4, 0]],
  ["from the side, what is in the player's lane does", "side", [0, 0, 10], [3, 0, -9], [1], [3, 0, 1]],
])("%s", (_, view, origin, way, walls, wanted) => {
  expect(aim(view, origin, way, walls)).toEqual(unit(wanted).map((part) => expect.closeTo(part, 5)));
});

test("a heading is remembered for as long as the server may still have it", () => {
  const controls = new Controls();
  for (const ahead of [1, 2]) {
    controls.push("KeyW", 0, 1);
    controls.command("fixed", ahead);
    controls.endFrame(0.1);
  }
  expect([1, 2 - 2 * Math.PI, 3].map((yaw) => controls.hasHeaded(yaw))).toEqual([true, true, false]);
  for (let frame = 0; frame < 20; frame++) controls.endFrame(0.1);
  expect([1, 2].map((yaw) => controls.hasHeaded(yaw))).toEqual([false, true]);
});

test("a shake is weaker with distance, has a limit, and ends", () => {
  const hardest = (command: { strength: number; at?: Vec3 }) => {
    const shake = new Shake();
    shake.add(command, EYE);
    const turns = Array.from({ length: 20 }, () => Math.hypot(...shake.advance(1 / 60)));
    expect(shake.advance(1 / 60)).toEqual([0, 0]);
    return Math.max(...turns);
  };
  expect(hardest({ strength: 1 })).toBeGreaterThan(0.02);
  expect(hardest({ strength: 1, at: [12, 0, 0] })).toBeCloseTo(hardest({ strength: 1 }) / 2, 5);
  expect(hardest({ strength: 1, at: [30, 0, 0] })).toBe(0);
  expect(hardest({ strength: 1e9 })).toBeLessThan(0.15);
});
