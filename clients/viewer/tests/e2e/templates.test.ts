// The two templates on the kit, played in a browser.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { play } from "../support/index";
import { captureMouse, serve, useBrowser } from "./playing";

const browser = useBrowser();

const widget = (page: Page, id: string) => page.locator(`.kit-widget[data-id="${id}"]`);

/** Joins, and waits until the match is being played. A missing asset is a warning. */
async function enter(game: string): Promise<{ page: Page; troubles: () => string[] }> {
  const daemon = await serve({ game });
  const page = await play(browser(), daemon, { params: { radius: 1 } });
  const warnings: string[] = [];
  page.on("console", (line) => line.text().includes("assets/") && warnings.push(line.text()));
  await page.waitForFunction(
    () => window.worldd!.client.world.find("kit:match")?.traits["kit:match"]?.is_live,
  );
  await captureMouse(page);
  return {
    page,
    troubles: () => [...warnings, ...daemon.output.split("\n").filter((it) => it.includes("ERROR"))],
  };
}

test("in capture the flag, a key throws a grenade and the scoreboard has the bots", async () => {
  const { page, troubles } = await enter("capture-the-flag");
  expect(await widget(page, "kit:team:01").innerText()).toBe("Red 0");
  const cooldown = () =>
    page.evaluate(() => {
      const { world } = window.worldd!.client;
      return world.find(`kit:hud:${world.player!.id}:kit:ability:01`)?.traits["kit:widget"]?.max;
    });
  expect(await cooldown()).toBeLessThan(1);
  await page.keyboard.press("g");
  await expect.poll(cooldown).toBe(6);
  await page.keyboard.press("Tab");
  await expect
    .poll(async () => (await widget(page, "kit:scoreboard").innerText()).match(/\(bot\)/g)?.length)
    .toBe(7);
  expect(troubles()).toEqual([]);
});

test("in survival, an ability costs mana and a click takes the sword off", async () => {
  const { page, troubles } = await enter("survival");
  const mana = widget(page, "kit:stat:mana");
  expect(await mana.innerText()).toBe("100");
  await page.keyboard.press("e");
  await expect.poll(async () => Number(await mana.innerText())).toBeLessThan(100);
  await page.keyboard.press("i");
  await widget(page, "kit:worn").locator("button").first().click();
  await expect.poll(() => widget(page, "kit:bag").locator("img:visible").count()).toBe(2);
  expect(troubles()).toEqual([]);
});
