// The cache in the IndexedDB of real Chromium.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, BrowserContext, Page } from "playwright-core";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { launch } from "../../viewer/tests/support/browser.js";
import * as Library from "../src/index.js";
import { bundle } from "./support/bundle.js";
import { ROOT, sharedDaemon } from "./support/players.js";

// The page's globals.
declare const worldd: typeof Library;
declare const cache: Library.ChunkCache;

/** With what it is taken to cost beside its bytes. */
const ENTRY_BYTES = 1000 + 128;

const site = mkdtempSync(join(tmpdir(), "worldd-site-"));
let browser: Browser;
let context: BrowserContext;
let errors: Error[];

beforeAll(async () => {
  writeFileSync(join(site, "index.html"), '<!doctype html><script type="module" src="page.js"></script>');
  writeFileSync(join(site, "page.js"), 'import * as worldd from "./client.js"; window.worldd = worldd;');
  await bundle(join(ROOT, "clients/typescript/src/index.ts"), site);
  browser = await launch();
});
const daemon = sharedDaemon({ viewerDir: site, generator: "terrain" });
afterAll(async () => {
  await browser?.close();
  rmSync(site, { recursive: true });
});
beforeEach(async () => {
  [context, errors] = [await browser.newContext(), []];
  return async () => {
    await context.close();
    expect(errors).toEqual([]);
  };
});

/** Another tab of the test's one profile, with a cache. */
async function tab(options: Library.CacheOptions = {}, before?: () => void): Promise<Page> {
  const page = await context.newPage();
  page.on("pageerror", (error) => errors.push(error));
  if (before) await page.addInitScript(before);
  await page.goto(daemon().url);
  await page.evaluate(
    async (options) => void Object.assign(window, { cache: await worldd.openCache(options) }),
    options,
  );
  return page;
}

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);

function put(page: Page, numbers: number[]): Promise<void> {
  return page.evaluate(async (numbers) => {
    for (const number of numbers) {
      // Noise, since the browser compresses what it stores.
      const bytes = crypto.getRandomValues(new Uint8Array(1000));
      void cache.put(`e${number}`, bytes.fill(number, 0, 1));
    }
    await cache.flush!();
  }, numbers);
}

/** Those that the cache has, which is a use of them. */
function held(page: Page, numbers: number[]): Promise<number[]> {
  return page.evaluate(async (numbers) => {
    const found = await cache.get(numbers.map((number) => `e${number}`));
    await cache.flush!();
    return numbers.filter((number, index) => found[index]?.[0] === number % 256);
  }, numbers);
}

test("the entries that were used longest ago go, also across page loads", async () => {
  const options = { maxBytes: 10 * ENTRY_BYTES };
  await put(await tab(options), range(0, 10));
  expect(await held(await tab(options), [0, 1, 99])).toEqual([0, 1]);
  // Putting an entry again is a use, and takes no more room.
  await put(await tab(options), [2, 10, 11, 12]);
  expect(await held(await tab(options), range(0, 13))).toEqual([0, 1, 2, ...range(6, 13)]);
  expect(await held(await tab({ name: "other" }), range(0, 13))).toEqual([]);
});

test("two tabs that write at once keep to one bound", async () => {
  const tabs = [await tab({ maxBytes: 500 * ENTRY_BYTES }), await tab({ maxBytes: 500 * ENTRY_BYTES })];
  await Promise.all(
    tabs.map(async (page, index) => {
      for (let from = 300 * index; from < 1500; from += 200) await put(page, range(from, from + 300));
    }),
  );
  expect(await held(tabs[0]!, range(0, 2000))).toHaveLength(500);
});

test("an entry is found before it is written, and is written unasked", async () => {
  const [one, other] = [await tab(), await tab()];
  const found = await one.evaluate(async () => {
    void cache.put("e7", Uint8Array.of(1, 7, 1).subarray(1, 2));
    return [...(await cache.get(["e7"]))[0]!];
  });
  expect(found).toEqual([7]);
  await expect.poll(() => held(other, [7])).toEqual([7]);
});

test("a cache that meets the browser's quota makes room", async () => {
  const page = await tab();
  const session = await context.newCDPSession(page);
  const allow = (quotaSize: number) =>
    session.send("Storage.overrideQuotaForOrigin", { origin: daemon().url, quotaSize });
  await allow(1e6);
  let end = 0;
  for (let isKept = true; isKept; end += 100) {
    expect(end).toBeLessThan(3000);
    await put(page, range(end, end + 100));
    isKept = (await held(page, [end])).length > 0;
  }
  expect([end > 200, await held(page, range(0, end))]).toEqual([true, []]);
  await allow(1e9);
  await expect.poll(() => put(page, [5000]).then(() => held(page, [5000]))).toEqual([5000]);
});

test("without IndexedDB, or once the database is deleted, there are only misses", async () => {
  const denied = await tab({}, () => {
    indexedDB.open = () => {
      throw new DOMException("not in this mode", "SecurityError");
    };
  });
  const page = await tab();
  await put(page, [1]);
  await denied.evaluate(
    () => new Promise((done) => (indexedDB.deleteDatabase("worldd").onsuccess = () => done(0))),
  );
  for (const each of [denied, page]) {
    await put(each, [2]);
    expect(await held(each, [1, 2])).toEqual([]);
  }
});

test("in Node.js it keeps nothing, and bad options are refused", async () => {
  const none = await Library.openCache();
  await none.put("e1", Uint8Array.of(1));
  expect(await none.get(["e1"])).toEqual([undefined]);
  for (const options of [{ maxBytes: -1 }, { maxBytes: NaN }, { name: 5 as never }])
    await expect(Library.openCache(options)).rejects.toMatchObject({ code: "invalid" });
});

test.each(["webtransport", "websocket"] as const)(
  "a rejoin over %s fetches no chunk or tile twice",
  async (transport) => {
    const visit = async () =>
      (await tab()).evaluate(async (transport) => {
        const options = { url: location.href, viewRadius: 4, light: true, timeoutSeconds: 60 };
        const client = await worldd.connect({ ...options, transport, cache });
        await client.until(() => client.hasView);
        const { world } = client;
        const tiles = await client.tiles(
          new Set(world.definitions.flatMap(({ quads }) => quads.map(({ tile }) => tile))),
        );
        const sum = (cells: number | ArrayLike<number>) =>
          typeof cells === "number" ? cells : Array.from(cells).reduce((sum, cell) => (sum * 31 + cell) | 0);
        const chunks = [...world.chunks()]
          .map((it) => [it.position, sum(it.ids), it.light!.map(sum)].join())
          .sort();
        await client.close();
        return { chunks, tiles: tiles.size, ...client.stats };
      }, transport);
    const [first, second] = [await visit(), await visit()];
    expect([first.cacheHits, second.cacheMisses, second.bytesByMessage.Tiles]).toEqual([0, 0, undefined]);
    expect([second.chunks, second.tiles]).toEqual([first.chunks, first.tiles]);
    expect(second.cacheHits).toBeGreaterThan(first.tiles + 20);
    expect(second.bytesByMessage.Compressed).toBeLessThan(first.bytesByMessage.Compressed! / 10);
    expect(second.bytesByMessage.Chunks).toBeLessThan(first.bytesByMessage.Chunks! / 2);
  },
);
