import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { decodeVolume, Refusal } from "../../src/index.js";
import { beside, join, operator, record, sharedDaemon } from "../support/players.js";

const daemon = sharedDaemon();

test("the mirror holds the server's blocks, light and looks", async () => {
  const client = await join(daemon(), { light: true });
  const { world } = client;
  for (const depth of [0, -1, -2, -9]) {
    const cell = beside(client, -20, depth, 3);
    expect(world.block(cell)).toBe(await daemon().block(cell));
  }
  expect(world.block(beside(client, 500, 0, 0))).toBeUndefined();
  expect(world.light(beside(client, 0, 5, 0))).toEqual([15, 0, 0, 0]);
  expect(world.light(beside(client, 0, -9, 0))).toEqual([0, 0, 0, 0]);
  expect(world.view).toMatchObject({ radius: 2, total: 81, missing: 0 });
  expect([...world.chunks()]).toHaveLength(81);
  expect(world.definition(beside(client, 0, -1, 0))).toMatchObject({ mode: "opaque", covers: 63 });
  await client.until(() => client.roundTrip > 0);
  expect(client.stats.bytesByMessage.Chunks).toBeGreaterThan(81);
});

test("every tile is fetched and matches its hash, and an unknown one is left out", async () => {
  const client = await join(daemon());
  const hashes = new Set(client.world.definitions.flatMap(({ quads }) => quads.map(({ tile }) => tile)));
  // More than may wait at once.
  const unknown = Array.from({ length: 1100 }, (_, index) => String(index).padStart(32, "0"));
  const tiles = await client.tiles([...unknown, ...hashes]);
  expect(hashes.size).toBeGreaterThan(10);
  expect([...tiles.values()].map((it) => createHash("sha256").update(it).digest("hex").slice(0, 32))).toEqual(
    [...hashes],
  );
});

test("an edit shows at once, and reaches others", async () => {
  const [ann, bob] = [await join(daemon()), await join(daemon())];
  const [cell, changes] = [beside(ann, 2, 0, 0), record(ann, "chunk")];
  const before = ann.world.chunk([cell[0] >> 4, cell[1] >> 4, cell[2] >> 4])!;
  const ids = structuredClone(before.ids);
  const answer = ann.setBlock(cell, " Stone ");
  expect(ann.world.block(cell)).toBe("stone");
  expect(await answer).toMatchObject({ changed: 1, skipped: 0 });
  expect(ann.world.block(cell)).toBe("stone");
  await bob.until(() => bob.world.block(cell) === "stone");
  const index = 256 * (cell[1] & 15) + 16 * (cell[2] & 15) + (cell[0] & 15);
  expect(changes).toEqual([{ position: before.position, cells: [index] }]);
  expect(before.ids).toEqual(ids);
});

test("a refused edit is undone, and leaves a later guess alone", async () => {
  const client = await join(daemon());
  const [near, far] = [beside(client, 3, 0, 1), beside(client, 20, 0, 0)];
  const refused = client.edit([near, far].map((cell) => [cell, "stone"]));
  const later = client.setBlock(near, "dirt");
  expect([client.world.block(near), client.world.block(far)]).toEqual(["dirt", "stone"]);
  const error = await refused.catch((error) => error);
  expect(error).toBeInstanceOf(Refusal);
  expect(error.code).toBe("reach");
  expect([client.world.block(near), client.world.block(far)]).toEqual(["dirt", "air"]);
  await later;
  await expect(client.bulk([])).rejects.toMatchObject({ code: "denied" });
});

test("more edits than may be pending wait their turn", async () => {
  const client = await operator(daemon());
  const cell = beside(client, -3, 0, 0);
  const count = client.rules.maxPendingEdits + 50;
  const acks = await Promise.all(
    Array.from({ length: count }, (_, index) => client.setBlock(cell, index % 2 ? "dirt" : "stone")),
  );
  expect(acks.map(({ edit }) => edit - acks[0]!.edit)).toEqual([...Array(count).keys()]);
  expect(client.world.block(cell)).toBe(await daemon().block(cell));
});

test("a ray finds where to place the held block, and a lamp lights its neighbours", async () => {
  const client = await join(daemon(), { light: true });
  const { world } = client;
  const hit = world.castRay(client.eyes, [0, -1, -2], client.rules.reach)!;
  expect(hit).toMatchObject({ cell: beside(client, 0, -1, -3), face: 3, grid: 0, upperHalf: true });
  expect(world.castRay(client.eyes, [0, 1, 0], 1000)).toBeUndefined();
  const lamp = world.definitions.find(({ emission, covers }) => emission[0] === 15 && covers === 63)!;
  const lit = record(client, "light");
  client.hold(lamp.key);
  await client.place(hit);
  expect(world.block(beside(client, 0, 0, -3))).toBe(lamp.key);
  await client.until(() => world.light(beside(client, 0, 2, -3))![1] === 13);
  expect(lit).not.toEqual([]);
  await client.until(() => world.player!.traits.held?.block === lamp.key);
  expect(await client.useBlock(hit.cell)).toEqual({ edit: 0, changed: 0, skipped: 0 });
});

test("a fill can be undone, redone, copied and pasted", async () => {
  const client = await operator(daemon());
  const [min, max] = [beside(client, 5, 0, 5), beside(client, 8, 2, 9)];
  expect(await client.bulk([{ op: "fill", min, max, pattern: "my:block" }])).toMatchObject({ changed: 60 });
  expect(client.world.block(max)).toBe("my:block");
  await client.undo();
  expect(client.world.block(max)).toBe("air");
  await client.redo();
  await client.copy({ min, max });
  const { blocks } = await daemon().api<{ blocks: string }>(`clipboard?player=${client.playerId}`);
  expect(decodeVolume(blocks)).toMatchObject({ min, max, keys: expect.arrayContaining(["my:block"]) });
  expect(() => decodeVolume(blocks.slice(0, 16))).toThrow(/not a volume/);
  await client.bulk([{ op: "paste", at: beside(client, 5, 5, 5) }]);
  expect(client.world.block(beside(client, 8, 7, 9))).toBe("my:block");
  await expect(client.bulk([{ op: "nonsense" }])).rejects.toMatchObject({ name: "Refusal", code: "invalid" });
});

test("a long edit tells its progress, and can be given up", async () => {
  const client = await operator(daemon());
  const stop = new AbortController();
  const fill = { op: "fill", min: [5000, 100, 5000], max: [5400, 300, 5400], pattern: "50%stone,50%dirt" };
  const answer = client.bulk([fill], { signal: stop.signal, onProgress: () => stop.abort() });
  await expect(answer).rejects.toMatchObject({ code: "cancelled" });
  expect(await daemon().block([5000, 100, 5000])).toBe("air");
  await expect(client.undo({ signal: stop.signal })).rejects.toMatchObject({ code: "cancelled" });
});

test("bad arguments are named, and leave the connection alone", async () => {
  const client = await operator(daemon());
  const cell = beside(client, 1, 0, 4);
  const huge = Array.from({ length: 20_000 }, () => [cell, "stone"] as const);
  for (const [call, words] of [
    [() => client.setBlock([NaN, 0, 0], "stone"), /is not \[x, y, z\]/],
    [() => client.setBlock([2 ** 32, 0, 0], "stone"), /is not \[x, y, z\]/],
    [() => client.setBlock(cell, "st one["), /is not a block key/],
    [() => client.setBlock(cell, "stone", { grid: -1 }), /not a node/],
    [() => client.edit(huge), /does not fit a frame/],
    [() => client.place({ cell, face: 6 as 0 }), /face/],
    [() => client.bulk({} as never), /array of ops/],
    [() => client.bulk([{ seed: 1n }]), /as JSON/],
    [() => client.teleport(cell, { yaw: Infinity }), /finite/],
    [() => client.tiles(["x"]), /hexadecimal/],
    [async () => client.moveTo(cell), /trusted_moves/],
    [async () => client.setViewRadius(1.5), /whole number/],
  ] as const) {
    await expect(call()).rejects.toMatchObject({ code: "invalid", reason: expect.stringMatching(words) });
  }
  expect(client.world.block(cell)).toBe("air");
  await expect(client.setBlock([0, 5000, 0], "stone")).rejects.toMatchObject({ code: "bounds" });
});
