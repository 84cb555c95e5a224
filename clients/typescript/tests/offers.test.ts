// Offers and tiles against a cache that is right, slow, wrong or broken, with the test for the server.
import { expect, onTestFinished, test, vi } from "vitest";
import { WorlddError, type ChunkCache, type Vec3 } from "../src/index.js";
import { takePosition } from "../src/positions.js";
import { Reader } from "../src/wire/bytes.js";
import { CHUNKS, UPDATES } from "../src/wire/frames.js";
import { hashOf, lookedUp, MemoryCache } from "./support/memory.js";
import { ints, packed, records, sized } from "./support/packing.js";
import { serverFrame, Stage } from "./support/stage.js";
import { hex } from "./support/vectors.js";

const HERE: Vec3 = [0, 0, 0];
const NOTHING = new Uint8Array();
const [STONE, DIRT] = [packed(0, 1), packed(0, 2)];
const ENTRY = packed(sized(STONE), 9);
const LIGHT_VERSION = 5;
const OFFER = packed(4, hashOf(ENTRY), LIGHT_VERSION);

function holding(bytes = ENTRY): MemoryCache {
  const cache = new MemoryCache();
  cache.put(hex(hashOf(ENTRY)), bytes);
  return cache;
}

class Scene extends Stage {
  constructor(cache: ChunkCache, radius = 1) {
    super({ cache });
    this.welcome({ capabilities: 63 });
    this.give(CHUNKS, serverFrame("Blocks", { keys: ["air", "stone", "dirt"] }));
    this.view(radius);
  }

  view(radius: number, unload: Uint8Array = NOTHING): void {
    this.give(CHUNKS, serverFrame("View", { radius, unload }));
  }

  chunks(data: Uint8Array, light?: Uint8Array): this {
    this.give(CHUNKS, serverFrame("Chunks", { data, light }));
    return this;
  }

  offer(): this {
    return this.chunks(records([HERE, OFFER]));
  }

  /** The places of each `Missing` so far. */
  async missing(): Promise<Vec3[][]> {
    await lookedUp();
    this.advance(this.now);
    return this.sentOf("Missing").map(({ chunks }) => {
      const places: Vec3[] = [];
      for (const reader = new Reader(chunks); !reader.isEmpty;)
        places.push(takePosition(reader, places.at(-1) ?? HERE));
      return places;
    });
  }
}

test("offers are asked for only with a cache and dense forms", () => {
  const asked = (login: object) => new Stage(login).sentOf("Hello")[0]!.capabilities;
  const cache = new MemoryCache();
  expect([{}, { cache }, { cache, dense: false }].map(asked)).toEqual([111, 127, 103]);
});

test("an entry stands for its chunk and its light, at the offer's versions", async () => {
  const scene = new Scene(holding()).offer();
  const { world } = scene;
  expect([world.view!.missing, world.block(HERE)]).toEqual([19, undefined]);
  expect(await scene.missing()).toEqual([]);
  expect([world.view!.missing, world.block(HERE), world.light(HERE)]).toEqual([18, "stone", [9, 0, 0, 0]]);
  const data = packed(ints(HERE), 1, 2, sized(packed(0, 2)));
  const light = packed(ints(HERE), LIGHT_VERSION, 6, sized(packed(0, 1, new Uint8Array(8).fill(3))));
  scene.give(UPDATES, serverFrame("Deltas", { data, light }));
  expect([world.block(HERE), world.light(HERE)]).toEqual(["dirt", [3, 0, 0, 0]]);
  expect(scene.session.stats).toMatchObject({ cacheHits: 1, cacheMisses: 0, chunksReceived: 0 });
});

const failing = () => {
  throw new Error("no disk");
};

test.each<[string, ChunkCache]>([
  ["is empty", new MemoryCache()],
  ["has other bytes", holding(packed(sized(DIRT), 9))],
  ["throws", { get: failing, put: failing }],
  ["rejects", { get: async () => failing(), put: async () => failing() }],
  ["gives nonsense", { get: async () => ["text"] as never, put() {} }],
  ["gives no list", { get: async () => null as never, put() {} }],
])("a cache that %s makes a miss, and the chunk is lacked until it comes", async (_, cache) => {
  const scene = new Scene(cache).offer();
  const { world } = scene;
  expect(await scene.missing()).toEqual([[HERE]]);
  scene.chunks(NOTHING, records([HERE, packed(3)]));
  expect([world.view!.missing, world.chunk(HERE)]).toEqual([19, undefined]);
  scene.chunks(records([HERE, STONE]), records([HERE, packed(9)]));
  expect([world.view!.missing, world.block(HERE), world.light(HERE)]).toEqual([18, "stone", [9, 0, 0, 0]]);
  expect(await scene.missing()).toEqual([[HERE]]);
  expect(scene.session.stats).toMatchObject({ cacheHits: 0, cacheMisses: 1 });
});

const delta = packed(ints(HERE), 1, 2, sized(packed(0, 2)));

test.each<[string, (scene: Scene) => void, string?]>([
  ["a delta", (scene) => scene.give(UPDATES, serverFrame("Deltas", { data: delta }))],
  [
    "a delta of light",
    (scene) => scene.give(UPDATES, serverFrame("Deltas", { data: NOTHING, light: delta })),
  ],
  ["whole light", (scene) => scene.chunks(NOTHING, records([HERE, packed(3)]))],
  ["a chunk", (scene) => scene.chunks(records([HERE, DIRT])), "dirt"],
])("%s during the lookup voids the entry", async (_, overtake, block) => {
  const scene = new Scene(holding()).offer();
  overtake(scene);
  expect(await scene.missing()).toEqual([[HERE]]);
  expect(scene.world.block(HERE)).toBe(block);
});

test.each<[string, (scene: Scene) => void]>([
  ["an unload", (scene) => scene.view(1, ints(HERE))],
  ["a new epoch", (scene) => scene.welcome({ capabilities: 63 }, 2)],
  ["a lost connection", (scene) => scene.session.stop(new WorlddError("network", "lost"))],
])("%s ends an offer", async (_, end) => {
  for (const cache of [holding(), new MemoryCache()]) {
    const scene = new Scene(cache).offer();
    const heard = vi.fn();
    scene.session.events.on("chunk", heard);
    end(scene);
    expect(await scene.missing()).toEqual([]);
    scene.session.events.flush();
    expect([scene.world.chunk(HERE), heard.mock.calls]).toEqual([undefined, []]);
  }
});

test("a chunk that is held and then offered is lacked", async () => {
  const scene = new Scene(holding()).chunks(records([HERE, DIRT])).offer();
  expect([scene.world.view!.missing, scene.world.block(HERE)]).toEqual([19, undefined]);
  await lookedUp();
  expect([scene.world.view!.missing, scene.world.block(HERE)]).toEqual([18, "stone"]);
});

const CUBE = Array.from({ length: 17 ** 3 }, (_, at): Vec3 => [
  at % 17,
  Math.floor(at / 17) % 17,
  Math.floor(at / 289),
]);
const CUBE_OFFERS = records(...CUBE.map((position) => [position, OFFER] as const));

test("many offers are looked up in batches, and no Missing has over 4,096 steps", async () => {
  const cache = new MemoryCache();
  const get = vi.spyOn(cache, "get");
  const missing = await new Scene(cache, 32).chunks(CUBE_OFFERS).missing();
  expect(missing.map(({ length }) => length)).toEqual([4096, CUBE.length - 4096]);
  expect(missing.flat()).toEqual(CUBE);
  expect(get).toHaveBeenCalledTimes(Math.ceil(CUBE.length / 128));
});

test("a silent cache is waited for once, and is asked again after it has answered", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const cache = holding();
  let answer!: (found: []) => void;
  vi.spyOn(cache, "get").mockReturnValueOnce(new Promise((resolve) => (answer = resolve)));
  const scene = new Scene(cache, 32).chunks(CUBE_OFFERS);
  expect(await scene.missing()).toEqual([]);
  await vi.advanceTimersToNextTimerAsync();
  await vi.runAllTimersAsync();
  expect((await scene.missing()).flat()).toEqual(CUBE);
  answer([]);
  await lookedUp();
  await scene.offer().missing();
  expect(scene.world.block(HERE)).toBe("stone");
});

test("an offer is an error where none was granted, and so is one of another length", () => {
  const scene = new Scene(holding());
  for (const bytes of [OFFER.subarray(0, 9), packed(OFFER, 0)])
    expect(() => scene.chunks(records([HERE, bytes]))).toThrow(WorlddError);
  const plain = new Stage({ cache: holding() }).welcome({ capabilities: 15 });
  plain.give(CHUNKS, serverFrame("View", { radius: 1, unload: NOTHING }));
  expect(() => plain.give(CHUNKS, serverFrame("Chunks", { data: records([HERE, OFFER]) }))).toThrow(
    /unknown codec/,
  );
});

test("a tile is fetched only if the cache lacks it, and is then kept", async () => {
  const [cache, pixels] = [new MemoryCache(), new Uint8Array(1024).fill(7)];
  const hash = { bytes: hashOf(pixels, 16) };
  const fetches = async () => {
    const scene = new Scene(cache);
    scene.session.tiles.want([hex(hash.bytes)]);
    await scene.missing();
    const { length } = scene.sentOf("FetchTiles");
    if (length > 0) scene.give(CHUNKS, serverFrame("Tiles", { tiles: [{ hash, pixels }] }));
    expect(scene.session.tiles.known.get(hex(hash.bytes))).toEqual(pixels);
    return length;
  };
  expect([await fetches(), await fetches()]).toEqual([1, 0]);
  cache.entries.get(hex(hash.bytes))![0] = 8;
  expect([await fetches(), await fetches()]).toEqual([1, 0]);
});
