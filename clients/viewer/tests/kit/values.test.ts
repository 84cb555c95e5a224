import { expect, test } from "vitest";
import { parseColor, traitOf, withDefaults } from "../../src/kit/values";

test("defaults stand in for what is absent, of another kind or not finite, and unknown fields go", () => {
  const defaults = { scale: 1, clip: "", loops: true, offset: [0, 0, 0], inner: { size: 2, glows: false } };
  const value = { scale: NaN, clip: 7, loops: false, offset: [1, Infinity], inner: { glows: true }, more: 1 };
  expect(withDefaults(value, defaults)).toEqual({
    scale: 1,
    clip: "",
    loops: false,
    offset: [1, 0, 0],
    inner: { size: 2, glows: true },
  });
});

test("an optional takes anything, and an empty list any list", () => {
  const defaults = { at: null, rows: [], node: 0 };
  const given = { at: [1, 2, 3], rows: ["a"] };
  expect(withDefaults({ ...given, node: null }, defaults)).toEqual({ ...given, node: 0 });
  expect(withDefaults({ rows: "a" }, defaults)).toEqual(defaults);
});

test("a node without the trait gives nothing", () => {
  const node = { traits: { "kit:motion": { bob: 2 } } };
  expect(traitOf(node, "kit:motion", { bob: 0, bob_seconds: 2 })).toEqual({ bob: 2, bob_seconds: 2 });
  expect(traitOf(node, "kit:style", { glow: 0 })).toBeUndefined();
});

test("a colour has six digits or eight", () => {
  expect(parseColor("#FF0033")).toEqual([1, 0, 0.2, 1]);
  expect(parseColor("#00ff0033")).toEqual([0, 1, 0, 0.2]);
  for (const text of ["", "red", "#fff", "#1234567", "ff0033", "#ff003g"])
    expect(parseColor(text)).toBeUndefined();
});
