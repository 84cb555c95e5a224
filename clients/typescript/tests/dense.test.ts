// The dense forms, on seeded noise and at their limits.
import { expect, test } from "vitest";
import { WorlddError } from "../src/index.js";
import { decodeChunk } from "../src/wire/chunk.js";
import { CHUNKS } from "../src/wire/frames.js";
import { decodePlainly } from "./support/dense.js";
import { dice, ROUNDS, SEED } from "./support/dice.js";
import { hashOf, lookedUp, MemoryCache } from "./support/memory.js";
import { ints, literals, packed, records, sized, spots } from "./support/packing.js";
import { serverFrame, Stage } from "./support/stage.js";
import { hex } from "./support/vectors.js";

const NOTHING = new Uint8Array();
const HERE = [0, 0, 0] as const;
const DENSE = packed(2, 2, 1, 0, Uint8Array.of(200, 13, 77, 5, 91));
const DERIVED = packed(18, sized(packed(4080, 0x1f, 16, 3, 9)), 18, sized(NOTHING), 16);

const BLACK = { r: 0, g: 0, b: 0 };
const STATE = {
  ...{ quads: [], collision: [], selection: [], step_sound: "", place_sound: "", dig_sound: "" },
  ...{ emission: BLACK, color: BLACK },
} as never;
const BLOCKS = serverFrame("Blocks", { keys: ["air", "stone"], definitions: [STATE, STATE] });

function start(capabilities = 63, y = 0) {
  const cache = new MemoryCache();
  const stage = new Stage({ cache }).welcome({ capabilities });
  stage.give(CHUNKS, BLOCKS);
  stage.give(CHUNKS, serverFrame("View", { y, radius: 4, unload: NOTHING }));
  const give = (data: Uint8Array, light?: Uint8Array) =>
    stage.give(CHUNKS, serverFrame("Chunks", { data, light }));
  return { stage, cache, give, world: stage.world };
}

test(`any bytes decode to the cells that the plain twin gives (seed ${SEED})`, () => {
  const roll = dice(SEED);
  for (let round = 0; round < ROUNDS / 25; round++) {
    const [count, lowest] = [[2, 256, 2 + roll(8), 2 + roll(255)][round % 4]!, roll(4) ? 0 : 70_000];
    const code = new Uint8Array([0, 5, 60, 4000][roll(4)]!).map(() => (round % 7 ? roll(256) : 255));
    const palette = Array.from({ length: count }, (_, slot) => lowest + slot);
    const ids = decodeChunk(packed(2, count, ...palette, code), 2 ** 20, true) as Uint16Array;
    expect([...ids]).toEqual(decodePlainly(code, count).map((slot) => palette[slot]));
  }
});

test("a run stands for chunks upwards, and the next step counts from its lowest", () => {
  const { give, world } = start();
  give(
    records([[0, -1, 0], packed(3, 3, 1)], [[1, -1, 0], packed(0, 0)]),
    records([HERE, packed(19, 2, 15, 4)]),
  );
  expect([...world.chunks()]).toEqual([
    { position: [0, -1, 0], ids: 1 },
    { position: [0, 0, 0], ids: 1, light: [15, 4, 0, 0] },
    { position: [0, 1, 0], ids: 1, light: [15, 4, 0, 0] },
    { position: [1, -1, 0], ids: 0 },
  ]);
});

test.each<[string, Uint8Array, Uint8Array?]>([
  ["an empty run", packed(3, 0, 1)],
  ["a run that leaves the view", packed(3, 6, 1)],
  ["a run of an unknown block", packed(3, 1, 2)],
  ["a palette of 257", packed(2, 257, new Uint8Array(257))],
  ["a run of light beyond its chunks", DENSE, packed(19, 2, 15)],
  ["a run of light that is not flat", DENSE, packed(19, 1, 15, 16)],
])("%s is an error", (_, chunk, light) => {
  const { give } = start();
  expect(() => give(records([HERE, chunk]), light && records([HERE, light]))).toThrow(WorlddError);
});

test("a run ends with the world, and a frame's runs stand for no more than a view", () => {
  expect(() => start(63, 127).give(records([[0, 127, 0], packed(3, 2, 1)]))).toThrow(/in the world/);
  const run = packed(ints(HERE), 1, sized(packed(3, 5, 1)));
  expect(() => start().give(Buffer.concat(Array(50_000).fill(run)))).toThrow(/more chunks than any view/);
});

test("dense forms need their capability, and derived light its chunk's frame", () => {
  for (const chunk of [DENSE, packed(3, 1, 1)])
    expect(() => start(7).give(records([HERE, chunk]))).toThrow(/unknown codec/);
  const { give } = start();
  give(records([HERE, DENSE]), records([HERE, DERIVED]));
  expect(() => give(NOTHING, records([HERE, DERIVED]))).toThrow(/unknown codec/);
});

test("a dense chunk is kept with its light, and an offer brings both back", async () => {
  const { give, cache, world } = start();
  give(records([HERE, DENSE], [[1, 0, 0], packed(0, 1)]), records([HERE, DERIVED]));
  const entry = packed(sized(DENSE), DERIVED);
  expect([...cache.entries]).toEqual([[hex(hashOf(entry)), entry]]);
  give(records([[2, 0, 0], packed(4, hashOf(entry), 1)]));
  await lookedUp();
  expect(world.chunk([2, 0, 0])).toEqual({ ...world.chunk(HERE), position: [2, 0, 0] });
});

test("a compressed frame is Blocks, of the outer frame's epoch", () => {
  const { stage, world } = start(8);
  const give = (inner: Uint8Array, size = inner.length) =>
    stage.give(CHUNKS, serverFrame("Compressed", { size, data: literals(inner) }));
  const more = serverFrame("Blocks", { first: 2, keys: ["dirt"] }, 9);
  expect(() => give(more, more.length + 1)).toThrow(/LZ4/);
  expect(() => give(more, 2 ** 32 - 1)).toThrow(/would give over/);
  expect(() => give(serverFrame("Compressed", { size: more.length, data: literals(more) }))).toThrow(
    /must be Blocks/,
  );
  give(more);
  expect(world.keys).toEqual(["air", "stone", "dirt"]);
});

const chunks = (chunk: Uint8Array, light?: Uint8Array) =>
  serverFrame("Chunks", { data: records([HERE, chunk]), light: light && records([HERE, light]) });
const ZEROS = Array(1024).fill(0);
const MORE = serverFrame("Blocks", { first: 2, keys: ["dirt"], definitions: [STATE] });

test.each<[string, Uint8Array, (bytes: Uint8Array) => Uint8Array]>([
  ["a dense chunk", DENSE, chunks],
  ["a run", packed(3, 3, 1), chunks],
  ["an offer", packed(4, new Uint8Array(8), 1), chunks],
  ["a run of light", packed(19, 1, 15, 2), (light) => chunks(DENSE, light)],
  ["derived light", DERIVED, (light) => chunks(DENSE, light)],
  ["a patch", packed(1, 0, 0, sized(spots(ZEROS, ZEROS))), (patches) => serverFrame("Horizon", { patches })],
  ["a compressed frame", literals(MORE), (data) => serverFrame("Compressed", { size: MORE.length, data })],
])(
  `%s that is damaged, cut short or noise is at worst a protocol error (seed ${SEED})`,
  (_, sound, frameOf) => {
    const roll = dice(SEED);
    const outcomes = new Set<string>();
    let { stage } = start();
    for (let round = 0; round < ROUNDS; round++) {
      const noise = new Uint8Array(roll(40)).map(() => roll(roll(2) ? 256 : 4));
      const cut = sound.slice(0, 1 + roll(sound.length));
      const bytes = [sound.slice(), cut, packed(cut, noise)][round % 3]!;
      if (round % 3 === 0) bytes[roll(bytes.length)] = roll(256);
      try {
        stage.give(CHUNKS, frameOf(bytes));
        outcomes.add("read");
        if (stage.world.keys.length > 2) ({ stage } = start());
      } catch (error) {
        outcomes.add(error instanceof WorlddError ? error.code : `${String(error)} for ${hex(bytes)}`);
      }
    }
    expect([...outcomes].sort()).toEqual(["protocol", "read"]);
  },
);
