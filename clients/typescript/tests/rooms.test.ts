// Rooms, chat, the environment and the game, with the test for the server and the clock.
import { expect, test } from "vitest";
import { type Events, Refusal } from "../src/index.js";
import { CONTROL } from "../src/wire/frames.js";
import { serverFrame, Stage, welcomeFrame } from "./support/stage.js";

const HASH = "ab".repeat(32);

function heard<Name extends keyof Events>(stage: Stage, name: Name): Events[Name][] {
  const events: Events[Name][] = [];
  stage.session.events.on(name, (event) => events.push(event));
  return events;
}

const sentTypes = (stage: Stage) => stage.sent.splice(0).map(({ type, fields }) => fields.block ?? type);

/** Ends the connection, and logs in on another. */
function reconnect(stage: Stage, room: string): void {
  stage.session.stop(new Refusal("busy", "the connection is gone"));
  stage.connect();
  stage.sent.length = 0;
  stage.give(CONTROL, welcomeFrame({ room }));
}

const WAYS = {
  "on one connection": (stage: Stage, room: string) => {
    stage.sent.length = 0;
    stage.welcome({ room }, 2);
  },
  "across a reconnect": reconnect,
};

test.each(Object.entries(WAYS))("in the same room, a request is sent again %s", (_, enter) => {
  const stage = new Stage().welcome({ room: "lobby" });
  const [resets, rooms] = [heard(stage, "reset"), heard(stage, "room")];
  stage.session.requests.hold("stone");
  void stage.session.requests.make(["Undo", {}], {});
  const request = stage.sent.at(-1);
  enter(stage, "lobby");
  expect(stage.sent).toEqual([{ type: "Hold", fields: { block: "stone" } }, request]);
  expect([resets.length, rooms]).toEqual([1, []]);
});

test.each(Object.entries(WAYS))("in another room, requests and a walk are cancelled %s", async (_, enter) => {
  const stage = new Stage().welcome({ room: "lobby", max_pending_edits: 1 });
  const { session } = stage;
  const rooms = heard(stage, "room");
  session.requests.hold("stone");
  // The second waits for its turn, and was never sent.
  const asked = [0, 1].map(() => session.requests.make(["Undo", {}], {}));
  const outcomes = Promise.allSettled([...asked, session.pilot.walkTo([9, 0, 9], {})]);
  session.requests.hold("dirt");
  enter(stage, "arena");
  expect(sentTypes(stage)).toEqual(["dirt"]);
  expect([session.room.name, rooms]).toEqual(["arena", [{ name: "arena", previous: "lobby" }]]);
  const reason = new Refusal("cancelled", "the player has left that room");
  expect(await outcomes).toEqual(Array(3).fill({ status: "rejected", reason }));
});

test("a request that was answered before the move stands, though its deltas never come", async () => {
  const stage = new Stage().welcome({ room: "lobby" });
  const answer = stage.session.requests.make(["Undo", {}], {});
  const request = stage.sent.at(-1)!.fields.request as number;
  stage.give(CONTROL, serverFrame("EditResult", { request, edit: 5, updates_before: 9 }));
  stage.welcome({ room: "arena" }, 2);
  expect((await answer).edit).toBe(5);
});

test("a chat line has its sender and its spans, and an unknown kind is a notice", () => {
  const stage = new Stage().welcome();
  const lines = heard(stage, "chat");
  const plain = { text: "<b>hi</b>", bold: false, italic: false };
  const loud = { text: "\n!", color: { r: 1, g: 2, b: 3 }, bold: true, italic: true };
  const player = new Uint8Array(16).fill(0xab);
  stage.give(CONTROL, serverFrame("ChatLine", { kind: 3, player, name: "ann", to: "bob", spans: [plain] }));
  stage.give(CONTROL, serverFrame("ChatLine", { kind: 99, spans: [plain, loud] }));
  expect(lines).toEqual([
    { kind: "private", playerId: "ab".repeat(16), name: "ann", to: "bob", text: "<b>hi</b>", spans: [plain] },
    { kind: "notice", text: "<b>hi</b>\n!", spans: [plain, { ...loud, color: [1, 2, 3] }] },
  ]);
  const short = serverFrame("ChatLine", { player: player.subarray(1), spans: [] });
  expect(() => stage.give(CONTROL, short)).toThrow(/16 bytes/);
});

test("a message is measured in bytes, and is not said again in a new epoch", () => {
  const stage = new Stage().welcome();
  const { chat } = stage.session;
  stage.sent.length = 0;
  chat.say("é".repeat(512));
  expect(() => chat.say(`${"é".repeat(512)}!`)).toThrow(/1025 bytes/);
  expect(() => chat.complete("x".repeat(1025))).toThrow(/1025 bytes/);
  expect(() => chat.say(7 as never)).toThrow(/must be text/);
  stage.welcome({}, 2);
  expect(sentTypes(stage)).toEqual(["Say"]);
});

test("completions find their questions in any order, and end with the epoch or the connection", async () => {
  const stage = new Stage().welcome();
  const { chat } = stage.session;
  const [first, second, third] = ["/t", "/time ", "/x"].map((text) => chat.complete(text));
  const [a, b, c] = stage.sent.slice(-3).map(({ fields }) => fields.id as number);
  stage.give(CONTROL, serverFrame("Completions", { id: b, options: [], usage: "/time HOUR" }));
  stage.give(CONTROL, serverFrame("Completions", { id: a, options: ["/team", "/time"] }));
  stage.welcome({}, 2);
  const fourth = chat.complete("/y");
  stage.give(CONTROL, serverFrame("Completions", { id: c, options: ["late"] }, 2));
  stage.session.stop(new Refusal("busy", "the connection is gone"));
  expect(await Promise.allSettled([first, second, third, fourth])).toMatchObject([
    { value: { options: ["/team", "/time"], usage: undefined } },
    { value: { options: [], usage: "/time HOUR" } },
    { reason: { code: "cancelled" } },
    { reason: { reason: "the connection is gone" } },
  ]);
});

test("time passes by the client's clock, and a new epoch has the default environment", () => {
  const stage = new Stage().welcome();
  const told = heard(stage, "environment");
  const at = (now: number) => stage.session.room.environmentAt(now);
  const usual = { time: 10, daySeconds: 0, fogDistance: 0, sunBearing: 0 };
  expect(at(1e6)).toEqual(usual);

  stage.now = 100;
  const fields = { time: 18, day_seconds: 240, fog: { r: 9, g: 8, b: 7 }, fog_distance: 30, sun_bearing: -1 };
  stage.give(CONTROL, serverFrame("Environment", fields));
  expect(told).toEqual([{ time: 18, daySeconds: 240, fog: [9, 8, 7], fogDistance: 30, sunBearing: -1 }]);
  expect([130, 160, 190, 100 + 240e6].map((now) => at(now).time)).toEqual([21, 0, 3, 18]);
  stage.welcome({}, 2);
  expect(at(200)).toEqual(usual);
});

test("the hour stays within a day, however short that is", () => {
  const stage = new Stage().welcome();
  stage.give(CONTROL, serverFrame("Environment", { time: 23, day_seconds: Number.MIN_VALUE }));
  expect(stage.session.room.environmentAt(1e9).time).toSatisfy((hour: number) => hour >= 0 && hour < 24);
});

test.each(["time", "day_seconds", "fog_distance", "sun_bearing"])("%s must be finite", (field) => {
  for (const value of [NaN, Infinity]) {
    const frame = serverFrame("Environment", { [field]: value });
    expect(() => new Stage().welcome().give(CONTROL, frame)).toThrow(/not finite/);
  }
});

test("a game is known until the next epoch, and its content is a hash", () => {
  const stage = new Stage().welcome();
  const games = heard(stage, "game");
  stage.give(CONTROL, serverFrame("GameInfo", { name: "tag", content: HASH }));
  expect([stage.session.room.game, ...games]).toEqual(Array(2).fill({ name: "tag", content: HASH }));
  expect(stage.welcome({}, 2).session.room.game).toBeUndefined();
  const astray = serverFrame("GameInfo", { name: "tag", content: "../v1/rooms" }, 2);
  expect(() => stage.give(CONTROL, astray)).toThrow(/64 hexadecimal digits/);
});

test("a fault is cleared once, by an empty one or by a new epoch", () => {
  const stage = new Stage().welcome();
  const events = heard(stage, "fault");
  const fault = { file: "main.luau", line: 3, message: "oops", stack: "main.luau:3" };
  for (const fields of [{}, fault, {}, {}, { message: "bare" }]) {
    stage.give(CONTROL, serverFrame("ScriptFault", fields));
  }
  const bare = { file: "", line: 0, message: "bare", stack: "" };
  expect(stage.session.room.fault).toEqual(bare);
  stage.welcome({}, 2).welcome({}, 3);
  expect(events.map((event) => event.fault)).toEqual([fault, undefined, bare, undefined]);
  expect(stage.session.room.fault).toBeUndefined();
});
