// Runs in the page: times the mesher and its plain twin on the surface chunks of the world in view.

import type { Chunk, World } from "worldd-client";
import { type Drawn, Looks } from "../src/render/mesh/looks";
import { Mesher } from "../src/render/mesh/mesher";
import { type Around, meshPlainly } from "../tests/render/plain";

/** A page's clock moves in steps of 0.1 ms, so the mesher does each chunk this often in a row. */
const REPEATS = 10;

/** For each chunk, the milliseconds that it took and the quads that it gave. */
export type Timings = Record<"mesher" | "plain", { millis: number; quads: number }[]>;

export function timeMeshing(world: World): Timings {
  const layers = [...new Set(world.definitions.flatMap((block) => block.quads.map((quad) => quad.tile)))];
  const blocks = world.definitions.map((block): Drawn => {
    const quads = block.quads.map((quad) => ({ ...quad, layer: layers.indexOf(quad.tile), animation: 0 }));
    return { ...block, quads, isSolid: block.collision.length > 0 };
  });
  const [looks, mesher] = [new Looks(), new Mesher()];
  looks.add(blocks);
  const fast = (around: Around) => {
    mesher.add(looks, around, [0, 0, 0]);
    return mesher.take().counts.reduce((sum, count) => sum + count);
  };

  const timings: Timings = { mesher: [], plain: [] };
  const chunks = [...world.chunks()].filter(isSurface).flatMap((chunk) => neighbourhood(world, chunk) ?? []);
  for (const around of chunks) {
    timings.mesher.push(time(() => fast(around), REPEATS));
    timings.plain.push(time(() => meshPlainly(blocks, around).length, 1));
  }
  return timings;
}

/** Whether it has several kinds of block, and the open sky reaches into it. */
function isSurface({ ids, light }: Chunk): boolean {
  return typeof ids !== "number" && typeof light?.[0] === "object" && light[0].includes(15);
}

/** The chunk with its neighbours, if they are all in view. */
function neighbourhood(world: World, { position: [x, y, z] }: Chunk): Around | undefined {
  const step = (at: number, stride: number) => (Math.floor(at / stride) % 3) - 1;
  const chunks = Array.from({ length: 27 }, (_, at) =>
    world.chunk([x + step(at, 1), y + step(at, 9), z + step(at, 3)]),
  );
  return chunks.every(Boolean) ? (dx, dy, dz) => chunks[13 + dx + 3 * dz + 9 * dy] : undefined;
}

function time(mesh: () => number, repeats: number) {
  const start = performance.now();
  let quads = 0;
  for (let round = 0; round < repeats; round++) quads = mesh();
  return { millis: (performance.now() - start) / repeats, quads };
}
