// Block tables that are kept between connections, with the test for the server.
import { expect, test } from "vitest";
import { WorlddError } from "../src/index.js";
import { CHUNKS } from "../src/wire/frames.js";
import { hashOf, MemoryCache } from "./support/memory.js";
import { literals } from "./support/packing.js";
import { serverFrame, Stage } from "./support/stage.js";
import { hex } from "./support/vectors.js";

/** A frame that adds keys to the table. */
function table(number: number, count = 200) {
  const keys = Array.from({ length: count }, (_, index) => `block_${number}_${index}`);
  const inner = serverFrame("Blocks", { first: 1, keys });
  const [size, data] = [inner.length, literals(inner)];
  const hash = hashOf(data);
  return { keys, hash: hex(hash), whole: { size, data }, named: { size, data: new Uint8Array(), hash } };
}

async function logIn(cache?: MemoryCache) {
  const stage = new Stage({ cache });
  await stage.session.tables?.load();
  stage.connect();
  let epoch = 0;
  /** In a new epoch. Returns the keys. */
  const give = (fields: object) => {
    stage.welcome({ capabilities: 63 }, ++epoch).give(CHUNKS, serverFrame("Compressed", fields, epoch));
    return stage.world.keys.slice(1);
  };
  const { tables = new Uint8Array() } = stage.sentOf("Hello").at(-1)!;
  return { give, named: hex(tables).match(/.{16}/g) ?? [], stats: stage.session.stats };
}

test("the last 16 large tables are named, and serve for the whole connection", async () => {
  const cache = new MemoryCache();
  const tables = Array.from({ length: 40 }, (_, number) => table(number));
  const first = await logIn(cache);
  for (const { whole } of [...tables.slice(0, 20), table(99, 3)]) first.give(whole);
  const second = await logIn(cache);
  expect([first.named, second.named]).toEqual([[], tables.slice(4, 20).map(({ hash }) => hash)]);
  for (const { whole } of tables.slice(20)) second.give(whole);
  expect(second.give(tables[4]!.named)).toEqual(tables[4]!.keys);
  expect(second.stats).toMatchObject({ cacheHits: 1, cacheMisses: 20 });
  expect((await logIn(cache)).named).toEqual([...tables.slice(25), tables[4]!].map(({ hash }) => hash));
});

test("a damaged table is not named, and a hash that was not named is an error", async () => {
  const [cache, { whole, named, hash }] = [new MemoryCache(), table(0)];
  const first = await logIn(cache);
  first.give(whole);
  cache.entries.get(hash)![9]! ^= 1;
  for (const client of [first, await logIn(cache), await logIn()]) {
    expect(client.named).toEqual([]);
    expect(() => client.give(named)).toThrow(WorlddError);
  }
});
