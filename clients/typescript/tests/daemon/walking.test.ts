import { setTimeout as pause } from "node:timers/promises";
import { expect, test } from "vitest";
import { yawOf, type Client, type WalkInput } from "../../src/index.js";
import { beside, distance, join, operator, ownDaemon, record, sharedDaemon } from "../support/players.js";

const daemon = sharedDaemon();

/** Waits until another player sees one where they predict themselves. */
async function agreed(client: Client, watcher: Client): Promise<void> {
  await client.until(() => client.isAtRest);
  const seen = () => watcher.world.node(client.world.player!.id)?.transform.position;
  await watcher.until(() => seen() && distance(seen()!, client.position) < 0.01);
}

test("walkTo climbs a block and arrives where others see it", async () => {
  const [client, watcher] = [await join(daemon()), await join(daemon())];
  await daemon().fill(beside(client, 3, 0, -1), beside(client, 8, 0, 1), "stone");
  await client.until(() => client.world.block(beside(client, 3, 0, 0)) === "stone");
  const goal = beside(client, 6, 1, 0);
  await client.walkTo(goal, { sprint: true });
  await agreed(client, watcher);
  expect(distance(client.position, goal)).toBeLessThan(0.5);
  expect(client.body).toMatchObject({ isOnGround: true, gait: "walking", mayFly: false });
});

test("a held command walks until it is let go, and a wall makes walkTo give up", async () => {
  const client = await join(daemon());
  const start = client.position;
  await daemon().fill(beside(client, -5, 0, -3), beside(client, -5, 3, 3), "stone");
  client.walk({ forward: 1, yaw: Math.PI / 2 });
  await client.until(() => client.position[0] < start[0] - 1);
  client.walk();
  await client.until(() => client.isAtRest);
  expect(client.body.yaw).toBeCloseTo(Math.PI / 2);
  const replaced = client.walkTo(beside(client, 0, 0, 30)).catch((error) => error.code);
  await expect(client.walkTo(beside(client, -9, 0, 0))).rejects.toMatchObject({ code: "stuck" });
  expect(await replaced).toBe("cancelled");
});

test("a frame loop walks, jumps on a tap and crouches", async () => {
  const [client, watcher] = [await join(daemon()), await join(daemon())];
  const start = client.position;
  const frames = async (input: WalkInput, isDone: () => boolean) => {
    for (client.update(input); !isDone(); client.update(input)) await pause(4);
  };
  await frames({ forward: 1, yaw: Math.PI }, () => client.position[2] > start[2] + 2);
  client.update({ forward: 1 });
  // No step is due so soon after the last, as a rule.
  client.update({ jump: true });
  await frames({}, () => client.position[1] > start[1] + 0.01 || client.isAtRest);
  expect(client.body.isOnGround).toBe(false);
  await frames({ crouch: true }, () => client.isAtRest && client.body.isCrouching);
  expect(client.body.height).toBe(1.5);
  await agreed(client, watcher);
  await frames({ crouch: true }, () => Math.abs(client.eyes[1] - start[1] - 1.35) < 0.01);
});

test("an operator flies, and a teleport brings a new view and drops the old", async () => {
  const client = await operator(daemon());
  const [home, goal] = [beside(client, 0, -1, 0), beside(client, 0, 3, -2)];
  await client.walkTo(goal, { fly: true });
  expect([client.body.gait, distance(client.position, goal) < 0.5]).toEqual(["flying", true]);
  client.walk();
  await client.until(() => client.isAtRest && client.body.isOnGround);
  const [unloads, teleports] = [record(client, "unload"), record(client, "teleport")];
  await client.teleport([-29_000_000.5, home[1] + 1, 29_000_000.25], { yaw: 1 });
  expect(client.hasView).toBe(false);
  await client.until(() => client.hasView);
  expect(client.position).toEqual([-29_000_000.5, home[1] + 1, 29_000_000.25]);
  expect(client.body.yaw).toBeCloseTo(1, 3);
  expect(client.world.block(home)).toBeUndefined();
  expect(client.world.block(beside(client, 0, -1, 0))).toBe(await daemon().block(beside(client, 0, -1, 0)));
  expect(unloads.length).toBeGreaterThanOrEqual(81);
  expect(teleports).toMatchObject([{ requested: true }]);
});

test("with trusted moves a client says where it is, and is put back if that is too fast", async () => {
  const server = await ownDaemon({ config: "[players]\ntrusted_moves = true\n[guests]\nteleport = false" });
  const [client, watcher] = [await join(server), await join(server)];
  await client.walkTo(beside(client, 2, 0, 0));
  await agreed(client, watcher);
  const place = beside(client, 0, 0, 3);
  client.moveTo(place, { yaw: -1 });
  const node = watcher.world.node(client.world.player!.id)!;
  await watcher.until(() => distance(node.transform.position, place) < 0.01);
  expect(yawOf(node.transform.rotation)).toBeCloseTo(-1, 2);
  client.moveTo(beside(client, 5000, 0, 0));
  await client.until(() => client.stats.corrections === 1);
  expect(client.position).toEqual(place);
  await expect(client.teleport([0, 90, 0])).rejects.toMatchObject({ name: "Refusal", code: "denied" });
});
