// Dense forms, offers and the horizon, against a real daemon.
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { connect, type Client } from "../../src/index.js";
import { CELLS } from "../../src/positions.js";
import { valueAt } from "../../src/wire/chunk.js";
import { hashOf, MemoryCache } from "../support/memory.js";
import { beside, join, operator, ownDaemon, record, sharedDaemon } from "../support/players.js";
import { hex } from "../support/vectors.js";

const daemon = sharedDaemon({ generator: "terrain" });
const SIGHT = { viewRadius: 4, light: true };

/** A digest of each chunk's blocks and light, whichever form they came in. */
function seen({ world }: Client): Record<string, string> {
  const digests = [...world.chunks()].map(({ position, ids, light = [] }) => {
    const cells = [ids, ...light].map((part) => new Uint32Array(CELLS).map((_, at) => valueAt(part, at)));
    return [position.join(), cells.map(({ buffer }) => hex(hashOf(new Uint8Array(buffer)))).join()];
  });
  return Object.fromEntries(digests);
}

const chunkBytes = (client: Client) => client.stats.bytesByMessage.Chunks!;

test("dense forms give the same blocks, light and definitions in fewer bytes", async () => {
  const builder = await operator(daemon());
  const lamp = builder.world.definitions.find(({ emission }) => Math.max(...emission) > 9)!;
  await builder.setBlock(beside(builder, 3, 1, 0), lamp.key);
  const [plain, dense] = [await join(daemon(), { ...SIGHT, dense: false }), await join(daemon(), SIGHT)];
  await expect.poll(() => isDeepStrictEqual(seen(dense), seen(plain))).toBe(true);
  expect(dense.world.definitions).toEqual(plain.world.definitions);
  expect(chunkBytes(dense)).toBeLessThan(chunkBytes(plain) * 0.8);
  expect([dense, plain].map(({ stats }) => "Compressed" in stats.bytesByMessage)).toEqual([true, false]);
});

test.each([SIGHT, { viewRadius: 4 }, { ...SIGHT, definitions: false }])(
  "a rejoin takes what is unchanged from the cache: %j",
  async (sight) => {
    const cache = new MemoryCache();
    const first = await join(daemon(), { ...sight, cache });
    await first.close();
    const second = await join(daemon(), { ...sight, cache });
    expect(seen(second)).toEqual(seen(first));
    expect(second.stats.cacheHits).toBeGreaterThan(20);
    expect(chunkBytes(second)).toBeLessThan(chunkBytes(first) / 2);

    // A chunk from the cache takes deltas, and one that has changed is not taken from it.
    const cell = beside(second, 1, -3, 1);
    const block = second.world.block(cell) === "glass" ? "stone" : "glass";
    await daemon().fill(cell, cell, block);
    await second.until(() => second.world.block(cell) === block);
    expect((await join(daemon(), { ...sight, cache })).world.block(cell)).toBe(block);
  },
);

test("a rejoin takes the block definitions from the cache", async () => {
  const cache = new MemoryCache();
  const [first, second] = [await join(daemon(), { cache }), await join(daemon(), { cache })];
  expect(second.world.definitions).toEqual(first.world.definitions);
  expect(second.stats.bytesByMessage.Compressed).toBeLessThan(first.stats.bytesByMessage.Compressed! / 10);
});

test("a cache that never answers does not stop the login", async () => {
  const cache = { get: () => new Promise<never>(() => {}), put() {} };
  expect((await join(daemon(), { cache })).stats.cacheHits).toBe(0);
});

test("a cache whose entries are damaged changes nothing that is seen, and is mended", async () => {
  const cache = new MemoryCache();
  const first = await join(daemon(), { ...SIGHT, cache });
  for (const entry of cache.entries.values()) entry[entry.length >> 1]! ^= 1;
  const second = await join(daemon(), { ...SIGHT, cache });
  expect(seen(second)).toEqual(seen(first));
  expect(second.stats.cacheMisses).toBeGreaterThan(20);
  expect((await join(daemon(), { ...SIGHT, cache })).stats.cacheMisses).toBe(0);
});

test("edits during slow lookups are not lost", async () => {
  const cache = new MemoryCache();
  const witness = await join(daemon(), { ...SIGHT, cache });
  const cell = beside(witness, -20, -9, 4);
  const slow = {
    async get(hashes: readonly string[]) {
      await daemon().fill(cell, cell, witness.world.block(cell) === "glass" ? "stone" : "glass");
      return cache.get(hashes);
    },
    put() {},
  };
  const client = await join(daemon(), { ...SIGHT, cache: slow });
  await expect.poll(() => client.world.block(cell)).toBe(await daemon().block(cell));
  await expect.poll(() => isDeepStrictEqual(seen(client), seen(witness))).toBe(true);
  expect(client.stats.cacheHits).toBeGreaterThan(20);
});

test("the horizon shows far land and a tower on it, comes back after a restart, and goes", async () => {
  const flat = await ownDaemon();
  const client = await join(flat, { horizon: 512 });
  const { world } = client;
  expect(client.rules.maxHorizon).toBeGreaterThanOrEqual(512);
  /** The block and the height at a place, in the finest patch that has it. */
  const spotAt = (x: number, z: number) => {
    for (let level = 0; level <= 6; level++) {
      const [across, along] = [x >> (2 + level), z >> (2 + level)];
      const [patch, spot] = [world.patch(level, across >> 5, along >> 5), 32 * (along & 31) + (across & 31)];
      if (patch) return [world.keys[patch.ids[spot]!], patch.heights[spot]];
    }
  };
  const ground = beside(client, 0, -1, 0);
  await expect.poll(() => spotAt(-300, 200)).toEqual([world.block(ground), ground[1]]);
  await flat.fill([-320, ground[1], 192], [-289, ground[1] + 40, 223], "stone");
  await expect.poll(() => spotAt(-300, 200)).toEqual(["stone", ground[1] + 40]);

  await flat.stop();
  await flat.resume();
  await client.until(() => client.stats.reconnects === 1);
  await expect.poll(() => spotAt(-300, 200)).toEqual(["stone", ground[1] + 40]);

  const [held, unloaded] = [[...world.patches()], record(client, "patchUnloaded")];
  client.setHorizon(0);
  await client.until(() => [...world.patches()].length === 0);
  expect(unloaded.length).toBeGreaterThanOrEqual(held.length);
});

test("a bad horizon or cache is refused", async () => {
  for (const options of [{ horizon: -1 }, { horizon: "9" }, { cache: Promise.resolve() }, { cache: null }])
    await expect(connect({ url: daemon().url, ...(options as object) })).rejects.toMatchObject({
      code: "invalid",
    });
  const client = await join(daemon());
  expect(() => client.setHorizon(NaN)).toThrow(/number of blocks/);
});
