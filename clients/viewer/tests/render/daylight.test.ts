import type { Vector3 } from "three";
import { expect, test } from "vitest";
import type { Environment } from "worldd-client";
import { daylightOf } from "../../src/render/daylight";

const NOON: Environment = {
  ...{ time: 12, daySeconds: 0, fogDistance: 0, sunBearing: 0 },
  ...{ sky: undefined, fog: undefined, sun: undefined },
};

const light = (changes: Partial<Environment>) => daylightOf({ ...NOON, ...changes });
const bytes = (color: Vector3) => color.toArray().map((share) => Math.round(255 * share));

test("a room's colours are themselves at noon, and dim at night", () => {
  const colors = { sky: [200, 40, 160], fog: [20, 220, 60] } as const;
  const [noon, night] = [light(colors), light({ ...colors, time: 0 })];
  expect([bytes(noon.zenith), bytes(noon.horizon)]).toEqual([colors.sky, colors.fog]);
  for (const part of ["zenith", "horizon"] as const) {
    expect(night[part].length()).toBeLessThan(0.2 * noon[part].length());
    expect(night[part].angleTo(noon[part])).toBeCloseTo(0);
  }
});

test("fog without a colour follows the sky, and a black sky has no sunset", () => {
  expect(bytes(light({ sky: [200, 0, 0] }).horizon)).toEqual([200, 100, 100]);
  const { zenith, horizon, glow } = light({ sky: [0, 0, 0], time: 17.9 });
  expect([zenith, horizon, glow].flatMap(bytes)).toEqual(Array(9).fill(0));
});

test("the sun's colour tints the day and not the night, and white changes nothing", () => {
  const { sunLight, shadeLight } = light({ sun: [255, 0, 0] });
  expect([sunLight.y, shadeLight.x / shadeLight.y > 1.8]).toEqual([0, true]);
  expect(light({ sun: [255, 0, 0], time: 0 }).shadeLight).toEqual(light({ time: 0 }).shadeLight);
  expect(light({ sun: [255, 255, 255] })).toEqual(light({}));
});

test("the sun rises in the east, or in the north after a quarter turn anticlockwise", () => {
  expect(light({ time: 6 }).toSun.x).toBeCloseTo(1);
  expect(light({ time: 6, sunBearing: Math.PI / 2 }).toSun.z).toBeCloseTo(-1);
});

test("only thick fog hides the sky", () => {
  expect(light({ fogDistance: 100 })).toEqual(light({}));
  const { zenith, horizon, clarity } = light({ fogDistance: 10 });
  expect(Math.max(clarity, zenith.distanceTo(horizon))).toBeLessThan(0.11);
});
