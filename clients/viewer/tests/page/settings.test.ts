import { expect, test } from "vitest";
import { cleanName } from "../../src/page/profile";
import { horizonChoices, loadSettings } from "../../src/page/settings";

const load = (query: string, saved: unknown) => loadSettings(new URLSearchParams(query), saved);

test("the address comes before what was saved", () => {
  const saved = { radius: 4, debug: true, camera: "top" };
  expect(load("radius=2&debug=0", saved)).toMatchObject({
    radius: 2,
    debug: false,
    camera: "top",
  });
});

test.each([null, "text", [1], { radius: "far", camera: 3, sensitivity: null }])(
  "%j in storage gives the defaults",
  (saved) => {
    expect(load("radius=many&camera=drone", saved)).toEqual(load("", {}));
  },
);

test("a number is moved into its range", () => {
  expect(load("radius=1e9", { sensitivity: 0 })).toMatchObject({
    radius: 32,
    sensitivity: 0.2,
  });
});

test.each([
  ["", {}, 2048],
  ["", { horizon: 0 }, 0],
  ["horizon=off", { horizon: 1024 }, 0],
  ["horizon=600.4", {}, 600],
  ["horizon=-5", {}, 0],
  ["horizon=1e9", {}, 8192],
  ["horizon=far", { horizon: "near" }, 2048],
])("the horizon for %j and %j is %i", (query, saved, blocks) => {
  expect(load(query, saved).horizon).toBe(blocks);
});

test("the menu offers no horizon beyond the server's", () => {
  expect(horizonChoices(600, 3000)).toEqual([0, 600, 1024, 2048, 3000]);
  expect(horizonChoices(2048, 0)).toEqual([0]);
});

test("a name is cut to what a server takes, between letters", () => {
  expect(cleanName(" Ada\n\u0000 ")).toBe("Ada");
  expect(cleanName(`a${"🦊".repeat(20)}`)).toBe(`a${"🦊".repeat(15)}`);
});
