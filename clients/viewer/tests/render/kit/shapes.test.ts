// What the kit's shapes and events put on the screen, in the real viewer with a real daemon.

import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import type { Vec3 } from "worldd-client";
import { Daemon, frames, launch, pageErrors, picture, play, settled } from "../../support";
import { countObjects, liveObjects } from "../objects";
import { direct, GAME, type Step } from "./director";
import { glb, gltf, person, png, vox } from "./files";

/** Straight ahead of a player at the spawn, at the height of their eyes. */
const AHEAD: Vec3 = [0.5, 2.62, -3.5];
const MAGENTA = "#ff00ff";
const painted = gltf({ box: { size: [1, 1, 1], picture: "skin.png" } });
const ASSETS = {
  "assets/person.glb": glb(person()),
  "assets/rod.glb": glb({ box: { size: [0.2, 0.2, 1], middle: [0, 0, 0.5], color: [1, 0, 1] } }),
  "assets/lift.glb": glb({ name: "lift", box: { size: [1, 1, 1], color: [1, 0, 1] } }, [
    {
      name: "rise",
      node: "lift",
      path: "translation",
      values: [
        [0, 0, 0],
        [0, 2, 0],
      ],
    },
  ]),
  "assets/box/box.gltf": painted.text("box.bin"),
  "assets/box/box.bin": painted.buffer,
  "assets/box/skin.png": png("m"),
  "assets/cube.vox": vox([16, 16, 16], [255, 0, 255]),
  "assets/frames.png": png("rrm.", "rr.."),
  "assets/broken.glb": "not a model",
};

let daemon: Daemon;
let browser: Browser;
let page: Page;
const warnings: string[] = [];

beforeAll(async () => {
  const files = { ...GAME, ...ASSETS };
  [daemon, browser] = await Promise.all([Daemon.start({ files, dev: true }), launch()]);
  const context = { viewport: { width: 320, height: 200 } };
  page = await play(browser, daemon, { params: { hud: 0, radius: 1 }, context, before: countObjects });
  page.on("console", (line) => void (line.text().startsWith("The asset") && warnings.push(line.text())));
});

afterEach(async () => {
  await direct(page, { clear: true }, { environment: { time: 12, fog_distance: 0 } });
  await passTime(60);
  expect([...pageErrors(page).splice(0), ...warnings.splice(0)]).toEqual([]);
});

afterAll(async () => {
  await browser?.close();
  await daemon?.close();
});

const spawn = (traits: Record<string, object>, at = AHEAD, name = "it", parent?: string): Step => ({
  spawn: { name, at, parent, traits },
});
const set = (traits: Record<string, object>, node = "it"): Step => ({ node, set: traits });
const passTime = (seconds: number) =>
  page.evaluate((seconds) => [seconds, seconds].forEach((step) => window.worldd!.stage.draw(step)), seconds);

type Hue = (red: number, green: number, blue: number) => boolean;
const isMagenta: Hue = (red, green, blue) => Math.min(red, blue) > 100 && green < 60;
const isRed: Hue = (red, green, blue) => red > 120 && Math.max(green, blue) < 60;

/** How many pixels have a hue, and their middle in shares of the window. */
async function seen(hue = isMagenta) {
  const { data, width, height } = await picture(page);
  let [count, across, down] = [0, 0, 0];
  for (let at = 0; at < width * height; at++) {
    if (!hue(data[4 * at]!, data[4 * at + 1]!, data[4 * at + 2]!)) continue;
    [count, across, down] = [count + 1, across + (at % width), down + Math.floor(at / width)];
  }
  return { count, across: across / count / width, down: down / count / height };
}
const count = async (hue?: Hue) => (await seen(hue)).count;

test("a mesh has the world's light and fog, its style, and can be pointed at", async () => {
  await direct(page, spawn({ "kit:mesh": { color: MAGENTA } }));
  const whole = await count();
  expect(whole).toBeGreaterThan(1400);
  const pick = await page.evaluate(() => window.worldd!.stage.pickNode([0.5, 2.62, 0.5], [0, 0, -1]));
  expect(pick?.distance).toBeCloseTo(3.5, 1);

  await direct(page, { environment: { time: 0 } });
  expect(await count()).toBe(0);
  await direct(page, set({ "kit:style": { glow: 1, outline: "#ff0000" } }));
  expect(await count()).toBe(whole);
  expect(await count(isRed)).toBeGreaterThan(100);
  await direct(page, { environment: { time: 12, fog_distance: 4 } });
  expect(await count()).toBe(0);
  await direct(
    page,
    { environment: { fog_distance: 0 } },
    set({ "kit:style": { tint: "#ff0000", outline: "" } }),
  );
  expect(await count(isRed)).toBe(whole);

  await direct(page, set({ "kit:style": { opacity: 0, fade: 100 } }));
  expect(await count(isRed)).toBe(whole);
  await passTime(25);
  expect(await count(isRed)).toBe(0);
  expect(await count((red, _, blue) => red > blue + 50)).toBeGreaterThan(whole / 3);
});

test("models of each format are drawn, a clip moves one, and a broken one has one warning", async () => {
  for (const asset of ["assets/box/box.gltf", "assets/cube.vox", "assets/lift.glb"]) {
    await direct(page, { clear: true }, spawn({ "kit:model": { asset } }));
    expect(await count(), asset).toBeGreaterThan(1400);
  }
  await direct(page, set({ "kit:model": { clip: "rise", loops: false, speed: 4, started: "now" } }));
  await expect.poll(async () => (await seen()).down).toBeLessThan(0.2);

  const broken = { walker: {}, "kit:model": { asset: "assets/broken.glb" }, "kit:style": { tint: MAGENTA } };
  await direct(page, { clear: true }, spawn(broken, [0, 1, -3]), spawn(broken, [1, 1, -3]));
  expect(await count()).toBeGreaterThan(500);
  expect(warnings.splice(0)).toEqual([expect.stringContaining("assets/broken.glb")]);
});

test("a sprite shows its frame in each mode, and a text shows within its range or through a wall", async () => {
  await direct(page, spawn({ "kit:sprite": { asset: "assets/frames.png", columns: 2 } }));
  expect([(await count(isRed)) > 1000, await count()]).toEqual([true, 0]);
  for (const mode of ["upright", "flat", "extruded"]) {
    await direct(page, set({ "kit:sprite": { mode, frame: 1 } }));
    expect(await seen(), mode).toMatchObject({
      across: expect.closeTo(0.47, 1.7),
      down: expect.closeTo(0.45, 1.7),
    });
  }

  await direct(page, { clear: true }, spawn({ "kit:text": { text: "<b>Hello", color: MAGENTA, size: 1 } }));
  const whole = await count();
  expect(whole).toBeGreaterThan(300);
  await direct(page, spawn({ "kit:mesh": { size: [8, 3, 0.1] } }, [0.5, 2.6, -2], "wall"));
  expect(await count()).toBe(0);
  await direct(page, set({ "kit:text": { through_walls: true } }));
  expect(await count()).toBeGreaterThan(0.9 * whole);
  await direct(page, set({ "kit:text": { range: 2 } }));
  expect(await count()).toBe(0);
});

test("an avatar aims what it holds at its focus, and the player holds theirs at the foot of the view", async () => {
  const rod = { "kit:model": { asset: "assets/rod.glb" }, "kit:socket": { bone: "hand_right" } };
  const avatar = { walker: {}, "kit:avatar": { asset: "assets/person.glb", pose: "aiming" } };
  await direct(
    page,
    spawn({ ...avatar, "kit:focus": { point: [50, 2.3, -3.5] } }, [0.5, 1, -3.5]),
    spawn(rod, [0, 0, 0], "rod", "it"),
  );
  await expect.poll(async () => (await seen()).across).toBeGreaterThan(0.6);
  await direct(page, set({ "kit:focus": { point: [-50, 2.3, -3.5] } }));
  await expect.poll(async () => (await seen()).across).toBeLessThan(0.4);

  await direct(page, { clear: true }, spawn(rod, [0, 0, 0], "rod", "me"));
  const held = await seen();
  expect(Math.min(held.across, held.down)).toBeGreaterThan(0.6);
  await daemon.fill([-2, 1, -1], [3, 3, -1], "stone");
  await settled(page);
  expect(await count()).toBeGreaterThan(0.9 * held.count);
  await daemon.fill([-2, 1, -1], [3, 3, -1], "air");
  await settled(page);
});

test("emitters, bursts, debris, beams, flashes and shadows are drawn, and go", async () => {
  const particles = { color: MAGENTA, end_color: MAGENTA, size: 0.4, seconds: 20, area: [1, 1, 1] };
  const drawsAndGoes = async (step: Step, hue?: Hue) => {
    const before = await count(hue);
    await direct(page, step);
    await expect.poll(() => count(hue), { message: JSON.stringify(step) }).toBeGreaterThan(before + 80);
    await direct(page, { clear: true });
    await passTime(60);
    expect(await count(hue)).toBe(before);
  };
  await drawsAndGoes(spawn({ "kit:emitter": { particles } }));
  const pictured = { ...particles, sprite: "assets/frames.png" };
  await drawsAndGoes({ send: "kit:burst", value: { at: AHEAD, count: 1e6, particles: pictured } }, isRed);
  const beam = { from: [-2, 2, -3], to: [3, 3, -3], color: MAGENTA, width: 0.2, seconds: 50 };
  await drawsAndGoes({ send: "kit:beam", value: beam });
  const isDarkGrass: Hue = (red, green, blue) => green < 115 && green > Math.max(red, blue);
  await drawsAndGoes(spawn({ "kit:style": { shadow: 1.5 } }, [0.5, 1.5, -3.5]), isDarkGrass);
  await direct(page, spawn({ "kit:mesh": { color: "#000000" } }));
  await drawsAndGoes({ send: "kit:flash", value: { node: "it", color: MAGENTA, seconds: 50 } });

  await daemon.fill([0, -3, 0], [0, -3, 0], "color:ff00ff");
  // Crumbs last a second, which a busy machine may take for a picture.
  await page.evaluate(() => {
    const { stage } = window.worldd!;
    stage.draw = () => Object.getPrototypeOf(stage).draw.call(stage, 0);
  });
  await direct(page, { send: "kit:debris", value: { at: AHEAD, block: "color:ff00ff" } });
  expect(await count()).toBeGreaterThan(200);
  await page.evaluate(() => Reflect.deleteProperty(window.worldd!.stage, "draw"));
  await expect.poll(count).toBe(0);
});

test("a hundred avatars take a draw each, and nothing stays on the graphics card", async () => {
  const crowd = (size: number) =>
    Array.from({ length: size }, (_, at) => {
      const traits = {
        walker: {},
        "kit:avatar": { asset: "assets/person.glb" },
        "kit:style": { shadow: 0.4 },
      };
      return spawn(traits, [(at % 10) - 4, 1, -5 - Math.floor(at / 10)]);
    });
  const others = [
    spawn({ "kit:model": { asset: "assets/box/box.gltf" }, "kit:text": { text: "a" } }),
    spawn({ "kit:mesh": { texture: "assets/frames.png" }, "kit:sprite": { asset: "assets/frames.png" } }),
  ];
  const draws = () => page.evaluate(() => window.worldd!.stage.stats.drawCalls);
  const visit = async (size: number) => {
    await direct(page, ...crowd(size), ...others);
    const most = await draws();
    await direct(page, { clear: true });
    await passTime(60);
    await frames(page);
    return { draws: most, ...(await liveObjects(page)) };
  };
  const [few, many] = [await visit(1), await visit(101)];
  expect(many.draws - few.draws).toBe(100);
  expect(many.made).toBeGreaterThan(few.made + 100);
  expect(many.live).toBe(few.live);
  const before = await liveObjects(page);
  await direct(page, others[0]!);
  expect((await liveObjects(page)).live).toBeGreaterThan(before.live + 8);
});

test("a saved file takes effect in a model that names it, and a room that is rebuilt is drawn anew", async () => {
  await direct(page, spawn({ "kit:model": { asset: "assets/box/box.gltf" } }));
  expect(await count(isRed)).toBe(0);
  daemon.save("assets/box/skin.png", png("r"));
  await expect.poll(() => count(isRed)).toBeGreaterThan(1400);

  daemon.save("tiles/paint.png", png(...Array<string>(16).fill("b".repeat(16))));
  daemon.save("blocks.toml", '[blocks.paint]\ntile = "tiles/paint.png"\n');
  await page.waitForFunction(() => window.worldd!.client.world.keys.includes("paint"));
  await settled(page);
  await direct(page, { clear: true }, spawn({ "kit:model": { asset: "assets/cube.vox" } }));
  expect([await count(isRed), (await count()) > 1400]).toEqual([0, true]);
});
