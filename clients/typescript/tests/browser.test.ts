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
import { join as joinFromNode, ROOT, sharedDaemon } from "./support/players.js";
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

/** A page to which `/connect` gives some other `ways`. */
async function open(ways?: object): Promise<Page> {
  const page = await browser.newPage();
  if (ways) {
    await page.route("**/connect", async (route) =>
      route.fulfill({ json: { ...(await (await route.fetch()).json()), ...ways } }),
    );
  }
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

const TRANSPORTS = ["webtransport", "websocket"] as const;

test.each(TRANSPORTS)("%s walks, builds and survives a restart", async (transport) => {
  const page = await open();
  expect(await connect(page, { transport })).toBe(transport);
  const cell = await page.evaluate(async () => {
    const [x, y, z] = client.position;
    await client.walkTo([x + 3, y, z]);
    await client.until(() => client.isAtRest && client.roundTrip > 0);
    const cell = [Math.floor(x + 3), Math.round(y), Math.floor(z + 2)] as const;
    await client.setBlock(cell, "stone");
    return cell;
  });
  expect(await daemon().block(cell)).toBe("stone");

  await daemon().stop();
  await daemon().resume();
  const seen = await page.evaluate(async (cell) => {
    await client.until(() => client.stats.reconnects === 1 && client.hasView);
    return [client.world.block(cell), Math.abs(client.position[0] - cell[0]) < 2];
  }, cell);
  expect(seen).toEqual(["stone", true]);
});

test.each(TRANSPORTS)("%s tells why it was closed, and a page outlives many closes", async (transport) => {
  const [page, watcher] = [await open(), await joinFromNode(daemon())];
  const others = new Set(watcher.world.nodes.keys());
  const codes = await page.evaluate(async (transport) => {
    const options = { url: location.href, transport, viewRadius: 1, timeoutSeconds: 60 };
    const codes: string[] = [];
    const note = (error: Library.WorlddError) => codes.push(error.code);
    for (let round = 0; round < 8; round++) {
      const identity = worldd.Identity.generate();
      const first = await worldd.connect({ ...options, identity, reconnect: false });
      const second = await worldd.connect({ ...options, identity });
      await first.until(() => false).catch(note);
      await worldd.connect({ ...options, token: "wrong" }).catch(note);
      await second.close();
    }
    return codes;
  }, transport);
  expect(codes).toEqual(Array(8).fill(["replaced", "denied"]).flat());
  await watcher.until(() => [...watcher.world.nodes.keys()].every((id) => others.has(id)));
});

test("a browser that takes a closed session for a lost one still learns why", async () => {
  const page = await open();
  await page.evaluate(() => {
    window.WebTransport = class extends WebTransport {
      #closed = super.closed.then(() => Promise.reject(new Error("Connection lost.")));
      override get closed() {
        return this.#closed;
      }
    };
  });
  await expect(connect(page, { token: "wrong", transport: "webtransport" })).rejects.toThrow(/denied/);
  await expect(connect(page, { token: "wrong" })).rejects.toThrow(/token/);
});

test("WebTransport is the first choice", async () => {
  // With no WebSocket to open, a slow machine can't make it lose the race.
  const page = await open({ websocket: `ws${daemon().url.slice(4)}/nowhere` });
  expect(await connect(page)).toBe("webtransport");
});

test("a WebSocket is used where the daemon offers no WebTransport", async () => {
  const page = await open({ webtransport: null });
  await expect(connect(page, { transport: "webtransport" })).rejects.toThrow(/does not offer/);
  expect(await connect(page)).toBe("websocket");
});

test("a WebSocket takes over while WebTransport still waits for UDP that is dropped", async () => {
  const hole = createSocket("udp4").bind(0, "127.0.0.1");
  onTestFinished(() => void hole.close());
  await once(hole, "listening");
  const page = await open({ webtransport: `https://127.0.0.1:${hole.address().port}/play` });
  const knocked = once(hole, "message");
  expect(await connect(page)).toBe("websocket");
  await knocked;
});

test("a WebSocket takes over when the certificate is not the pinned one", async () => {
  const page = await open({ certificate_hashes: ["00".repeat(32)] });
  await expect(connect(page, { transport: "webtransport" })).rejects.toThrow(/WebTransport to .* has failed/);
  expect(await connect(page)).toBe("websocket");
});

test("the client passes `worldd conformance` over WebTransport", async () => {
  const { url, verdict } = await scriptedServer();
  const page = await open();
  const options = JSON.stringify({ url, transport: "webtransport", light: true, reconnect: false });
  await page.evaluate(`void worldd.connect(${options}).then(${answerProbes})`);
  expect(await verdict()).toEqual([]);
});
