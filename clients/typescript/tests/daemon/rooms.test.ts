import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { join, operator, record, ROOT, sharedDaemon } from "../support/players.js";

const daemon = sharedDaemon({ game: "spleef" });

test("a game's index and its assets are fetched by their hashes", async () => {
  const client = await join(daemon());
  await client.until(() => client.game);
  expect(client.game!.name).toBe("Spleef");
  const { viewer, assets } = await client.fetchIndex(client.game!.content);
  const module = await client.fetchAsset(assets.get(viewer!)!);
  expect(Buffer.from(module)).toEqual(readFileSync(`${ROOT}/games/spleef/assets/banner.js`));
  const unknown = "0".repeat(client.game!.content.length);
  await expect(client.fetchAsset(unknown)).rejects.toMatchObject({ code: "not_found" });
});

test("a move to another room cancels a walk, and brings that room's environment", async () => {
  const client = await join(daemon());
  const [moves, states] = [record(client, "room"), record(client, "status")];
  const walk = client.walkTo([0.5, 65, -7]);
  await expect(walk).rejects.toMatchObject({ code: "cancelled" });
  await client.until(() => client.environment.fog);
  expect(client.environment).toMatchObject({ time: 16.5, fog: [0xe8, 0xb0, 0x88] });
  expect([moves, states]).toEqual([[{ name: expect.stringMatching(/^arena/), previous: "main" }], []]);
});

test("a kicked player is told why, and does not come back", async () => {
  const [guest, admin] = [await join(daemon(), { name: "Eve" }), await operator(daemon())];
  expect((await admin.complete("/kick E")).options).toEqual(["Eve"]);
  admin.say("/kick Eve be kind");
  await expect
    .poll(() => guest.status)
    .toMatchObject({
      state: "closed",
      error: { code: "kicked", reason: expect.stringContaining("be kind") },
    });
});
