import { readFileSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { Browser } from "playwright-core";
import type { Vec3 } from "worldd-client";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { Daemon, launch, pageErrors, settled } from "../support";
import { Builder, census, download } from "./builder";

const SAMPLES = process.env.WORLDD_SAMPLES;

let daemon: Daemon;
let browser: Browser;
let ada: Builder;

beforeAll(async () => {
  daemon = await Daemon.start();
  browser = await launch();
  ada = await Builder.join(browser, daemon, { operator: true, params: { transport: "websocket" } });
});

afterEach(() => expect(pageErrors(ada.page)).toEqual([]));

afterAll(async () => {
  await browser?.close();
  await daemon?.close();
});

async function setDown(corner: Vec3): Promise<void> {
  for (const [axis, name] of [..."xyz"].entries()) await ada.type(`Corner ${name}`, String(corner[axis]));
}

async function stopDaemon(): Promise<void> {
  await daemon.stop();
  await ada.page.waitForFunction(() => window.worldd!.client.status.state === "reconnecting");
}

test("over WebSocket, the selection, the preview and the undo outlast a restart of the daemon", async () => {
  await ada.perch(daemon, 0);
  await ada.select([-6, 1, -9], [-5, 1, -9]);
  await ada.type("Pattern", "color:ff0000");
  await ada.pressAtOnce("Fill", "Copy");
  await ada.sees("Copied 2 × 1 × 1.");
  await ada.tab("Paste");
  await setDown([2, 1, -8]);
  await ada.seesPreview();
  await stopDaemon();
  await daemon.resume();
  await settled(ada.page);

  await ada.seesPreview();
  const [red, green] = (await ada.colors([[2, 1, -8]]))[0]!;
  expect(red - green).toBeGreaterThan(40);
  await ada.press("Paste");
  await ada.sees("Paste: 2 blocks changed.");
  expect(await daemon.block([2, 1, -8])).toBe("color:ff0000");
  await ada.tab("Select");
  await ada.sees("2 × 1 × 1 = 2 cells");
  await ada.pressAtOnce("Undo", "Undo");
  await expect.poll(async () => (await census(daemon, [-9, 1, -9], [9, 1, -8])).blocks).toEqual({});
});

test("a .scene that is dropped while the daemon is down arrives once it is back", async () => {
  await daemon.fill([100, 1, 0], [102, 2, 0], "sand");
  const file = await download(daemon, [100, 1, 0], [102, 2, 0], "scene");
  await stopDaemon();
  await ada.drop("wall.scene", file);
  await daemon.resume();
  await ada.sees("wall.scene is in your clipboard.");
  await setDown([200, 1, 0]);
  await ada.press("Paste");
  await ada.sees("Paste: 6 blocks changed.");
  expect(await census(daemon, [190, 1, -5], [210, 5, 5])).toMatchObject({
    min: [200, 1, 0],
    max: [202, 2, 0],
  });
});

test("each sample file is placed within the box that its preview shows", async ({ skip }) => {
  if (!SAMPLES) return skip("WORLDD_SAMPLES is not set");
  const paths = ["schem", "vox"].flatMap((kind) =>
    readdirSync(join(SAMPLES, kind)).map((name) => join(SAMPLES, kind, name)),
  );
  expect(paths).not.toEqual([]);
  const status = ada.panel.getByRole("status");
  for (const [index, path] of paths.entries()) {
    const name = basename(path);
    await ada.drop(name, readFileSync(path));
    await ada.sees(`${name} is in your clipboard.`, status);
    if (name === "no_models.vox") continue;
    const at: Vec3 = [1000 * (index + 1), 1, 0];
    await setDown(at);
    await ada.press("Turn right");
    await setDown(at);
    await ada.seesPreview();
    const size = (await ada.panel.locator(".ed-heading > :last-child").innerText()).split(" × ").map(Number);
    await ada.press("Paste");
    await ada.sees("blocks changed.", status);
    const changed = Number((await status.innerText()).replace(/\D/g, ""));
    const far = at.map((low, axis) => low + size[axis]! - 1) as unknown as Vec3;
    const inside = Object.values((await census(daemon, at, far)).blocks).reduce((sum, count) => sum + count);
    expect(inside, name).toBe(changed);
  }
});
