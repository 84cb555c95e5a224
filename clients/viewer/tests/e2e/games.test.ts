// What a game adds to the page: chat, rooms, the time of day, a module, and hot reload.

import type { Page } from "playwright-core";
import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { colorAt, picture, play, settled } from "../support/index";
import { face, feet, holdUntil, hueAt, restingPlace, serve, target, useBrowser } from "./playing";

const browser = useBrowser();
const small = (name: string) => ({
  params: { name, radius: 1 },
  context: { viewport: { width: 480, height: 360 } },
});
const chat = (page: Page) => page.getByRole("log", { name: "Chat" });
const lines = (page: Page) => chat(page).locator("p").allTextContents();
const field = (page: Page) => page.getByRole("textbox", { name: "Message" });

async function say(page: Page, text: string): Promise<void> {
  await page.keyboard.press("t");
  await field(page).fill(text);
  await page.keyboard.press("Enter");
}

/** Returns a way to ask whether the page has been connected ever since. */
async function watchConnection(page: Page): Promise<() => Promise<boolean>> {
  const changes = await page.evaluateHandle(() => {
    const states: string[] = [];
    window.worldd!.client.on("status", ({ state }) => states.push(state));
    return states;
  });
  return () => changes.evaluate((states) => states.length === 0);
}

test("chat reaches the others as text, and Tab completes a command and its argument", async () => {
  const daemon = await serve({ game: "starter" });
  const ann = await play(browser(), daemon, small("Ann"));
  const bob = await play(browser(), daemon, small("Bob"));
  await expect.poll(() => lines(ann)).toContain("Bob has joined");
  expect(await chat(ann).locator("span[style*=color]").allTextContents()).toEqual(["Ann", "Bob"]);

  const markup = "<red>hi</red> <img src=x>";
  await say(ann, markup);
  await expect.poll(() => lines(bob)).toContain(`Ann: ${markup}`);
  expect(await chat(bob).locator("p:last-child :is(img, [style])").count()).toBe(0);

  await ann.keyboard.type("/ms");
  await ann.keyboard.press("Tab");
  await expect.poll(() => field(ann).inputValue()).toBe("/msg ");
  await expect.poll(() => ann.locator(".usage").textContent()).toMatch(/^\/msg .*player/i);
  await ann.keyboard.type("B");
  await ann.keyboard.press("Tab");
  await expect.poll(() => field(ann).inputValue()).toBe("/msg Bob ");
  await ann.keyboard.type("psst\n");
  await expect.poll(() => lines(bob)).toContain("[from] Ann: psst");
  await expect.poll(() => lines(ann)).toContain("[to] Bob: psst");

  await say(bob, "/nonsense");
  await expect.poll(() => chat(bob).locator("[data-kind=error]").textContent()).toContain("nonsense");
});

test("a player goes to an arena and back on one connection, and the game's module follows", async () => {
  const page = await play(browser(), await serve({ game: "spleef" }), small("Ann"));
  const hasStayed = await watchConnection(page);
  const shown = () => page.locator(".room, .banner").allTextContents();
  const floor = () => page.evaluate(() => window.worldd!.client.world.block([5, 64, 5]));
  const lobby = [expect.stringContaining("green pad"), "main"];
  await expect.poll(shown).toEqual(lobby);
  await page.getByRole("toolbar", { name: "Hotbar" }).waitFor({ state: "hidden" });
  await page.waitForFunction(() =>
    [undefined, "air"].includes(window.worldd!.client.world.player?.traits.held?.block as string),
  );

  await page.keyboard.down("w");
  await page.waitForFunction(() => window.worldd!.client.room !== "main");
  await page.keyboard.up("w");
  await expect.poll(shown).toEqual([expect.stringContaining("Waiting"), expect.stringMatching(/^arena/)]);
  await expect.poll(floor).toBe("snow");
  // The arena's fog is orange, and the lobby's sky blue.
  await expect.poll(() => hueAt(page, 0.55, 0.47)).toBe("red");

  await say(page, "/leave");
  await expect.poll(shown).toEqual(lobby);
  await expect.poll(floor).toBe("oak_planks");
  await expect.poll(() => hueAt(page, 0.55, 0.47)).toBe("blue");
  expect(await hasStayed()).toBe(true);
});

test("the operator's /time and the menu change the sky, and let time pass", async () => {
  const page = await play(browser(), await serve(), { ...small("Ann"), operator: true });
  const skyBlue = async () => colorAt(await picture(page), 0.8, 0.3)[2];
  expect(await skyBlue()).toBeGreaterThan(180);
  await say(page, "/time midnight");
  await expect.poll(skyBlue).toBeLessThan(100);

  await page.keyboard.press("m");
  await page.getByRole("slider", { name: "Time of day" }).fill("11.5");
  await page.keyboard.press("Escape");
  await expect.poll(() => lines(page)).toContain("it is 11:30");
  await expect.poll(skyBlue).toBeGreaterThan(180);

  await page.keyboard.press("m");
  await page.getByRole("checkbox", { name: "Time passes" }).check();
  await expect.poll(() => page.evaluate(() => window.worldd!.client.environment.time)).toBeGreaterThan(11.51);
});

test("under dev, a broken script shows its fault over the old code, until a good one is saved", async () => {
  const daemon = await serve({ game: "starter", dev: true });
  const page = await play(browser(), daemon, small("Ann"));
  const fault = page.getByRole("alert", { name: "Error in the game's scripts" });

  daemon.save("scripts/main.luau", "local a = 1\nlocal b = = 2\n");
  await expect.poll(() => fault.innerText()).toContain("scripts/main.luau:2");
  await say(page, "/score");
  await expect.poll(() => lines(page)).toContain("You have placed 0 blocks");

  daemon.save(
    "scripts/main.luau",
    'chat.command("ping", {}, function(player) chat.tell(player, "pong") end)',
  );
  await fault.waitFor({ state: "hidden" });
  await say(page, "/ping");
  await expect.poll(() => lines(page)).toContain("pong");
});

test("under dev, a saved block and a saved tile are drawn, and the player stays as they were", async () => {
  const daemon = await serve({ game: "starter", dev: true });
  const page = await play(browser(), daemon, { ...small("Ann"), params: { radius: 1, hud: 0 } });
  const hasStayed = await watchConnection(page);
  await holdUntil(page, "w", ([, , z]) => z < -1);
  const place = await restingPlace(page);
  await face(page, 1, -0.9);
  const [x, y, z] = await target(page);

  daemon.save("tiles/paint.png", flatTile([220, 20, 20]));
  daemon.save("blocks.toml", '[blocks.paint]\ntile = "tiles/paint.png"\n');
  await page.waitForFunction(() => window.worldd!.client.world.keys.includes("paint"));
  await daemon.fill([x - 1, y, z - 1], [x + 1, y, z + 1], "paint");
  await expect.poll(() => hueAt(page, 0.5, 0.5)).toBe("red");

  daemon.save("tiles/paint.png", flatTile([20, 20, 220]));
  await expect.poll(() => hueAt(page, 0.5, 0.5)).toBe("blue");
  await settled(page);
  expect([await feet(page), await target(page), await hasStayed()]).toEqual([place, [x, y, z], true]);
});

test("under dev, a saved module takes the old one's place, and its error is shown with its line", async () => {
  const daemon = await serve({ game: "parkour", dev: true });
  const page = await play(browser(), daemon, small("Ann"));
  const fault = page.getByRole("alert", { name: "Error in the game's viewer module" });
  await page.getByText("checkpoint 0").waitFor();

  daemon.save("assets/board.js", 'export default function () {\n  throw new Error("no board");\n}\n');
  await expect.poll(() => fault.innerText()).toMatch(/assets\/board\.js:2\s+Error: no board/);
  expect(await page.getByText("checkpoint 0").count()).toBe(0);
  await page.getByRole("toolbar", { name: "Hotbar" }).waitFor();

  daemon.save("assets/color.txt", "red");
  daemon.save(
    "assets/board.js",
    `export default async function ({ three, asset, attach }) {
      const color = await (await fetch(asset("assets/color.txt"))).text();
      attach(new three.Mesh(new three.BoxGeometry(), new three.MeshLambertMaterial({ color })), [0.5, 66.6, -2]);
    }`,
  );
  await fault.waitFor({ state: "hidden" });
  await expect.poll(() => hueAt(page, 0.55, 0.45)).toBe("red");
});

function flatTile(color: number[]): Buffer {
  const tile = new PNG({ width: 16, height: 16 });
  tile.data.fill(Buffer.from([...color, 255]));
  return PNG.sync.write(tile);
}
