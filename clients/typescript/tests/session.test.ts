// What depends on time or on order, with the test for the server and the clock.
import { expect, onTestFinished, test, vi } from "vitest";
import { Emitter } from "../src/emitter.js";
import type { Transform } from "../src/index.js";
import { CHUNKS, CONTROL, DATAGRAM, UPDATES } from "../src/wire/frames.js";
import { encodeTransform } from "../src/wire/transform.js";
import { packed } from "./support/packing.js";
import { at, serverFrame, Stage } from "./support/stage.js";

const NODE = 7;
const NOTHING = new Uint8Array();

/** Draws 100 frames a second for two seconds, while a node is sent 20 times a second. Returns its x in each. */
function watch(placeAt: (send: number) => [place: Transform, teleports?: number] | undefined): number[] {
  const stage = new Stage().welcome();
  stage.give(
    UPDATES,
    serverFrame("Nodes", { tick: 600, data: packed(0, 0, NODE, 0, encodeTransform(at(0))) }),
  );
  return Array.from({ length: 200 }, (_, frame) => {
    stage.advance((frame + 1) / 100);
    const send = (frame + 1) / 5;
    const [place, teleports = 0] = (Number.isInteger(send) && placeAt(send)) || [];
    const data = place && packed(1, 0, 0, 0, 3, teleports, encodeTransform(place));
    if (data) stage.give(DATAGRAM, serverFrame("Movement", { tick: 600 + 3 * send, data }));
    return stage.session.mirror.shown(NODE)!.position[0];
  });
}

const paces = (xs: number[]) => xs.slice(1).map((x, index) => (x - xs[index]!) * 100);

test("a node glides at its own pace, two sends in the past, also over a lost datagram", () => {
  const xs = watch((send) => (send === 30 ? undefined : [at(send / 4)]));
  for (const pace of paces(xs.slice(50))) expect(Math.abs(pace - 5)).toBeLessThan(0.1);
  expect(xs.at(-1)).toBeCloseTo(10 - 0.5, 1);
});

test("a node that is sent seldom still glides", () => {
  const xs = watch((send) => (send % 6 ? undefined : [at(send / 4)]));
  for (const pace of paces(xs.slice(100))) expect(pace).toBeLessThan(8);
  expect(xs.at(-1)! - xs[100]!).toBeGreaterThan(4);
});

test("a teleported node jumps", () => {
  expect(new Set(watch((send) => (send < 20 ? [at(0)] : [at(50), 1])))).toEqual(new Set([0, 50]));
});

test("a guess stays until the updates that hold its edit are read", async () => {
  const stage = new Stage().welcome();
  const { session, world } = stage;
  stage.give(CHUNKS, serverFrame("Blocks", { keys: ["air", "stone"] }));
  stage.give(CHUNKS, serverFrame("View", { radius: 1, unload: NOTHING }));
  stage.give(CHUNKS, serverFrame("Chunks", { data: packed(0, 0, 0, 1, 2, 0, 0) }));
  const guess = { grid: 0, cells: [[[1, 0, 0], "stone"]] } as const;
  const done = vi.fn();
  const answer = session.requests.make(["Edit", { cells: [], grid: 0 }], {}, guess).then(done);
  const request = stage.sent.at(-1)!.fields.request as number;
  stage.give(CONTROL, serverFrame("EditResult", { request, edit: 5, updates_before: 1 }));
  await new Promise(setImmediate);
  expect([world.block([1, 0, 0]), done.mock.calls]).toEqual(["stone", []]);
  // Somebody else has put air back at once, so no delta names the cell.
  stage.give(UPDATES, serverFrame("Deltas", { data: NOTHING }));
  await answer;
  expect([world.block([1, 0, 0]), world.chunk([0, 0, 0])!.ids]).toEqual(["air", 0]);
});

test("an event names the cell of a guess that shows only once its key has come", () => {
  const stage = new Stage().welcome();
  stage.give(CHUNKS, serverFrame("View", { radius: 1, unload: NOTHING }));
  stage.give(CHUNKS, serverFrame("Chunks", { data: packed(0, 0, 0, 1, 2, 0, 0) }));
  const changed: number[] = [];
  stage.session.events.on("chunk", ({ cells = [] }) => changed.push(...cells));
  for (const x of [1, 15]) stage.session.mirror.grid(0)!.guess(x, [[[x, 0, 0], "glass"]]);
  stage.give(CHUNKS, serverFrame("Blocks", { keys: ["air", "glass"] }));
  stage.give(UPDATES, serverFrame("Deltas", { data: packed(0, 0, 0, 1, 2, 2, 1, 1) }));
  stage.give(UPDATES, serverFrame("Deltas", { data: packed(0, 0, 0, 2, 3, 2, 15, 1) }));
  expect(changed).toEqual([1, 15]);
});

test("tabs that make a request in the same millisecond give it different ids", async () => {
  const [clock, chance] = [vi.spyOn(Date, "now").mockReturnValue(Date.now()), vi.spyOn(Math, "random")];
  onTestFinished(() => [clock, chance].forEach((spy) => spy.mockRestore()));
  const ids = [];
  for (const luck of [0.25, 0.75]) {
    vi.resetModules();
    const tab = new (await import("./support/stage.js")).Stage().welcome();
    chance.mockReturnValue(luck);
    void tab.session.requests.make(["Undo", {}], {});
    ids.push(tab.sent.at(-1)!.fields.request);
  }
  expect(ids[0]).not.toBe(ids[1]);
});

test("a new epoch is sent each request again, with the block that was held for it", () => {
  const stage = new Stage().welcome({ max_pending_edits: 2 });
  const { requests } = stage.session;
  const stop = new AbortController();
  for (const block of ["stone", "dirt", "sand"]) {
    requests.hold(block);
    void requests.make(["Undo", {}], { signal: block === "dirt" ? stop.signal : undefined });
  }
  stop.abort();
  const before = stage.sent.splice(0).filter(({ type }) => type === "Undo");
  stage.welcome({ max_pending_edits: 2 }, 2);
  expect(stage.sent.filter(({ type }) => type === "Undo")).toEqual(before);
  const names = stage.sent.map(({ type, fields }) => fields.block ?? type);
  expect(names).toEqual(["stone", "Undo", "dirt", "Undo", "Cancel"]);
});

test("the round trip is timed, and a server that is silent for 15 pings is gone", () => {
  const stage = new Stage().welcome();
  stage.advance(0);
  stage.now = 0.08;
  stage.give(CONTROL, serverFrame("Pong", stage.sent.at(-1)!.fields));
  expect(stage.session.heartbeat.roundTrip).toBe(0.08);
  // A page that was frozen for an hour has heard nothing either.
  for (let ping = 0; ping < 15; ping++) stage.advance(3600 + ping);
  expect(() => stage.advance(3615)).toThrow(/silent for 15 seconds/);
});

test("frames can't wait for a missing one without end", () => {
  const stage = new Stage().welcome();
  const frame = serverFrame("Deltas", { chunk_frames_before: 1, data: new Uint8Array(3 << 20) });
  for (let count = 0; count < 5; count++) stage.give(UPDATES, frame);
  expect(() => stage.give(UPDATES, frame)).toThrow(/over 16 MiB/);
});

test("a server can't pile up chunks that have left the view", () => {
  const stage = new Stage().welcome();
  const giveBall = (x: number) => {
    stage.give(CHUNKS, serverFrame("View", { x, radius: 32, unload: NOTHING }));
    // A cube of 36³ that the server can't read, as steps in zigzag form with a version and no bytes.
    const data = packed(2 * (x - 18), 35, 35, 0, 0);
    const steps = Array.from({ length: 36 ** 3 - 1 }, (_, index) => index + 1).flatMap((cell) =>
      cell % 36 ? [2, 0, 0, 0, 0] : cell % 36 ** 2 ? [69, 2, 0, 0, 0] : [69, 69, 2, 0, 0],
    );
    stage.give(CHUNKS, serverFrame("Chunks", { data: Buffer.concat([data, Uint8Array.from(steps)]) }));
  };
  for (const x of [100, 200, 300, 400]) giveBall(x);
  expect(() => giveBall(500)).toThrow(/does not unload/);
});

test("a listener that throws is reported, and does not keep events from others", () => {
  const later = vi.spyOn(globalThis, "queueMicrotask").mockImplementationOnce(() => {});
  const [events, heard] = [new Emitter(), vi.fn()];
  events.on("reset", () => expect.fail("a listener's own fault"));
  const off = events.on("reset", heard);
  events.on("reset", heard);
  off();
  events.push("reset", {});
  events.flush();
  expect(heard).toHaveBeenCalledOnce();
  expect(later.mock.calls[0]![0]).toThrow(/own fault/);
  later.mockRestore();
});
