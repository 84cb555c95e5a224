import type { Vec3 } from "worldd-client";
import { expect, test } from "vitest";
import { Grid } from "../../src/render/grid";
import type { Content } from "../../src/render/mesh/cells";
import { Looks } from "../../src/render/mesh/looks";
import { Mesher } from "../../src/render/mesh/mesher";
import { meshRegion } from "../../src/render/mesh/region";
import type { Job, Workers } from "../../src/render/workers";
import { BLOCKS, idOf } from "./samples";

const [looks, mesher] = [new Looks(), new Mesher()];
looks.add(BLOCKS);

/** A grid with chunks of stone in the air. The test takes the workers' place, so that it picks when a job ends. */
function gridOf(...stones: Vec3[]) {
  const chunks = new Map<string, Content>(stones.map((at) => [at.join(), { ids: idOf("stone") }]));
  const workers = { serve: () => undefined, dismiss: () => undefined } as unknown as Workers;
  const grid = new Grid(workers, { table: 0, chunk: (at) => chunks.get(at.join()) ?? { ids: 0 } }, []);
  for (const at of stones) grid.touch(at);
  return { grid, chunks };
}

const finish = (jobs: Job[]) => jobs.forEach((job) => job.done(meshRegion(mesher, looks, job.chunks)));
const meshXs = (grid: Grid) => grid.object.children.map((mesh) => mesh.position.x);

test("the regions nearest to the eye are meshed first", () => {
  const { grid } = gridOf([0, 0, 0], [8, 0, 0], [-6, 0, 0], [4, 0, 0]);
  grid.seeFrom([100, 0, 0]);
  expect(grid.chunksPending).toBe(4);
  while (!grid.isSettled) finish(grid.takeJobs(1));
  expect(meshXs(grid)).toEqual([64, 128, 0, -96]);
  expect([grid.chunksPending, grid.chunksDrawn]).toEqual([0, 4]);
});

test("an edit meshes the next region again only if it touches it", () => {
  const { grid } = gridOf([1, 0, 0], [2, 0, 0]);
  finish(grid.takeJobs(9));
  const jobsAfter = (cell: Vec3) => {
    grid.touch([1, 0, 0], cell, cell, true);
    const jobs = grid.takeJobs(9);
    finish(jobs);
    return jobs.length;
  };
  expect([jobsAfter([14, 5, 5]), jobsAfter([15, 5, 5])]).toEqual([1, 2]);
});

test("a change during a job is not lost", () => {
  const { grid, chunks } = gridOf([0, 0, 0]);
  const running = grid.takeJobs(9);
  chunks.clear();
  grid.touch([0, 0, 0]);
  expect(grid.takeJobs(9)).toEqual([]);
  finish(running);
  expect([grid.isSettled, meshXs(grid)]).toEqual([false, [0]]);
  finish(grid.takeJobs(9));
  expect([grid.isSettled, meshXs(grid)]).toEqual([true, []]);
});

test("a job that was begun before the grid was cleared shows nothing", () => {
  const { grid } = gridOf([0, 0, 0]);
  const running = grid.takeJobs(9);
  grid.clear();
  finish(running);
  expect([running.length, grid.isSettled, grid.chunksDrawn, meshXs(grid)]).toEqual([1, true, 0, []]);
});
