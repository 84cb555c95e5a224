import { expect, test } from "vitest";
import { ownerFirst, startCluster } from "../../../viewer/tests/support/cluster.js";
import type { Ack } from "../../src/index.js";
import { join } from "../support/players.js";

const EDITS_AT_ONCE = 4;
const EDITS_AT_EACH_HOST = 20;

test("edits go on through a drain and a kill, and each applies once", async () => {
  const hosts = await startCluster();
  const [first, entry] = await ownerFirst(hosts);
  const client = await join(entry!, { token: entry!.token, viewRadius: 1 });
  expect([client.url, client.transport]).toEqual([`${first.url}/`, "websocket"]);

  const acks: Ack[] = [];
  let [sent, isDone] = [0, false];
  const building = Promise.all(
    Array.from({ length: EDITS_AT_ONCE }, async () => {
      while (!isDone) {
        const index = sent++;
        acks.push(await client.setBlock([2 + (index & 15), 1 + (index >> 8), (index >> 4) & 15], "bricks"));
      }
    }),
  );
  const buildAwayFrom = async (host?: { url: string }) => {
    await Promise.race([building, client.until(() => client.url !== `${host?.url}/`)]);
    const enough = acks.length + EDITS_AT_EACH_HOST;
    await Promise.race([building, client.until(() => acks.length >= enough)]);
  };

  await buildAwayFrom();
  await entry!.api(`/v1/cluster/hosts/${first.name}/drain`, {});
  await buildAwayFrom(first);
  const second = hosts.find(({ url }) => client.url === `${url}/`)!;
  second.kill();
  await buildAwayFrom(second);
  isDone = true;
  await building;

  expect(acks.filter(({ changed }) => changed !== 1)).toEqual([]);
  expect(new Set(acks.map(({ edit }) => edit)).size).toBe(sent);
  const { blocks } = await first.api(`census?min=2,1,0&max=17,${1 + (sent >> 8)},15`);
  expect(blocks).toEqual({ bricks: sent });
}, 240_000);
