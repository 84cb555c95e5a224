import { expect, test } from "vitest";
import { labelOf, resolve, search } from "../../src/play/catalog";

const KEYS = ["air", "oak_log", "oak_slab[type=bottom]", "oak_slab[type=top]", "minecraft:oak_slab", "stone"];

test("a saved key finds its state, or else its block", () => {
  const found = ["oak_slab[type=top]", "oak_slab", "oak_slab[type=gone]", "oak"].map((key) =>
    resolve(KEYS, key),
  );
  expect(found).toEqual([3, 2, 2, undefined]);
});

test.each([
  ["", [1, 2, 4, 5]],
  [" Slab  OAK", [2, 4]],
  ["type=", [2, 3]],
  ["slab =top", [3]],
  ["top", []],
])("the search for %j finds %j", (query, ids) => expect(search(KEYS, query)).toEqual(ids));

test("a label is plain words", () => expect(labelOf("minecraft:oak_slab[type=top]")).toBe("oak slab"));
