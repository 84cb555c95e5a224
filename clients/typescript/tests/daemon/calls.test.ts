// What a program can get wrong, or do in an odd place.
import { expect, test } from "vitest";
import type { Client } from "../../src/index.js";
import { beside, distance, join, sharedDaemon } from "../support/players.js";

const daemon = sharedDaemon();
const wrong = (value?: unknown) => value as never;

test("a wrong argument is named at once, and the connection goes on", async () => {
  const client = await join(daemon());
  const cell = beside(client, 2, 0, 0);
  const calls: [(client: Client) => unknown, RegExp][] = [
    [(it) => it.walk({ forward: 1, yaw: wrong(1n) }), /yaw must be a number/],
    [(it) => it.update({ forward: wrong(true) }), /forward must be a number/],
    [(it) => it.on("chunk", wrong()), /listener must be a function/],
    [(it) => it.until(wrong(it.hasView)), /condition must be a function/],
    [(it) => it.until(() => false, { signal: wrong(new AbortController()) }), /AbortSignal/],
    [(it) => it.setBlock(cell, "stone", { signal: wrong({}) }), /AbortSignal/],
    [(it) => it.undo({ onProgress: wrong(5) }), /onProgress/],
    [(it) => it.edit(wrong(null)), /cells must be a list/],
    [(it) => it.edit(wrong([cell, "stone"])), /each cell of an edit/],
    [(it) => it.tiles(wrong()), /hashes must be a list/],
    [(it) => it.place(wrong()), /no face/],
    [(it) => it.copy(wrong()), /is not \[x, y, z\]/],
    [(it) => it.world.block(wrong(1), 2), /is not \[x, y, z\]/],
    [(it) => it.world.light(wrong({ x: 1, y: 2, z: 3 })), /is not \[x, y, z\]/],
    [(it) => it.world.castRay(it.eyes, [0, -1, 0], wrong()), /needs a reach/],
  ];
  for (const [call, reason] of calls) {
    const failure = { code: "invalid", reason: expect.stringMatching(reason) };
    await expect((async () => call(client))(), String(call)).rejects.toMatchObject(failure);
  }
  expect(await client.setBlock(cell, "stone")).toMatchObject({ changed: 1 });
});

test("conditions may call the client", async () => {
  const client = await join(daemon());
  const start = client.position;
  const hasWalked = () => {
    client.update({ forward: 1 });
    return distance(client.position, start) > 0.5;
  };
  await Promise.all([client.until(hasWalked), client.until(hasWalked)]);
  expect(client.status).toEqual({ state: "connected" });
});
