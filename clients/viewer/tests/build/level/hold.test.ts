import { expect, test } from "vitest";
import { Hold } from "../../../src/build/level/hold";

/** A hold on a stand-in for the client, in a room of a game with the kit. */
function room() {
  const listeners = new Map<string, (event: object) => void>();
  const [sent, heard]: [string[], unknown[]] = [[], []];
  const nodes = new Map<number, object>();
  const client = {
    status: { state: "connected" },
    rules: { isOperator: true },
    world: {
      player: {},
      schemas: { commands: [{ name: "kit:edit" }] },
      nodes,
      node: (id: number) => nodes.get(id),
    },
    on: (name: string, listener: (event: object) => void) => listeners.set(name, listener),
    send: (_: string, { action }: { action: string }) => sent.push(action),
  };
  const hold = new Hold(client as never, {
    arrived: (isTest) => heard.push(isTest),
    failed: (text) => heard.push(text),
  });
  const emit = (...names: string[]) => names.forEach((name) => listeners.get(name)!({}));
  const answer = () =>
    nodes.set(7, { id: 7, traits: { "kit:editing": { levels: ["arena"], classes: "{}" } } });
  return { client, hold, sent, heard, emit, answer };
}

test("only an operator in a game with the kit is offered the tool", () => {
  const [plain, guest] = [room(), room()];
  plain.client.world.schemas.commands = [];
  guest.client.rules.isOperator = false;
  expect([room(), plain, guest].map(({ hold }) => hold.isOffered)).toEqual([true, false, false]);
});

test("passing the tab does not reset the game", () => {
  const { hold, sent } = room();
  hold.want(true);
  hold.update(0.2);
  hold.want(false);
  hold.update(1);
  expect(sent).toEqual([]);
});

test("a script that does not answer is noticed, and a late answer still counts", () => {
  const { hold, answer } = room();
  hold.want(true);
  hold.update(1);
  hold.update(1);
  expect(hold.isIgnored).toBe(false);
  hold.update(4);
  expect(hold.isIgnored).toBe(true);
  answer();
  hold.update(0);
  expect([hold.isIgnored, hold.offer?.levels]).toEqual([false, ["arena"]]);
});

test("a new epoch is opened again, and a close waits for the connection", () => {
  const { client, hold, sent, emit } = room();
  hold.want(true);
  hold.update(1);
  emit("reset");
  hold.update(0);
  client.status.state = "reconnecting";
  hold.want(false);
  expect(sent).toEqual(["open", "open"]);
  client.status.state = "connected";
  emit("reset");
  hold.update(0);
  hold.update(1);
  expect(sent).toEqual(["open", "open", "close"]);
});

test("a test is never held still, and the room is again on return", () => {
  const { hold, sent, heard, emit } = room();
  hold.want(true);
  hold.update(1);
  for (const action of ["play", "return"] as const) {
    hold.travel(action);
    hold.travel(action);
    emit("reset", "room");
    hold.update(1);
  }
  expect(sent).toEqual(["open", "play", "return", "open"]);
  expect(heard).toEqual([true, false]);
});

test("a Play that moves nobody says so once, and can be tried again", () => {
  const { hold, heard } = room();
  hold.travel("play");
  hold.update(20);
  hold.update(20);
  expect([hold.isTravelling, heard]).toEqual([false, [expect.stringContaining("has not moved you")]]);
});
