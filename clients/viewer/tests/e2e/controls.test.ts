import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { frames, play, settled } from "../support/index";
import {
  above,
  captureMouse,
  click,
  face,
  feet,
  holdUntil,
  hueAt,
  restingPlace,
  serve,
  target,
  useBrowser,
} from "./playing";

const browser = useBrowser();
const pose = (page: Page) => page.evaluate(() => window.worldd!.pose);

test("the mouse looks, breaks, places and uses, with blocks from the hotbar and the picker", async () => {
  const daemon = await serve();
  const page = await play(browser(), daemon, { params: { radius: 1 } });
  await captureMouse(page);
  await face(page, 0, -0.6);
  const ground = await target(page);
  const cell = above(ground);
  expect(await daemon.block(ground)).toBe("grass");

  await page.keyboard.press("7");
  await click(page, "right");
  await expect.poll(() => daemon.block(cell)).toMatch(/^oak_door\[.*open=false/);
  await face(page, 0, -0.2);
  await expect.poll(() => target(page)).toEqual(above(cell));
  await click(page, "right");
  await expect.poll(() => daemon.block(cell)).toContain("open=true");

  await face(page, Math.PI, -0.6);
  const behind = await target(page);
  await page.keyboard.press("e");
  await page.keyboard.type("gold");
  await page.keyboard.press("Enter");
  await page.waitForFunction(() => document.pointerLockElement);
  await face(page, Math.PI, -0.6);
  await click(page, "right");
  await expect.poll(() => daemon.block(above(behind))).toBe("gold_ore");
  await expect.poll(() => target(page)).toEqual(above(behind));
  await click(page, "left");
  await expect.poll(() => daemon.block(above(behind))).toBe("air");

  const held = () => page.evaluate(() => window.worldd!.client.world.player?.traits.held?.block);
  await click(page, "middle");
  await expect.poll(held).toBe("grass");
  await page.mouse.wheel(0, 100);
  await expect.poll(held).toMatch(/^torch/);

  await page.keyboard.press("1");
  await face(page, 0, -1.5);
  await click(page, "right");
  // Answers come in order, so the click has had its own by the end of this.
  await page.evaluate(() => window.worldd!.client.setBlock([2, 1, 2], "stone"));
  const notices = () => page.getByRole("log", { name: "Notices" }).innerText();
  expect([await daemon.block([0, 1, 0]), await notices()], "no block is tried at the feet").toEqual([
    "air",
    "",
  ]);
  await expect.poll(() => page.keyboard.press("f").then(notices)).toBe("This server does not let you fly.");

  await page.mouse.move(420, 200);
  await expect.poll(async () => (await pose(page)).yaw).toBeLessThan(-0.1);
});

test("the operator flies, and the menu's settings work and last", async () => {
  const page = await play(browser(), await serve(), { operator: true, params: { radius: 1 } });
  await page.keyboard.press("f");
  await holdUntil(page, "Space", ([, y]) => y > 4);
  expect((await restingPlace(page))[1]).toBeGreaterThan(4);
  await page.keyboard.press("f");
  await expect.poll(async () => (await feet(page))[1]).toBe(1);

  await page.keyboard.press("m");
  await page.getByLabel("View distance").fill("2");
  await page.getByLabel("Time of day").fill("0");
  await page.getByLabel("Debug figures").check();
  const shown = () =>
    page.evaluate(() => [window.worldd!.client.world.view?.radius, window.worldd!.client.environment.time]);
  await expect.poll(shown).toEqual([2, 0]);
  await page.reload();
  await settled(page);
  expect(await shown()).toEqual([2, 0]);
  await expect
    .poll(() => page.locator(".debug").innerText())
    .toMatch(/frame +[\d.]+ ms[^]*round trip +[\d.]+ ms by web[^]*pending +0 to come[^]*Chunks +[\d.]+ K?B/);
});

test("the other cameras stand back, pass through plants, and stay out of walls", async () => {
  const daemon = await serve();
  await daemon.fill([-2, 1, 2], [2, 5, 3], "reeds");
  const page = await play(browser(), daemon, {
    params: { radius: 1 },
    context: { viewport: { width: 320, height: 200 } },
  });
  const eye = async () => (await pose(page)).eye;
  await page.keyboard.press("v");
  await expect.poll(eye).toSatisfy(([, , z]) => z! > 4.5);
  await page.keyboard.press("v");
  await expect.poll(eye).toSatisfy(([, y]) => y! > 12);
  await page.mouse.move(200, 70);
  await frames(page);
  const pointed = await target(page);
  expect(pointed).toSatisfy(([x, y, z]) => x! > 0 && y === 0 && z! < 0);
  await page.keyboard.press("v");
  await expect.poll(eye).toSatisfy(([, y, z]) => y! < 5 && z! > 9);

  await daemon.fill([-3, 1, -3], [3, 5, 3], "stone");
  await daemon.fill([-2, 1, -2], [2, 4, 2], "air");
  await page.evaluate(() => window.worldd!.client.teleport([0.5, 1, 0.5]));
  await page.waitForFunction(() => window.worldd!.client.world.block([2, 4, 2]) === "air");
  for (const camera of ["first", "third", "top", "side"]) {
    await page.keyboard.press("v");
    for (const [yaw, pitch] of [
      [0, 0],
      [0.8, -1.4],
      [2.3, 1.2],
      [4, -0.5],
    ] as const) {
      await face(page, yaw, pitch);
      const [x, y, z] = await eye();
      expect(Math.min(x + 2, 3 - x, y - 1, 5 - y, z + 2, 3 - z), `${camera} at ${yaw}`).toBeGreaterThan(0.13);
    }
  }
  await holdUntil(page, "d", ([x, , z]) => x < 0 && z > 1);
});

test("a player uses a node, builds on a ship, and turns with it", async () => {
  const daemon = await serve({ example: "playground" });
  const page = await play(browser(), daemon, { context: { viewport: { width: 400, height: 300 } } });
  const gadget = () =>
    page.evaluate(() => window.worldd!.client.world.find("gadget")?.traits.gadget?.enabled);
  await expect.poll(gadget).toBe(true);
  await captureMouse(page);
  await face(page, 0.85, -0.26);
  await click(page, "right");
  await expect.poll(gadget).toBe(false);

  // The ship sails on, so a slow machine may miss its deck.
  const board = () =>
    page.evaluate(async () => {
      const { client } = window.worldd!;
      const ship = client.world.find("ship");
      if (!ship || client.body.carrier === ship.id) return ship !== undefined;
      const [x, y, z] = ship.transform.position;
      if (client.body.isOnGround) await client.teleport([x, y + 1.2, z]);
    });
  await expect.poll(board, { interval: 500 }).toBe(true);
  await face(page, 0, -1.5);
  await expect.poll(async () => (await pose(page)).yaw).toBeGreaterThan(0.2);
  const deck = await page.evaluate(() => window.worldd!.hands.target!);
  await click(page, "left");
  const block = () => page.evaluate(({ cell, grid }) => window.worldd!.client.world.block(cell, grid), deck);
  expect(deck.grid).not.toBe(0);
  await expect.poll(block).toBe("air");
});

test("the player walks on a server that trusts moves", async () => {
  const daemon = await serve({ config: "[players]\ntrusted_moves = true" });
  const page = await play(browser(), daemon, { params: { radius: 1 } });
  await holdUntil(page, "w", ([, , z]) => z < -2);
  await restingPlace(page);
  await page.reload();
  await settled(page);
  expect((await feet(page))[2]).toBeLessThan(-2);
});

test("on a phone, the stick walks while another finger looks, and the buttons build", async () => {
  const daemon = await serve();
  const context = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };
  const page = await play(browser(), daemon, { context, params: { radius: 1 } });
  const screen = await page.context().newCDPSession(page);
  const touch = (type: "touchStart" | "touchMove" | "touchEnd", ...points: [number, number][]) =>
    screen.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: points.map(([x, y], id) => ({ x, y, id })),
    });
  const stick = (await page.getByLabel("Walking stick").boundingBox())!;
  const thumb: [number, number] = [stick.x + stick.width / 2, stick.y + 5];

  await touch("touchStart", thumb);
  await expect.poll(async () => (await feet(page))[2]).toBeLessThan(-2);
  await touch("touchStart", thumb, [300, 150]);
  await touch("touchMove", thumb, [50, 250]);
  await expect.poll(async () => (await feet(page))[0]).toBeLessThan(-2);
  await touch("touchEnd");
  await restingPlace(page);
  await expect.poll(() => hueAt(page, 0.5, 0.45)).toBe("green");

  const cell = above(await target(page));
  await page.getByRole("button", { name: "oak planks" }).tap();
  await page.getByRole("button", { name: "Place" }).tap();
  await expect.poll(() => daemon.block(cell)).toBe("oak_planks");
  await expect.poll(() => target(page)).toEqual(cell);
  await page.getByRole("button", { name: "Break" }).tap();
  await expect.poll(() => daemon.block(cell)).toBe("air");

  const jump = (await page.getByRole("button", { name: "Jump" }).boundingBox())!;
  await touch("touchStart", [jump.x + 20, jump.y + 20]);
  await page.waitForFunction(() => window.worldd!.client.position[1] > 1.3);
  await touch("touchEnd");

  await page.getByRole("button", { name: "Blocks" }).tap();
  await page.getByRole("button", { name: "dirt" }).tap();
  await expect.poll(() => page.locator(".held").innerText()).toBe("dirt");
});
