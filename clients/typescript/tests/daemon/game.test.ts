import { expect, test } from "vitest";
import type { Client, Vec3 } from "../../src/index.js";
import { toLocal, toWorld } from "../../src/transform.js";
import { distance, join, operator, record, sharedDaemon } from "../support/players.js";

const daemon = sharedDaemon({ example: "playground" });

async function find(client: Client, name: string) {
  await client.until(() => client.world.find(name));
  return client.world.find(name)!;
}

test("traits of every kind are read by name, and only an operator writes another's", async () => {
  const [guest, admin] = [await join(daemon()), await operator(daemon())];
  const [gadget, theirs] = [await find(guest, "gadget"), await find(admin, "gadget")];
  expect(gadget.traits.gadget).toEqual({
    ...{
      enabled: true,
      level: 3,
      offset: -7,
      serial: 2n ** 64n - 1n,
      weight: 2.5,
      charge: 1,
      color: "green",
    },
    ...{ label: "<img src=x onerror=alert(1)>", secret: Uint8Array.of(1, 2, 3), target: [1, 2, 3] },
    ...{ facing: [0, 0, 0, 1], scores: [10, 20, 30], range: { low: -1, high: 9 }, friend: null },
    power: { variant: "battery", value: { volts: 1.5 } },
  });
  expect(() => guest.write(gadget, "gadget", "level", 4)).toThrow(/only the server writes/);
  expect(() => admin.write(theirs, "gadget", "level", 256)).toThrow(/gadget.level does not fit/);
  expect(() => admin.write(theirs, "gadget", "height", 1)).toThrow(/no such field/);

  const changes = record(guest, "nodeChanged");
  admin.write(theirs, "gadget", "charge", 0.5);
  admin.write(theirs, "gadget", "friend", theirs.id);
  expect(theirs.traits.gadget!.charge).toBe(128 / 255);
  await guest.until(() => gadget.traits.gadget!.friend === gadget.id && gadget.traits.gadget!.charge !== 1);
  expect(gadget.traits.gadget!.charge).toBeCloseTo(128 / 255, 6);
  await guest.useNode(gadget);
  await guest.until(() => gadget.traits.gadget!.enabled === false);
  expect(changes.some(({ node }) => node === gadget)).toBe(true);
});

test("of quick writes the last stands, and a vetoed one is undone", async () => {
  const [ann, bob] = [await join(daemon()), await join(daemon())];
  const own = ann.world.player!;
  await ann.until(() => own.traits.mood);
  const [refusals, mottoes] = [record(ann, "refused"), new Set()];
  for (let count = 0; count < 1000; count++) ann.write(own, "mood", "motto", `motto ${count}`);
  ann.on("nodeChanged", () => mottoes.add(own.traits.mood!.motto));
  await bob.until(() => bob.world.node(own.id)?.traits.mood?.motto === "motto 999");
  expect(bob.world.node(own.id)!.traits.mood).not.toHaveProperty("sayings");
  expect(() => bob.write(own.id, "mood", "motto", "mine")).toThrow(/does not own/);

  ann.write(own, "mood", "motto", "forbidden");
  await ann.until(() => refusals.length > 0 && own.traits.mood!.motto === "motto 999");
  expect(refusals).toMatchObject([{ refusal: { code: "vetoed" }, write: { node: own.id, field: "motto" } }]);
  expect(mottoes).toEqual(new Set(["motto 999", "forbidden"]));
});

test("commands go both ways, and too many are refused", async () => {
  const client = await join(daemon());
  const [commands, refusals] = [record(client, "command"), record(client, "refused")];
  const [appeared, removed] = [record(client, "nodeAppeared"), record(client, "nodeRemoved")];
  expect(() => client.send("said", {})).toThrow(/only by the server/);
  expect(() => client.send("say", { text: 7 })).toThrow(/say.text does not fit/);
  for (let count = 0; count < 40; count++) client.send("say", { text: "héllo" });
  await client.until(() => commands.length + refusals.length === 40);
  expect(commands[0]).toEqual({ name: "said", value: { from: client.world.player!.id, text: "héllo" } });
  expect(refusals[0]).toMatchObject({ command: "say", refusal: { code: "rate" } });

  const other = await join(daemon());
  const isOther = ({ node }: (typeof removed)[0]) => node.id === other.world.player!.id;
  await client.until(() => appeared.some(isOther));
  await other.close();
  await client.until(() => removed.some(isOther));
});

test("a moving structure is read, pointed at, edited and ridden", async () => {
  const client = await operator(daemon(), { viewRadius: 3 });
  const { world } = client;
  const [ship, lantern] = [await find(client, "ship"), await find(client, "lantern")];
  await client.until(() => ship.hasBlocks);
  expect([ship.children.map(({ name }) => name), lantern.parent?.id]).toEqual([["lantern"], ship.id]);
  expect([world.block([2, 0, 3], ship.id), world.block([90, 0, 0], ship.id)]).toEqual(["oak_planks", "air"]);

  const first = client.shown(ship)!.position;
  await client.until(() => distance(client.shown(ship)!.position, first) > 0.2);
  const shown = client.shown(ship)!;
  expect(distance(client.shown(lantern)!.position, toWorld(shown, [0.5, 4.3, -1.5]))).toBeLessThan(0.01);
  const hit = world.castRay(toWorld(shown, [1.5, 5, 2.5]), [0, -1, 0], 10);
  expect(hit).toMatchObject({ grid: ship.id, cell: [1, 0, 2], face: 3, distance: expect.closeTo(4) });

  const [changes, cell] = [record(client, "structure"), [2, 17, 0] as Vec3];
  const answer = client.setBlock(cell, "stone", { grid: ship.id });
  expect(world.chunk([0, 1, 0], ship.id)).toBeDefined();
  await answer;
  await client.until(() => world.block(cell, ship.id) === "stone");
  expect(changes[0]).toMatchObject({ position: [0, 1, 0] });

  // The ship sails on while a teleport is under way, so a slow machine may miss the deck.
  while (client.body.carrier !== ship.id) {
    await client.teleport(toWorld(ship.transform, [0.5, 1.2, 0]));
    await client.until(() => client.body.isOnGround);
  }
  await client.until(() => world.player!.carrier === ship);
  const onDeck = () => toLocal(client.shown(ship)!, client.shown(world.player!)!.position);
  const boarded = client.position;
  await client.until(() => distance(client.position, boarded) > 1);
  expect(onDeck()[1]).toBeCloseTo(1, 1);
  expect(distance(onDeck(), world.player!.localTransform.position)).toBeLessThan(0.1);
});
