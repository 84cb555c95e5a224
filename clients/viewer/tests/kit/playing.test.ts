// A kit game's HUD, controls, cameras and sound, in a browser against the daemon.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Vec3 } from "worldd-client";
import { captureMouse, click, face, holdUntil, hueAt, serve, useBrowser } from "../e2e/playing";
import { type Daemon, frames, type PageOptions, play } from "../support/index";
import { SHOP_GAME } from "./shop-game";

const browser = useBrowser();

/** What the game says that it was sent. */
type Heard = { name?: string; phase?: string; aim?: Vec3 } & Record<string, unknown>;

async function enter(options: PageOptions = {}): Promise<{ page: Page; daemon: Daemon; heard: Heard[] }> {
  const daemon = await serve({ files: SHOP_GAME });
  const page = await play(browser(), daemon, { params: { radius: 1 }, ...options });
  const heard: Heard[] = [];
  await page.exposeFunction("hear", (json: string) => heard.push(JSON.parse(json)));
  await page.evaluate(() => {
    const { hear } = window as unknown as { hear(json: string): void };
    window.worldd!.client.on(
      "command",
      ({ name, value }) => name === "heard" && hear((value as { json: string }).json),
    );
  });
  await widget(page, "belt").waitFor();
  return { page, daemon, heard };
}

const widget = (page: Page, id: string) => page.locator(`.kit-widget[data-id=${id}]`);
const slot = (page: Page, id: string, at: number) =>
  widget(page, id)
    .locator("button")
    .nth(at - 1);
const cue = (page: Page, name: string) =>
  page.evaluate((name) => window.worldd!.client.send("cue", { name }), name);
const pose = (page: Page) => page.evaluate(() => window.worldd!.pose);
const near = (numbers: readonly number[], digits = 1) => numbers.map((it) => expect.closeTo(it, digits));
const phases = (heard: Heard[], name: string) =>
  heard.flatMap((it) => (it.name === name ? [it.phase] : [])).join(" ");

async function middleOf(page: Page, id: string, at: number): Promise<{ x: number; y: number }> {
  const { x, y, width, height } = (await slot(page, id, at).boundingBox())!;
  return { x: x + width / 2, y: y + height / 2 };
}

test("widgets show what the game says, and tell it of clicks and drags", async () => {
  const { page, daemon, heard } = await enter();
  expect(await widget(page, "gems").innerText()).toBe("<b>12</b>");
  await widget(page, "map").locator("img").waitFor();
  const clock = await widget(page, "clock").innerText();
  expect(clock).toMatch(/^Ends in \d+:\d\d$/);
  await expect.poll(() => widget(page, "clock").innerText()).not.toBe(clock);

  await page.getByRole("button", { name: "Ready" }).click();
  await expect.poll(() => heard).toEqual([{ widget: "ready", slot: 0, onto_slot: 0 }]);

  await captureMouse(page);
  await page.keyboard.press("e");
  await page.waitForFunction(() => !document.pointerLockElement);
  await slot(page, "bag", 2).click();
  await slot(page, "bag", 1).dragTo(slot(page, "belt", 3));
  await expect
    .poll(() => heard.slice(1))
    .toEqual([
      { widget: "bag", slot: 2, onto_slot: 0 },
      { widget: "bag", slot: 1, onto: "belt", onto_slot: 3 },
    ]);
  await page.keyboard.press("e");
  await page.waitForFunction(() => document.pointerLockElement);
  expect(await widget(page, "bag").count()).toBe(0);

  await widget(page, "sign").waitFor();
  await daemon.fill([-4, 1, -4], [4, 4, -4], "stone");
  await widget(page, "sign").waitFor({ state: "hidden" });
  const flag = (await widget(page, "flag").boundingBox())!;
  expect(flag.x + flag.width / 2).toBeCloseTo(320, -1);
  await face(page, Math.PI / 2, 0);
  await expect
    .poll(async () => (await widget(page, "flag").boundingBox())!.x)
    .toSatisfy((x) => x > 540 && x < 600);

  await cue(page, "hurt");
  await expect.poll(() => page.getByRole("progressbar").getAttribute("aria-valuenow")).toBe("20.0");
  await widget(page, "scores").waitFor({ state: "detached" });
  await page.locator(".kit-flash").waitFor();
  await page.waitForFunction(
    () => Math.abs(window.worldd!.stage.camera.rotation.x - window.worldd!.pose.pitch) > 0.01,
  );
  await page.keyboard.press("F1");
  await widget(page, "clock").waitFor({ state: "hidden" });
});

test("keys are the game's actions, its camera is obeyed, and both stand back for the editor", async () => {
  const { page, daemon, heard } = await enter({ operator: true });
  expect(await page.getByRole("toolbar", { name: "Hotbar" }).isVisible()).toBe(false);
  await daemon.fill([0, 2, -2], [0, 2, -2], "oak_door");
  await captureMouse(page);
  await face(page, 0, 0);
  await page.waitForFunction(() => window.worldd!.hands.target);
  await click(page, "right");
  await expect.poll(() => heard[0]?.used).toMatch(/^oak_door/);

  await page.mouse.down();
  await expect.poll(() => phases(heard, "fire")).toMatch(/^down held held/);
  await page.keyboard.press("m");
  await expect.poll(() => phases(heard, "fire")).toMatch(/^down( held)+ up$/);
  expect(heard[1]!.aim).toEqual(near([0, 0, -1], 3));
  expect(await page.getByRole("dialog").innerText()).toMatch(/Volume[^]*Left click\s+Fire\s+Q\s+Reload/);
  await page.mouse.up();
  await page.keyboard.press("Escape");
  expect(await daemon.block([0, 2, -2])).toMatch(/^oak_door/);
  await daemon.fill([0, 2, -2], [0, 2, -2], "air");
  await page.keyboard.down("q");
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await expect.poll(() => phases(heard, "reload")).toBe("down up");
  await page.keyboard.up("q");

  // Over the shoulder, the aim leads from the eye to the spot under the crosshair.
  await cue(page, "third");
  await face(page, Math.PI, -0.5);
  await expect.poll(async () => (await pose(page)).eye[1]).toBeGreaterThan(5.5);
  await page.keyboard.press("q");
  await expect.poll(() => phases(heard, "reload")).toBe("down up down up");
  const spot = await page.evaluate(() => window.worldd!.hands.target!.point);
  const [x, y, z] = heard.at(-1)!.aim!;
  expect(Math.abs(x)).toBeGreaterThan(0.1);
  expect([0.5 - (1.62 * x) / y, 0.5 - (1.62 * z) / y]).toEqual(near([spot[0], spot[2]]));

  await cue(page, "top");
  await expect.poll(async () => (await pose(page)).pitch).toBe(-1.2);
  await page.keyboard.press("b");
  await page.getByRole("toolbar", { name: "Hotbar" }).waitFor();
  await page.keyboard.press("q");
  expect([(await pose(page)).pitch, await widget(page, "clock").isVisible()]).toEqual([-0.5, false]);
  await page.keyboard.press("b");
  await widget(page, "clock").waitFor();
  await cue(page, "turn");
  await expect.poll(async () => (await pose(page)).yaw).toBeCloseTo(2, 1);
  expect(phases(heard, "reload")).toBe("down up down up");

  await cue(page, "watch");
  await expect
    .poll(() => pose(page))
    .toEqual({ eye: near([0, 5, 8]), yaw: expect.closeTo(0), pitch: expect.closeTo(-0.5) });
  await holdUntil(page, "d", ([x, , z]) => x > 2 && Math.abs(z - 0.5) < 0.1);
});

test("a player steers a body that they have taken over, and sees from its eyes", async () => {
  const { page } = await enter();
  await cue(page, "possess");
  await expect.poll(async () => (await pose(page)).eye).toEqual(near([6.5, 1.9, 0.5]));
  await page.waitForFunction(() => {
    const { stage, client } = window.worldd!;
    const fromAbove = stage.pickNode([6.5, 5, 0.5], [0, -1, 0]);
    return stage.camera.fov === 90 && stage.seesFrom === client.world.find("body")!.id && !fromAbove;
  });
  await face(page, -Math.PI / 2, 0);
  await holdUntil(page, "w", ([x]) => x > 10);
  const { eye, yaw } = await pose(page);
  expect([eye[1], eye[2], yaw]).toEqual(near([1.9, 0.5, -Math.PI / 2]));
  expect(eye[0]).toBeGreaterThan(8);
});

test("sounds come from their places, from feet and from blocks, and a volume changes the air", async () => {
  const { page, daemon } = await enter();
  const playing = async (name: string) =>
    (await page.evaluate(() => window.worldd!.kit.sounds.playing)).find(({ asset }) => asset.includes(name));
  await page.keyboard.down("w");
  await expect.poll(() => playing("grass.step")).toBeDefined();
  await page.keyboard.up("w");
  await page.waitForFunction(() => window.worldd!.client.isAtRest);
  for (const [block, sound] of [
    ["stone", "stone.place"],
    ["air", "stone.dig"],
  ] as const) {
    await daemon.fill([3, 1, -3], [3, 1, -3], block);
    await expect.poll(() => playing(sound)).toBeDefined();
  }

  await cue(page, "noise");
  await expect.poll(async () => (await playing("bang"))?.pan).toBeLessThan(-0.5);
  await expect.poll(async () => (await playing("hum"))?.pan).toBeGreaterThan(0.5);
  await expect.poll(() => playing("wind")).toMatchObject({ gain: 1, pan: 0, loops: true });
  await face(page, Math.PI, 0);
  expect((await playing("hum"))?.pan).toBeLessThan(-0.5);
  await expect.poll(() => hueAt(page, 0.4, 0.55)).toBe("red");
});

test("on a phone, actions are buttons, slots can be dragged, and nothing covers the controls", async () => {
  const context = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };
  const { page, heard } = await enter({ context });
  await page.getByRole("button", { name: "Reload" }).tap();
  await expect.poll(() => phases(heard, "reload")).toBe("down up");
  expect(await page.getByRole("button", { name: "Break" }).count()).toBe(0);

  const overlaps = () =>
    page.evaluate(() => {
      const parts = [...document.querySelectorAll(".kit-row > *, .stick, .pad > *, .hud .bar")];
      const boxes = parts.map((part) => ({ name: part.className, box: part.getBoundingClientRect() }));
      return boxes.flatMap(({ name, box: a }, at) => {
        const met = boxes
          .slice(at + 1)
          .filter(
            ({ box: b }) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom,
          );
        const isInside = a.left >= 0 && a.top >= 0 && a.right <= innerWidth && a.bottom <= innerHeight;
        return [
          ...met.map((other) => `${name} meets ${other.name}`),
          ...(isInside ? [] : [`${name} is cut`]),
        ];
      });
    });
  await expect.poll(overlaps).toEqual([]);
  await page.setViewportSize({ width: 640, height: 360 });
  await frames(page);
  await expect.poll(overlaps).toEqual([]);

  await page.getByRole("button", { name: "Bag" }).tap();
  await slot(page, "bag", 2).tap();
  const screen = await page.context().newCDPSession(page);
  for (const [type, ...touchPoints] of [
    ["touchStart", await middleOf(page, "belt", 1)],
    ["touchMove", await middleOf(page, "bag", 9)],
    ["touchEnd"],
  ] as const) {
    await screen.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
  await expect
    .poll(() => heard.slice(2))
    .toEqual([
      { widget: "bag", slot: 2, onto_slot: 0 },
      { widget: "belt", slot: 1, onto: "bag", onto_slot: 9 },
    ]);
  await page.touchscreen.tap(100, 100);
  await widget(page, "bag").waitFor({ state: "detached" });
});
