import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { exportKey, Identity } from "worldd-client";
import { play, settled, visit } from "../support/index";
import { bot, serve, useBrowser } from "./playing";

const browser = useBrowser();
const SMALL = { params: { radius: 1 }, context: { viewport: { width: 400, height: 300 } } };

const playerId = (page: Page) => page.evaluate(() => window.worldd!.client.playerId);
const nameOf = (page: Page) => page.evaluate(() => window.worldd?.client.world.player?.traits.player?.name);
const curtain = (page: Page) => page.locator(".curtain").innerText();

async function pick(page: Page, text: string): Promise<void> {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.getByRole("button", { name: "Import key" }).click(),
  ]);
  await chooser.setFiles({ name: "key.json", mimeType: "application/json", buffer: Buffer.from(text) });
}

async function rejoin(page: Page, act: () => Promise<unknown>): Promise<void> {
  await Promise.all([page.waitForEvent("load"), act()]);
  await settled(page);
}

test("a guest takes their key to another browser, whose own player is kept", async () => {
  const daemon = await serve();
  const home = await play(browser(), daemon, { ...SMALL, params: { radius: 1, name: "Ada" } });
  const ada = await playerId(home);
  await home.keyboard.press("m");
  const [download] = await Promise.all([
    home.waitForEvent("download"),
    home.getByRole("button", { name: "Export key" }).click(),
  ]);
  const file = readFileSync(await download.path(), "utf8");
  await home.close();

  const options = { ...SMALL, context: await browser().newContext(SMALL.context) };
  const away = await play(browser(), daemon, options);
  const stranger = await playerId(away);
  await away.keyboard.press("m");
  await pick(away, file.slice(0, 100));
  await away.getByText("This is not a player's key file, or it is cut short.").waitFor();
  await rejoin(away, () => pick(away, file));
  await expect.poll(async () => [await playerId(away), await nameOf(away)]).toEqual([ada, "Ada"]);
  expect(await playerId(await play(browser(), daemon, options))).toBe(stranger);
});

test("one whose name is taken is told, and one who is not on the allow list can show another key", async () => {
  const [daemon, identity] = [await serve(), Identity.generate()];
  await (await bot(daemon, { name: "Ada", identity })).close();
  const page = await play(browser(), daemon, { ...SMALL, params: { radius: 1, name: "Ada" } });
  await page.getByText(/That name is not free, so you are Ada#/).waitFor();

  await daemon.api("/v1/allow-list/Ada", {}, "PUT");
  await daemon.api("/v1/allow-list", { enforced: true }, "PUT");
  await page.reload();
  await expect.poll(() => curtain(page)).toMatch(/The server refused you[^]*allow list/);
  await rejoin(page, () => pick(page, exportKey({ identity, name: "Ada" })));
  await expect
    .poll(async () => [await playerId(page), await nameOf(page)])
    .toEqual([identity.playerId, "Ada"]);
  expect(await page.getByText("not free").count()).toBe(0);
});

test("a signed token in the fragment logs in, and leaves the address", async () => {
  const daemon = await serve({ config: "[guests]\nenabled = false" });
  const { token } = JSON.parse(daemon.command("token", "Ada", "--role", "moderator", "--json"));
  const page = await visit(browser(), `${daemon.url}/#token=${token.slice(0, -4)}`, SMALL);
  await expect.poll(() => curtain(page)).toMatch(/The server refused you[^]*token[^]*Join as a guest/);
  await rejoin(page, () => page.goto(`${page.url()}#token=${token}`));
  expect(page.url()).not.toContain("#");
  await rejoin(page, () => page.reload());
  expect(await daemon.api("/v1/players")).toMatchObject({
    players: [{ id: await playerId(page), name: "Ada", role: "moderator" }],
  });
});

test("a ban and a full server are told, and the page does not keep asking", async () => {
  const daemon = await serve({ config: "[players]\nmax = 1" });
  const context = await browser().newContext(SMALL.context);
  const page = await play(browser(), daemon, { ...SMALL, context });
  const id = await playerId(page);
  await page.clock.install();
  let attempts = 0;
  page.on("request", (request) => (attempts += Number(request.url().endsWith("/connect"))));
  const expectRest = async (text: RegExp) => {
    await expect.poll(() => curtain(page)).toMatch(text);
    const before = attempts;
    await page.clock.fastForward(60_000);
    await page.evaluate(() => fetch("healthz"));
    expect(attempts).toBe(before);
  };

  // Another takes the only seat while the page can't get back.
  await context.route("**/connect", (route) => route.abort());
  await daemon.stop();
  await daemon.resume();
  const rival = await bot(daemon);
  await context.unrouteAll();
  await expectRest(/Disconnected[^]*full[^]*Try again/);
  await page.reload();
  await expectRest(/The server refused you[^]*full/);

  await rival.close();
  await daemon.api("/v1/bans", { target: id, reason: "flooded the valley" });
  await page.reload();
  await expectRest(/The server refused you[^]*banned[^]*flooded the valley/);
});
