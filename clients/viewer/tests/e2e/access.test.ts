import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { type Daemon, play, settled, visit } from "../support/index";
import { serve, useBrowser } from "./playing";

const browser = useBrowser();
const SMALL = { params: { radius: 1 }, context: { viewport: { width: 400, height: 300 } } };
const MARKUP = '<img src=x onerror="window.ran=1">';

const isOperator = (page: Page) => page.evaluate(() => window.worldd!.client.rules.isOperator);
const playerId = (page: Page) => page.evaluate(() => window.worldd!.client.playerId);
const nameOf = (page: Page) => page.evaluate(() => window.worldd?.client.world.player?.traits.player?.name);
const curtain = (page: Page) => page.locator(".curtain").innerText();

async function clickToReload(page: Page, button: string): Promise<void> {
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: button }).click()]);
  await settled(page);
}

test("a login link works once, and lasts for its tab until the operator logs out", async () => {
  const daemon = await serve();
  const link = await daemon.loginLink();
  const first = await visit(browser(), link, SMALL);
  await settled(first);
  expect(await isOperator(first)).toBe(true);
  expect(first.url()).not.toContain("login");
  await first.reload();
  await settled(first);
  expect(await isOperator(first)).toBe(true);
  await first.keyboard.press("m");
  await clickToReload(first, "Log out");
  expect(await isOperator(first)).toBe(false);
  await first.close();

  const second = await visit(browser(), link, SMALL);
  await settled(second);
  expect(await isOperator(second)).toBe(false);
  expect(await second.getByRole("log", { name: "Notices" }).innerText()).toContain(
    "has been used or has expired",
  );
});

test("a player stays the same through a new name, and a second tab is another player", async () => {
  const daemon = await serve();
  const options = { ...SMALL, context: await browser().newContext(SMALL.context) };
  const page = await play(browser(), daemon, options);
  const id = await playerId(page);
  await page.keyboard.press("m");
  await page.getByLabel("Name").fill("Ada");
  await clickToReload(page, "Rename");
  await expect.poll(() => nameOf(page)).toBe("Ada");
  expect(await playerId(page)).toBe(id);

  const other = await play(browser(), daemon, options);
  expect(await playerId(other)).not.toBe(id);
  expect(await page.evaluate(() => window.worldd!.client.status.state)).toBe("connected");
  await other.close();

  const copy = { ...SMALL.context, storageState: await options.context.storageState() };
  expect(await playerId(await play(browser(), daemon, { ...SMALL, context: copy }))).toBe(id);
  await expect.poll(() => curtain(page)).toMatch(/Disconnected\s+You have joined from another window/);
});

test("markup in a name, or in the server's reason, shows as text", async () => {
  const expectNoImage = async (page: Page) => expect(await page.locator("img[src=x]").count()).toBe(0);
  const daemon = await serve();
  const named = await play(browser(), daemon, { ...SMALL, params: { radius: 1, name: MARKUP } });
  await named.evaluate(() => window.worldd!.client.teleport([0.5, 1, -3]));
  await named.keyboard.press("m");
  expect(await named.getByLabel("Name").inputValue()).toBe(MARKUP);
  await expectNoImage(named);

  const context = { viewport: { width: 800, height: 450 } };
  const operator = await play(browser(), daemon, { operator: true, params: { radius: 1 }, context });
  const tags = () =>
    operator.evaluate(() =>
      window.worldd!.stage.scene.getObjectsByProperty("name", "name tag").map((tag) => tag.userData.text),
    );
  await expect.poll(tags).toContain(MARKUP);
  await operator.keyboard.press("b");
  await operator.getByText("Nodes", { exact: true }).click();
  await expect.poll(() => operator.locator("#overlay").textContent()).toContain(MARKUP);
  await expectNoImage(operator);

  const refusing = await browser().newContext(SMALL.context);
  const json = { error: { code: "forbidden", message: MARKUP } };
  await refusing.route("**/connect", (route) => route.fulfill({ status: 403, json }));
  const refused = await visit(browser(), daemon.url, { context: refusing });
  await expect.poll(() => curtain(refused)).toContain(MARKUP);
  await expectNoImage(refused);
});

test("a page says why it is refused, and keeps trying while the server can't be reached", async () => {
  const daemon = await serve({ config: "[guests]\nenabled = false" });
  const context = await browser().newContext(SMALL.context);
  await context.route("**/connect", (route) => route.abort("connectionrefused"));
  const page = await visit(browser(), daemon.url, { context });
  await expect.poll(() => curtain(page)).toContain("The server can't be reached");
  await context.unrouteAll();
  await expect.poll(() => curtain(page)).toMatch(/The server refused you[^]*no guests[^]*worldd link/);

  // Pasted into the same tab, a link changes only the fragment.
  await page.goto(page.url() + new URL(await daemon.loginLink()).hash);
  await settled(page);
  expect(await isOperator(page)).toBe(true);
});

test("a browser without WebGL is told so", async () => {
  const before = () => void (HTMLCanvasElement.prototype.getContext = () => null);
  const page = await visit(browser(), (await serve()).url, { before });
  await expect.poll(() => curtain(page)).toMatch(/The viewer can't start[^]*WebGL 2/);
  await page.close();
});

test("a page of another origin can't join or use the API, unless the operator lists it", async () => {
  const site = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end("<p>Elsewhere"),
  );
  onTestFinished(() => void site.close().closeAllConnections());
  await once(site.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
  const page = await visit(browser(), origin);

  const all = (works: boolean) => ({
    connect: works,
    edit: works,
    login: works,
    websocket: works,
    webtransport: works,
  });
  expect(await tryFrom(page, await serve())).toEqual(all(false));
  expect(await tryFrom(page, await serve({ config: `[web]\norigins = ["${origin}"]` }))).toEqual(all(true));
});

/** What works from a page that is told all that it could not read for itself, even the token. */
async function tryFrom(page: Page, daemon: Daemon): Promise<Record<string, boolean>> {
  type Ways = { websocket: string; webtransport: string; certificate_hashes: string[] };
  const ways = await daemon.api<Ways>("/connect");
  const code = new URL(await daemon.loginLink()).hash.replace("#login=", "");
  const hashes = ways.certificate_hashes.map((hash) => [...Buffer.from(hash, "hex")]);
  const found = await page.evaluate(
    async ({ url, token, ways, code, hashes }) => {
      const works = (attempt: Promise<unknown>) =>
        attempt.then(
          () => true,
          () => false,
        );
      const body = JSON.stringify({
        ops: [{ op: "fill", min: [3, 3, 3], max: [3, 3, 3], pattern: "bricks" }],
      });
      await works(
        fetch(`${url}/v1/worlds/main/edits`, {
          method: "POST",
          headers: { authorization: `Bearer ${token}` },
          body,
        }),
      );
      // The browser sends this one without asking the server first.
      await works(fetch(`${url}/login`, { method: "POST", mode: "no-cors", body: JSON.stringify({ code }) }));
      const serverCertificateHashes = hashes.map((hash) => ({
        algorithm: "sha-256",
        value: new Uint8Array(hash),
      }));
      const session = new WebTransport(ways.webtransport, { serverCertificateHashes });
      void works(session.closed);
      return {
        webtransport: await works(session.ready),
        websocket: await works(
          new Promise((onopen, onerror) => Object.assign(new WebSocket(ways.websocket), { onopen, onerror })),
        ),
        connect: await works(
          fetch(`${url}/connect`)
            .then((response) => response.json())
            .then((ways) => ways.websocket.length),
        ),
      };
    },
    { url: daemon.url, token: daemon.token, ways, code, hashes },
  );
  const isCodeSpent = await daemon.api("/login", { code }).then(
    () => false,
    () => true,
  );
  return { ...found, edit: (await daemon.block([3, 3, 3])) === "bricks", login: isCodeSpent };
}
