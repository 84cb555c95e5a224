// Prints how long the viewer takes to show terrain, and to mesh a surface chunk, in Chromium on generated terrain.

import { fileURLToPath } from "node:url";
import type { Browser, Page } from "playwright-core";
import { build, type Rolldown } from "vite";
import { test } from "vitest";
import { Daemon, launch, settled, visit } from "../tests/support";
import type { Timings } from "./meshing";

const OPENINGS = 7;
/** The viewer's own defaults. */
const OPTIONS = { params: { radius: 8, horizon: 2048 }, context: { viewport: { width: 1280, height: 720 } } };
/** The spawn of seed 0 is on a bare plain, which is the easiest to mesh. This is a forest by a river. */
const FOREST = [-250, 60, 220] as const;

test("the viewer's speed", async () => {
  const daemon = await Daemon.start({ generator: "terrain" });
  const browser = await launch();
  try {
    await timeOpenings(browser, daemon);
    const script = await bundle("meshing.ts");
    const page = await visit(browser, await daemon.loginLink(), OPTIONS);
    await page.waitForFunction(() => window.worldd);
    // Drawing in software would take the cores that are being timed.
    await page.setViewportSize({ width: 64, height: 64 });
    await timeMeshing(page, script, "at the spawn");
    await page.evaluate((place) => window.worldd!.client.teleport(place), FOREST);
    await timeMeshing(page, script, "in a forest");
  } finally {
    await browser.close();
    await daemon.close();
  }
});

/** Each page has an empty cache, of files and of shaders. The first also finds the world not yet generated. */
async function timeOpenings(browser: Browser, daemon: Daemon): Promise<void> {
  const times = [];
  for (let opening = 0; opening < OPENINGS; opening++) {
    const page = await visit(browser, daemon.url, OPTIONS);
    times.push(await page.evaluate(firstTerrain));
    await page.context().close();
  }
  const [median, all] = [share(times, 0.5).toFixed(0), times.map((time) => time.toFixed(0)).join(", ")];
  console.log(`page opened to first terrain drawn: median ${median} ms (${all})`);
}

/** Reading a pixel waits until the frame is really drawn, with its shaders compiled, and not only asked for. */
async function firstTerrain(): Promise<number> {
  while (!window.worldd?.stage.stats.firstTerrainMillis) await new Promise(requestAnimationFrame);
  const gl = document.querySelector<HTMLCanvasElement>("#view")!.getContext("webgl2")!;
  gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
  return performance.now();
}

async function timeMeshing(page: Page, script: string, place: string): Promise<void> {
  await settled(page);
  const timings = await page.evaluate<Timings>(`${script}; meshing.timeMeshing(worldd.client.world)`);
  console.log(`\nmeshing ${timings.mesher.length} surface chunks ${place}`);
  const medians = Object.entries(timings).map(([name, chunks]) => {
    const [median, slow] = [0.5, 0.95].map((part) =>
      share(
        chunks.map((chunk) => chunk.millis),
        part,
      ),
    );
    const quads = share(
      chunks.map((chunk) => chunk.quads),
      0.5,
    );
    console.log(
      `  ${name.padEnd(6)} median ${median!.toFixed(2)} ms, p95 ${slow!.toFixed(2)} ms, ${quads} quads`,
    );
    return median!;
  });
  console.log(`  the mesher is ${(medians[1]! / medians[0]!).toFixed(0)} times as fast as its plain twin`);
}

async function bundle(file: string): Promise<string> {
  const entry = fileURLToPath(new URL(file, import.meta.url));
  const lib = { entry, name: "meshing", formats: ["iife" as const] };
  const built = await build({ configFile: false, logLevel: "error", build: { lib, write: false } });
  return (built as Rolldown.RolldownOutput[])[0]!.output[0].code;
}

function share(values: number[], part: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(part * values.length)]!;
}
