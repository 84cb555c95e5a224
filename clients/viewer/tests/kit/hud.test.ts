import { expect, test } from "vitest";
import type { Fields, WorldNode } from "worldd-client";
import { spotOf } from "../../src/kit/hud/spot";
import { Toggles } from "../../src/kit/hud/toggles";
import { fullnessAt, readWidget, rowsOf, wordsAt } from "../../src/kit/hud/widget";

test("a kind or an anchor that is not known takes the default, as do parts of rows and slots", () => {
  expect(
    readWidget({ kind: "dial", anchor: "orbit", rows: [{ cells: ["a", 2] }], slots: [{ count: 3 }] }),
  ).toMatchObject({
    kind: "text",
    anchor: "top_left",
    rows: [{ cells: ["a", "2"], color: "" }],
    slots: [{ icon: "", label: "", count: 3 }],
  });
});

test("widgets stand in rows by their order, and in a row by their ids", () => {
  const all: Fields[] = [
    { id: "slot10" },
    { id: "last", order: 5 },
    { id: "slot2" },
    { id: "first", order: -1 },
  ];
  const rows = rowsOf(all.map((fields, id) => ({ node: { id } as WorldNode, value: readWidget(fields) })));
  const ids = [...rows.values()].map((row) => row.map(({ value }) => value.id));
  expect(ids).toEqual([["first"], ["slot2", "slot10"], ["last"]]);
});

test.each([
  [35, "1:05 65 {other}"],
  [99.9, "0:01 1 {other}"],
  [100, "0:00 0 {other}"],
  [500, "0:00 0 {other}"],
])("at %d, a countdown to 100 reads %s", (time, words) => {
  expect(wordsAt({ text: "{time} {seconds} {other}", ends: 100 }, time)).toBe(words);
});

test.each([
  [{ value: 25, max: 100 }, 0.25],
  [{ value: -1 }, 0],
  [{ value: 2 }, 1],
  [{ value: 1, max: 0 }, 0],
  [{ value: 1, ends: 11, max: 4 }, 0.75],
  [{ ends: 20, max: 4 }, 0],
  [{ ends: 9, max: 0 }, 1],
])("at the moment 10, a bar of %j is %d full", (fields, share) => {
  expect(fullnessAt(readWidget(fields as Fields), 10)).toBe(share);
});

test("a key opens all of its widgets, and starts closed again once it has had none", () => {
  const widgets = [readWidget({ key: "KeyI" }), readWidget({ key: "KeyI", kind: "grid", label: "Bag" })];
  const toggles = new Toggles();
  const state = () => [...widgets.map((widget) => toggles.shows(widget)), toggles.needsCursor];
  toggles.follow(widgets);
  expect([...toggles.labels]).toEqual([["KeyI", "Bag"]]);
  expect(state()).toEqual([false, false, false]);
  expect([toggles.toggle("KeyO"), toggles.toggle("KeyI")]).toEqual([false, true]);
  toggles.follow(widgets);
  expect(state()).toEqual([true, true, true]);
  toggles.follow(widgets.map((widget) => ({ ...widget, hidden: true })));
  toggles.follow(widgets);
  expect(state()).toEqual([false, false, false]);
});

test.each([
  [{ kind: "list", key: "Tab" }, false],
  [{ kind: "grid", anchor: "bottom" }, false],
  [{ kind: "button", anchor: "center" }, true],
  [{ kind: "button", anchor: "center", hidden: true }, false],
])("whether %j frees the cursor is %s", (fields, isFreed) => {
  const toggles = new Toggles();
  toggles.follow([readWidget(fields as Fields)]);
  toggles.toggle("Tab");
  expect(toggles.needsCursor).toBe(isFreed);
});

const LENS = { eye: [1e7, 0, 0], yaw: 0, pitch: 0, fov: 90, width: 800, height: 400 } as const;

test("a point ahead has its place on the screen, and one out of sight has none", () => {
  expect(spotOf([1e7 + 5, 5, -10], LENS)).toEqual({ x: expect.closeTo(500), y: expect.closeTo(100) });
  expect(spotOf([1e7, 0, 10], LENS)).toBeUndefined();
  expect(spotOf([1e7 + 50, 0, -10], LENS)).toBeUndefined();
});

test.each([
  ["far to the right", [50, 0, -1], 780, 200, 0],
  ["just behind to the right", [50, 0, 0.001], 780, 200, 0],
  ["straight behind", [0, 0, 10], 400, 380, Math.PI / 2],
  ["overhead", [0, 10, 0], 400, 20, -Math.PI / 2],
] as const)("a pinned point %s is held at the edge", (_, [east, up, south], x, y, bearing) => {
  const spot = spotOf([1e7 + east, up, south], LENS, [20, 20]);
  expect(spot).toEqual({
    x: expect.closeTo(x, 1),
    y: expect.closeTo(y, 1),
    bearing: expect.closeTo(bearing),
  });
});
