// WebTransport, which Node.js lacks, in real Chromium.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launch } from "../../viewer/tests/support/browser.js";
import type * as Library from "../src/index.js";
import { bundle } from "./support/bundle.js";
import { ROOT, sharedDaemon } from "./support/players.js";
import { answerProbes, scriptedServer } from "./support/probe.js";

// The page's globals.
declare const worldd: typeof Library;
declare const client: Library.Client;

const site = mkdtempSync(join(tmpdir(), "worldd-site-"));
let browser: Browser;

beforeAll(async () => {
  writeFileSync(join(site, "index.html"), '<!doctype html><script type="module" src="page.js"></script>');
  writeFileSync(join(site, "page.js"), 'import * as worldd from "./client.js"; window.worldd = worldd;');
  await bundle(join(ROOT, "clients/typescript/src/index.ts"), site);
  browser = await launch();
});
const daemon = sharedDaemon({ viewerDir: site });
afterAll(async () => {
  await browser?.close();
  rmSync(site, { recursive: true });
});

async function open(): Promise<Page> {
  const page = await browser.newPage();
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(daemon().url);
  return page;
}

/** Returns the transport. */
function connect(page: Page, options: Partial<Library.ConnectOptions> = {}): Promise<string> {
  return page.evaluate(async (options) => {
    const identity = worldd.Identity.fromSecret("07".repeat(32));
    const usual = { url: location.href, identity, viewRadius: 2, timeoutSeconds: 60 };
    Object.assign(window, {
      client: await worldd.connect({ ...usual, ...options } as Library.ConnectOptions),
    });
    await client.until(() => client.hasView);
    return client.transport;
  }, options as object);
}

test.each(["webtransport", "websocket"] as const)(
  "%s walks, builds and survives a restart",
  async (transport) => {
    const page = await open();
    expect(await connect(page, { transport })).toBe(transport);
    const cell = await page.evaluate(async () => {
      const [x, y, z] = client.position;
      await client.walkTo([x + 3, y, z]);
      await client.until(() => client.isAtRest && client.roundTrip > 0);
      const cell = [Math.floor(x + 3), Math.round(y), Math.floor(z + 2)] as const;
      await client.setBlock(cell, "stone");
      const off = client.on("status", ({ error }) => off() ?? Object.assign(window, { why: error?.code }));
      return cell;
    });
    expect(await daemon().block(cell)).toBe("stone");

    await daemon().stop();
    await daemon().resume();
    const seen = await page.evaluate(async (cell) => {
      await client.until(() => client.stats.reconnects === 1 && client.hasView);
      return [
        client.world.block(cell),
        Math.abs(client.position[0] - cell[0]) < 2,
        Reflect.get(window, "why"),
      ];
    }, cell);
    expect(seen).toEqual(["stone", true, "stopping"]);

    await connect(await open(), { transport });
    expect(await page.evaluate(() => client.until(() => false).catch((error) => error.code))).toBe(
      "replaced",
    );
    await expect(connect(page, { transport, token: "wrong" })).rejects.toThrow(/token/);
  },
);

test("WebTransport is the first choice", async () => {
  const page = await open();
  // With no WebSocket to open, a slow machine can't make it lose the race.
  await page.route("**/connect", async (route) => {
    const ways = await (await route.fetch()).json();
    await route.fulfill({ json: { ...ways, websocket: `${ways.websocket}-nowhere` } });
  });
  expect(await connect(page)).toBe("webtransport");
  await page.evaluate(() => client.close());
});

test("a WebSocket takes over while WebTransport still waits for UDP that is dropped", async () => {
  const hole = createSocket("udp4").bind(0, "127.0.0.1");
  onTestFinished(() => void hole.close());
  await once(hole, "listening");
  const [page, knocked] = [await open(), once(hole, "message")];
  await page.route("**/connect", async (route) => {
    const ways = await (await route.fetch()).json();
    await route.fulfill({ json: { ...ways, webtransport: `https://127.0.0.1:${hole.address().port}/play` } });
  });
  expect(await connect(page)).toBe("websocket");
  await knocked;
});

test("a WebSocket takes over when the certificate is not the pinned one", async () => {
  const page = await open();
  await page.route("**/connect", async (route) => {
    const ways = await (await route.fetch()).json();
    await route.fulfill({ json: { ...ways, certificate_hashes: ["00".repeat(32)] } });
  });
  await expect(connect(page, { transport: "webtransport" })).rejects.toThrow(/WebTransport to .* has failed/);
  expect(await connect(page)).toBe("websocket");
});

test("the client passes `worldd conformance` over WebTransport", async () => {
  const { url, verdict } = await scriptedServer();
  const page = await open();
  const options = JSON.stringify({ url, transport: "webtransport", light: true, reconnect: false });
  await page.evaluate(`worldd.connect(${options}).then(${answerProbes})`);
  expect(await verdict()).toEqual([]);
});
