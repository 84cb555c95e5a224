// The land beyond the view, and the cache of chunks, in the real viewer with a real daemon.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Vec3 } from "worldd-client";
import { colorAt, frames, picture, play, settled } from "../support/index";
import { face, serve, useBrowser } from "./playing";

const browser = useBrowser();
const TERRAIN = { generator: "terrain", args: ["--seed", "1"] };
const context = { viewport: { width: 320, height: 200 } };

const optionsFor = (horizon: number, radius = 3) => ({
  operator: true,
  context,
  params: { horizon, radius, hud: 0 },
});

/** Waits until the land has no gap out to a distance, and the fog has drawn back to there. */
async function reached(page: Page, blocks: number): Promise<void> {
  await page.waitForFunction((blocks) => {
    const { stage } = window.worldd!;
    return stage.stats.horizonReach === blocks && stage["atmosphere"].uniforms.landEnd.value >= blocks;
  }, blocks);
  await settled(page);
}

/** Waits until the finest patch at a point has come and is drawn. */
async function detailed(page: Page, point: Vec3): Promise<void> {
  await page.waitForFunction(([x, , z]) => window.worldd!.client.world.patch(0, x >> 7, z >> 7), point);
  await settled(page);
}

async function hover(page: Page, feet: Vec3): Promise<void> {
  await page.evaluate((feet) => {
    window.worldd!.controls.isFlying = true;
    return window.worldd!.client.teleport(feet);
  }, feet);
  await page.waitForFunction((feet) => window.worldd!.client.world.block(feet), feet);
  await settled(page);
}

/**
 * Paints the sky magenta, and from then on counts its pixels in each frame, among those that look down so steeply
 * that they must meet land before the fog is complete.
 */
function watchForHoles(page: Page) {
  return page.evaluateHandle(() => {
    const game = window.worldd!;
    const { stage } = game;
    const { renderer } = stage["display"];
    const gl = renderer.getContext();
    const seen = { pixels: 0, holes: [] as string[] };
    stage["sky"].visible = false;
    renderer.setClearColor(0xff00ff);
    stage.draw = (seconds) => {
      Object.getPrototypeOf(stage).draw.call(stage, seconds);
      const { width, height } = renderer.domElement;
      const pixels = new Uint8Array(4 * width * height);
      gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
      const { camera, stats } = stage;
      const { floor } = stage["horizon"].land;
      const steepness = Math.sin(Math.atan2(Math.max(game.pose.eye[1] - floor, 1), stats.horizonReach));
      const way = camera.position.clone();
      for (let at = 0; stats.horizonReach > 256 && at < width * height; at++) {
        way.set((2 * (at % width) + 1) / width - 1, (2 * Math.floor(at / width) + 1) / height - 1, 0);
        if (way.unproject(camera).sub(camera.position).normalize().y > -steepness) continue;
        seen.pixels++;
        if (pixels[4 * at] === 255 && pixels[4 * at + 1] === 0)
          seen.holes.push(`from ${game.pose.eye} along ${way.toArray()}`);
      }
    };
    return seen;
  });
}

test.each([
  [-100, 100],
  [29_990_000, -29_990_000],
])("no sky shows through the land around %i, %i, from any height or on the move", async (x, z) => {
  const page = await play(browser(), await serve(TERRAIN), optionsFor(2048));
  await hover(page, [x, 260, z]);
  await reached(page, 2048);
  const seen = await watchForHoles(page);
  await detailed(page, [x, 0, z]);
  const ground = await page.evaluate(
    ([x, z]) =>
      window.worldd!.client.world.patch(0, x >> 7, z >> 7)!.heights[32 * ((z >> 2) & 31) + ((x >> 2) & 31)]!,
    [x, z] as const,
  );
  // The view is all air, then its bottom cuts the ground, and then its side does.
  for (const height of [600, 44, 8]) {
    await hover(page, [x, ground + height, z]);
    for (const yaw of [0.3, 2.4, 4.5]) await face(page, yaw, -0.55);
  }
  // Patches and chunks come and go.
  for (const step of [40, 80, 200, 420]) await hover(page, [x + step, ground + 40, z]);

  const { pixels, holes } = await seen.jsonValue();
  expect(pixels).toBeGreaterThan(1e6);
  expect(holes.slice(0, 20)).toEqual([]);
});

test("a tower 600 blocks away shows once it is built, and goes with it or with the setting", async () => {
  const daemon = await serve();
  const page = await play(browser(), daemon, optionsFor(1024));
  await hover(page, [0.5, 2, 0.5]);
  await reached(page, 1024);
  await face(page, 0, 0);
  /** The width and the height of what is red. */
  const tower = async () => {
    const { data, width } = await picture(page);
    const [columns, rows] = [new Set<number>(), new Set<number>()];
    for (let at = 0; at < data.length / 4; at++) {
      if (data[4 * at]! < 1.4 * Math.max(data[4 * at + 1]!, data[4 * at + 2]!, 60)) continue;
      columns.add(at % width);
      rows.add(Math.floor(at / width));
    }
    return [columns.size, rows.size];
  };
  await expect.poll(tower).toEqual([0, 0]);

  const build = (block: string) => daemon.fill([3, 1, -600], [3, 200, -600], block);
  // One block wide, it is drawn as a spot of 8 or 16. At this distance a pixel is 4.2 blocks.
  const isTower = ([wide, high]: number[]) => wide! <= 5 && Math.abs(high! - 48) <= 2;
  await build("color:ff0000");
  await expect.poll(tower).toSatisfy(isTower);

  const choose = async (label: string) => {
    await page.keyboard.press("KeyM");
    await page.getByLabel("Horizon").selectOption({ label });
    await page.keyboard.press("Escape");
  };
  await choose("Off");
  await page.waitForFunction(() => [...window.worldd!.client.world.patches()].length === 0);
  await expect.poll(tower).toEqual([0, 0]);
  await choose("2,048 m");
  await expect.poll(tower).toSatisfy(isTower);
  await build("air");
  await expect.poll(tower).toEqual([0, 0]);

  await page.keyboard.press("F3");
  await page.getByText(/horizon +2048 m, [1-9]\d+ patches drawn/).waitFor();
});

test("the land hides no chunk: a hall under a roof and a cave look as they do without it", async () => {
  const daemon = await serve();
  await daemon.fill([-20, 1, -20], [20, 1, 20], "color:0000ff");
  await daemon.fill([-20, 9, -20], [20, 9, 20], "glass");
  await daemon.fill([-4, -45, -204], [4, -35, 8], "stone");
  await daemon.fill([-3, -44, -203], [3, -36, 7], "air");
  await daemon.fill([2, -44, -9], [2, -44, -9], "red_lamp");
  const page = await play(browser(), daemon, optionsFor(0));
  await page.evaluate(() => window.worldd!.client.say("/time 12"));
  await page.waitForFunction(() => window.worldd!.client.environment.time === 12);
  const look = async (feet: Vec3, pitch: number) => {
    await hover(page, feet);
    await face(page, 0, pitch);
    // The fog follows the light at the eye within a few seconds.
    await page.evaluate(() => window.worldd!.stage.draw(5));
    await frames(page);
    const image = await picture(page);
    return [0.5, 0.7].flatMap((down) => colorAt(image, 0.5, down, 5));
  };
  const both = async () => [...(await look([0.5, 3, 0.5], -0.5)), ...(await look([0.5, -42, 0.5], 0))];
  const without = await both();
  // The hall's floor is blue, the cave's far end is dark, and its floor is lit red.
  expect([without[2]! > 200, without[8]! < 30, without[9]! > 60]).toEqual([true, true, true]);

  await page.evaluate(() => (window.worldd!["parts"].settings.horizon = 1024));
  await reached(page, 1024);
  await detailed(page, [0, 0, -1]);
  (await both()).forEach((level, at) => expect(Math.abs(level - without[at]!)).toBeLessThan(6));
});

test("a reload fetches a fraction of the bytes, until the kept chunks are cleared", async () => {
  const page = await play(browser(), await serve(TERRAIN), optionsFor(0, 5));
  const received = () => page.evaluate(() => window.worldd!.client.stats.bytesReceived);
  const reload = async () => {
    // Closing stores what waits to be stored.
    await page.evaluate(() => window.worldd!.client.close());
    await page.reload();
    await settled(page);
    return received();
  };
  const first = await received();
  expect(await reload()).toBeLessThan(first / 3);

  await page.keyboard.press("KeyM");
  await page.getByRole("button", { name: "Clear kept chunks" }).click();
  await page.getByText("Cleared.").waitFor();
  expect(await reload()).toBeGreaterThan(0.7 * first);
  expect(await reload()).toBeLessThan(first / 3);
});
