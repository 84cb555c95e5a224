import { expect, test } from "vitest";
import { CHUNKS } from "../src/wire/frames.js";
import { ints, packed, sized, spots } from "./support/packing.js";
import { serverFrame, Stage } from "./support/stage.js";

const GRANT = { capabilities: 47, max_horizon: 2048 };
const all = (value: (spot: number) => number) => Array.from({ length: 1024 }, (_, spot) => value(spot));
const [IDS, HEIGHTS] = [all((spot) => spot % 2), all((spot) => (spot % 3 ? -2048 + spot : 2047))];
const LAND = spots(IDS, HEIGHTS);

const record = (level: number, x: number, z: number, bytes: Uint8Array = new Uint8Array()) =>
  packed(level, ints([x, z]), sized(bytes));

function start() {
  const stage = new Stage().welcome(GRANT);
  stage.give(CHUNKS, serverFrame("Blocks", { keys: ["air", "stone"] }));
  const give = (...all: Uint8Array[]) =>
    stage.give(CHUNKS, serverFrame("Horizon", { patches: packed(...all) }));
  return { stage, world: stage.world, give };
}

test("patches arrive, are replaced, are dropped, and go with their epoch", () => {
  const { stage, world, give } = start();
  const heard: unknown[] = [];
  for (const name of ["patchLoaded", "patchUnloaded"] as const)
    stage.session.events.on(name, (patch) => heard.push([name, patch]));
  give(record(2, -1, 3, LAND), record(1, -1, 3));
  const first = world.patch(2, -1, 3);
  const arrays = { ids: Uint32Array.from(IDS), heights: Int16Array.from(HEIGHTS) };
  expect(first).toEqual({ level: 2, x: -1, z: 3, spotSize: 16, ...arrays });
  give(record(2, -1, 3, spots(IDS, IDS)));
  const [second, ...others] = world.patches();
  expect([first!.heights[0], second!.heights[0], others]).toEqual([2047, 0, []]);
  give(record(2, -1, 3));
  expect(world.patch(2, -1, 3)).toBeUndefined();
  expect(heard).toEqual([
    ["patchLoaded", first],
    ["patchLoaded", second],
    ["patchUnloaded", second],
  ]);
  give(record(0, 0, 0, LAND));
  stage.welcome(GRANT, 2);
  expect([...world.patches()]).toEqual([]);
});

test.each([
  [/level is over 6/, record(7, 0, 0, LAND)],
  [/beyond the table/, record(0, 0, 0, spots(HEIGHTS.map(Math.abs), IDS))],
  [/outside the world/, record(0, 0, 0, spots(IDS, [...HEIGHTS.slice(1), 2048]))],
  [/cut short/, record(0, 0, 0, spots(IDS, HEIGHTS.slice(1)))],
  [/after its spots/, record(0, 0, 0, spots(IDS, [...HEIGHTS, 0]))],
  [/over 8192 bytes/, record(0, 0, 0, packed(2 ** 40, 0))],
])("a bad patch is an error: %s", (reason, bytes) => expect(() => start().give(bytes)).toThrow(reason));

test("1,024 patches are held, and no more", () => {
  const { give } = start();
  for (let x = 0; x < 1024; x++) give(record(0, x, 0, LAND));
  give(record(0, 0, 0, LAND));
  expect(() => give(record(1, 0, 0, LAND))).toThrow(/over 1,024 patches/);
});

test("the distance is asked for in each epoch that has a horizon", () => {
  const stage = new Stage({ horizon: 500 }).welcome(GRANT);
  const asked = () => stage.sentOf("SetHorizon").map(({ distance }) => distance);
  for (const distance of [500, 900]) stage.session.setHorizon(distance);
  expect(asked()).toEqual([500, 900]);
  stage.welcome({}, 2).session.setHorizon(700);
  expect([asked(), stage.session.rules.maxHorizon]).toEqual([[500, 900], 0]);
  stage.welcome(GRANT, 3).session.setHorizon(0);
  stage.welcome(GRANT, 4);
  expect(asked()).toEqual([500, 900, 700, 0]);
});
