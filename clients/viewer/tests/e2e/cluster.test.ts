import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Vec3 } from "worldd-client";
import { ownerFirst, startCluster } from "../support/cluster";
import { settled, visit } from "../support/index";
import {
  above,
  captureMouse,
  click,
  face,
  serve,
  holdUntil,
  restingPlace,
  target,
  useBrowser,
} from "./playing";

const browser = useBrowser();

const hostOf = (page: Page) => page.evaluate(() => new URL(window.worldd!.client.url).origin);
const blockAt = (page: Page, cell: Vec3) =>
  page.evaluate((cell) => window.worldd!.client.world.block(cell), cell);

/** Places a block on the ground by a click, and gives its cell and key. */
async function build(page: Page, yaw: number): Promise<[Vec3, string]> {
  await face(page, yaw, -0.6);
  const cell = above(await target(page));
  await click(page, "right");
  await expect.poll(() => blockAt(page, cell)).not.toBe("air");
  return [cell, (await blockAt(page, cell))!];
}

test("a single daemon's world is built on in a cluster, through a kill and a drain", async () => {
  const single = await serve();
  single.command("set", "3,1,-5", "bricks");
  await single.stop();
  const hosts = await startCluster(single.dataDir);
  const [first, entry, other] = await ownerFirst(hosts);
  // On a busy machine, a WebSocket would win the race.
  const params = { radius: 1, transport: "webtransport" };
  const page = await visit(browser(), entry!.command("link"), { params });
  await settled(page);
  const link = () =>
    page.evaluate(() => [window.worldd!.client.transport, window.worldd!.client.rules.isOperator]);
  expect([await hostOf(page), ...(await link())]).toEqual([first.url, "webtransport", true]);
  const built: [Vec3, string][] = [[[3, 1, -5], "bricks"]];
  await captureMouse(page);
  built.push(await build(page, 0));

  first.kill();
  await expect.poll(() => hostOf(page)).not.toBe(first.url);
  await settled(page);
  expect(await link()).toEqual(["webtransport", true]);
  expect(await page.evaluate(() => document.pointerLockElement !== null)).toBe(true);
  built.push(await build(page, 1));
  for (const [cell, key] of built) await expect.poll(() => other!.block(cell)).toBe(key);

  await holdUntil(page, "s", ([, , z]) => z > 1);
  const place = await restingPlace(page);
  const [second, third] = await ownerFirst(hosts);
  const dashboard = await visit(browser(), second.command("dashboard"), {
    context: { viewport: { width: 1280, height: 500 } },
  });
  await dashboard.getByRole("link", { name: "Cluster" }).click();
  const row = (name: string) => dashboard.getByRole("row").filter({ hasText: name });
  await expect.poll(() => row(second.name).innerText()).toMatch(/this host.*serving.*\s1\s+1\s+main/s);
  await expect.poll(() => row("host-").count()).toBe(2);
  await row(second.name).getByRole("button", { name: "Drain" }).click();
  await dashboard.getByRole("dialog").getByRole("button", { name: "Drain" }).click();
  await dashboard.getByText(`${second.name} is drained: 1 world moved.`).waitFor();
  await expect.poll(() => row(second.name).innerText()).toContain("drained");
  await expect.poll(() => row(third!.name).innerText()).toMatch(/\s1\s+1\s+main/);
  await expect.poll(() => hostOf(page)).toBe(third!.url);
  await settled(page);
  for (const [cell, key] of built) expect(await blockAt(page, cell)).toBe(key);
  expect(await restingPlace(page)).toEqual(place.map((it) => expect.closeTo(it, 1)));
}, 300_000);
