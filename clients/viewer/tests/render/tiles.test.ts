// The limits of the texture. A stand-in for the client serves more tiles than any built-in world has.

import { expect, test, vi } from "vitest";
import type { BlockDefinition, Client } from "worldd-client";
import { MAX_ANIMATIONS, TILE_SIDE, Tiles, WHITE } from "../../src/render/tiles";
import { BLOCKS, idOf } from "./samples";

const TILE_BYTES = 4 * TILE_SIDE ** 2;
const COLOR = [10, 20, 30];

/** Block `n` has a tile of its own, whose frame `f` is filled with `n + 100 * f`. */
async function placed(count: number, frames: number, maxLayers: number) {
  const pixelsOf = (hash: string) =>
    Uint8Array.from({ length: frames * TILE_BYTES }, (_, at) => +hash + 100 * Math.floor(at / TILE_BYTES));
  const client = { tiles: async (hashes: string[]) => new Map(hashes.map((it) => [it, pixelsOf(it)])) };
  const tiles = new Tiles(client as unknown as Client, maxLayers);
  const stone = BLOCKS[idOf("stone")]!;
  const blocks = Array.from({ length: count }, (_, at) => {
    const quad = { ...stone.quads[0], tile: String(at + 1), frameMillis: frames > 1 ? 50 : 0 };
    return { ...stone, color: COLOR, collision: [], quads: [quad] } as unknown as BlockDefinition;
  });
  const quads = tiles.place(blocks).map((block) => block.quads[0]!);
  await vi.waitUntil(() => (tiles.update(0), tiles.isSettled));
  /** What the shader would read for each block. */
  const shownAt = (millis: number) => {
    tiles.update(millis);
    const { data } = tiles.texture.value.image;
    return quads.map(({ layer, animation }) => data![(layer + tiles.shifts.value[animation]!) * TILE_BYTES]);
  };
  return { tiles, blocks, quads, shownAt, layers: tiles.texture.value.image.depth };
}

test("blocks past the last layer have their flat colours", async () => {
  const { quads, shownAt, layers } = await placed(4, 1, 3);
  expect([layers, shownAt(0)]).toEqual([3, [1, 2, 255, 255]]);
  expect(quads[3]).toMatchObject({ ...WHITE, tint: COLOR });
});

test("an animation plays only the frames that have a layer", async () => {
  const { shownAt, layers } = await placed(2, 2, 4);
  expect([layers, shownAt(0), shownAt(50)]).toEqual([4, [1, 2], [101, 2]]);
});

test("animations past the limit stand still", async () => {
  const { shownAt } = await placed(MAX_ANIMATIONS + 1, 2, 256);
  const moved = shownAt(0).map((level, at) => (at + 1 < MAX_ANIMATIONS ? level! + 100 : level));
  expect(shownAt(0)).toEqual(Array.from({ length: MAX_ANIMATIONS + 1 }, (_, at) => at + 1));
  expect(shownAt(50)).toEqual(moved);
});

test("a cleared texture has room again, and takes no tile that was on its way", async () => {
  const { tiles, blocks } = await placed(4, 2, 3);
  tiles.clear();
  tiles.place([blocks[2]!]);
  tiles.clear();
  const { layer, animation } = tiles.place([blocks[3]!])[0]!.quads[0]!;
  await vi.waitUntil(() => (tiles.update(0), tiles.isSettled));
  const { data, depth } = tiles.texture.value.image;
  expect([layer, animation, depth]).toEqual([1, 1, 3]);
  expect([0, 1, 2].map((at) => data![at * TILE_BYTES])).toEqual([255, 4, 104]);
});
