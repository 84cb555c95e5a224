// What goes wrong around a player: lost focus, a browser that forbids things, and faults of the page itself.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { frames, pageErrors, play } from "../support/index";
import { above, captureMouse, click, face, feet, restingPlace, serve, target, useBrowser } from "./playing";

const browser = useBrowser();
const SMALL = { params: { radius: 1 }, context: { viewport: { width: 400, height: 300 } } };
const held = (page: Page) => page.evaluate(() => window.worldd!.client.world.player?.traits.held?.block);
const notices = (page: Page) => page.getByRole("log", { name: "Notices" }).innerText();

test("keys neither stick when the window is left, nor reach the game from a text field", async () => {
  const page = await play(browser(), await serve(), SMALL);
  const pushed = () => page.evaluate(() => window.worldd!.controls.command("first").forward);
  await page.keyboard.down("w");
  expect(await pushed()).toBe(1);
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  expect(await pushed()).toBe(0);
  await page.keyboard.up("w");
  const place = await restingPlace(page);

  // The second is a repeat.
  await page.keyboard.down("e");
  await page.keyboard.down("e");
  await page.keyboard.up("e");
  await page.keyboard.type("w v2");
  expect(await page.getByRole("searchbox").inputValue()).toBe("w v2");
  await page.keyboard.press("Escape");
  await frames(page);
  expect(await feet(page)).toEqual(place);
  expect([await page.locator(".held").innerText(), await notices(page)]).toEqual(["bricks", ""]);

  await page.keyboard.press("F1");
  await expect.poll(() => notices(page)).toContain("F1 brings");
});

test("a browser that forbids storage and capturing the mouse still plays", async () => {
  const before = () => {
    const forbid = () => {
      throw new DOMException("forbidden", "SecurityError");
    };
    for (const shelf of ["localStorage", "sessionStorage"])
      Object.defineProperty(window, shelf, { get: forbid });
    HTMLElement.prototype.requestPointerLock = async () => {
      document.dispatchEvent(new Event("pointerlockerror"));
      forbid();
    };
  };
  const daemon = await serve();
  const page = await play(browser(), daemon, { ...SMALL, operator: true, before });
  expect(await page.evaluate(() => window.worldd!.client.rules.isOperator)).toBe(true);
  await face(page, 0, -0.6);
  const ground = await target(page);
  await page.mouse.click(200, 150);
  await click(page, "right");
  await expect.poll(() => daemon.block(above(ground))).toBe("bricks");
  await expect.poll(() => target(page)).toEqual(above(ground));
  await click(page, "left");
  await expect.poll(() => daemon.block(above(ground))).toBe("air");
});

test("junk in storage gives the defaults, and a fault in a frame is told once", async () => {
  const before = () => {
    for (const name of ["hotbar", "settings", "profile.0"]) localStorage.setItem(`worldd.${name}`, '"junk"');
    for (const name of ["profile", "token"]) sessionStorage.setItem(`worldd.${name}`, "{");
  };
  const page = await play(browser(), await serve(), { ...SMALL, before });
  await expect.poll(() => held(page)).toBe("bricks");

  await captureMouse(page);
  await page.evaluate(() => {
    window.worldd!.stage.draw = () => {
      throw new Error("a worker is gone");
    };
  });
  await frames(page, 3);
  expect((await notices(page)).match(/The viewer failed.*/g)).toEqual([
    "The viewer failed, so reload the page. A worker is gone.",
  ]);
  expect(pageErrors(page).join()).toContain("a worker is gone");
  await page.close();
});

test("a slot takes its own state of a block once the table has that", async () => {
  const daemon = await serve();
  await daemon.fill([3, 1, 3], [3, 1, 3], "mod:vase[size=1]");
  const before = () => localStorage.setItem("worldd.hotbar", '["mod:vase[size=2]"]');
  const page = await play(browser(), daemon, { ...SMALL, before });
  await expect.poll(() => held(page)).toBe("mod:vase[size=1]");
  await daemon.fill([3, 1, 3], [3, 1, 3], "mod:vase[size=2]");
  await expect.poll(() => held(page)).toBe("mod:vase[size=2]");
});

test("in the editor on a phone, a drag only looks, and a tap ends the typing and uses the tool", async () => {
  const daemon = await serve();
  const context = { viewport: { width: 640, height: 360 }, hasTouch: true, isMobile: true };
  const page = await play(browser(), daemon, { context, operator: true, params: { radius: 1 } });
  await page.getByRole("button", { name: "Editor" }).tap();
  await page.getByRole("tab", { name: "Brush" }).tap();
  const pattern = page.getByLabel("Pattern", { exact: true });
  await pattern.fill("sand");

  const screen = await page.context().newCDPSession(page);
  for (const [type, ...touchPoints] of [
    ["touchStart", { x: 400, y: 80 }],
    ["touchMove", { x: 400, y: 170 }],
    ["touchEnd"],
  ] as const) {
    await screen.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
  await page.waitForFunction(() => window.worldd!.pose.pitch < -0.3);
  await pattern.fill("gold_ore");
  await page.touchscreen.tap(400, 150);
  await expect.poll(() => page.locator(".ed-status").innerText()).toMatch(/^Sphere: \d+ blocks changed/);
  expect(await pattern.evaluate((field) => field === document.activeElement)).toBe(false);
  await frames(page);
  const cell = await target(page);
  expect(await daemon.block(cell)).toBe("gold_ore");

  await page.getByRole("button", { name: "Undo" }).tap();
  await expect.poll(() => daemon.block(cell)).toMatch(/^(air|grass)$/);
});
