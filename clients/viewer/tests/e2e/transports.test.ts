import { createSocket } from "node:dgram";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { binary, play, python, settled, visit } from "../support/index";
import {
  above,
  captureMouse,
  click,
  face,
  holdUntil,
  hueAt,
  restingPlace,
  run,
  serve,
  target,
  useBrowser,
} from "./playing";

const browser = useBrowser(["--host-resolver-rules=MAP worldd.test 127.0.0.1"]);

describe.each(["webtransport", "websocket"])("over %s", (transport) => {
  const params = { transport };

  test("a newcomer sees terrain, walks, and places a block that Python and Rust see", async () => {
    const daemon = await serve();
    const page = await play(browser(), daemon, { params });
    expect(await page.evaluate(() => window.worldd!.client.transport)).toBe(transport);
    expect([await hueAt(page, 0.3, 0.15), await hueAt(page, 0.1, 0.7)]).toEqual(["blue", "green"]);

    await holdUntil(page, "w", ([, , z]) => z < -3);
    const [x, y, z] = await restingPlace(page);
    expect([Math.floor(x), y]).toEqual([0, 1]);
    expect(z).toBeLessThan(-3);

    await captureMouse(page);
    await face(page, 0, -0.45);
    const cell = above(await target(page));
    const at = cell.join(",");
    const inPython = run(python(), ["clients/python/examples/watch.py", daemon.dataDir, at, "bricks"]);
    // It goes to the first cell, which is out of the way.
    const inRust = run(binary("builder"), [daemon.dataDir, "Rust", `9,5,${cell[2]}`, at]);
    await expect.poll(inPython).toBe("joined\n");
    await expect.poll(inRust).toContain(`${at}: air`);
    await click(page, "right");
    await expect.poll(inPython).toContain(`${at} holds bricks`);
    await expect.poll(inRust).toContain(`${at}: bricks`);
    await expect.poll(() => hueAt(page, 0.5, 0.45)).toBe("red");
  });

  test("the operator undoes a fill, and plays on after a restart", async () => {
    const daemon = await serve();
    const page = await play(browser(), daemon, { params, operator: true });
    const wall = { op: "fill", min: [-4, 1, -5], max: [4, 6, -4], pattern: "bricks" };
    const fill = () => page.evaluate((op) => window.worldd!.client.bulk([op]), wall);
    expect(await fill()).toMatchObject({ changed: 108 });
    await expect.poll(() => hueAt(page, 0.4, 0.3)).toBe("red");
    await page.keyboard.press("Control+z");
    await expect.poll(() => hueAt(page, 0.4, 0.3)).toBe("blue");
    expect(await daemon.block(wall.min)).toBe("air");

    await holdUntil(page, "s", ([, , z]) => z > 1);
    const before = await restingPlace(page);
    await daemon.stop();
    await expect.poll(() => page.locator(".curtain").innerText()).toContain("Reconnecting…");
    await daemon.resume();
    await settled(page);
    expect(await page.locator(".curtain").isVisible()).toBe(false);
    expect(await page.evaluate(() => window.worldd!.client.transport)).toBe(transport);
    expect((await restingPlace(page))[2]).toBeCloseTo(before[2], 1);
    expect(await hueAt(page, 0.1, 0.7)).toBe("green");

    await captureMouse(page);
    await face(page, 0, -0.45);
    const cell = above(await target(page));
    await click(page, "right");
    await expect.poll(() => daemon.block(cell)).toBe("bricks");
  });
});

test("where UDP gets no answer, the page falls back to WebSocket by itself", async () => {
  const daemon = await serve();
  const silent = createSocket("udp4").bind(0, "127.0.0.1");
  onTestFinished(() => void silent.close());
  await once(silent, "listening");
  let packets = 0;
  silent.on("message", () => packets++);
  const context = await browser().newContext({ viewport: { width: 320, height: 200 } });
  await context.route("**/connect", async (route) => {
    const ways = await (await route.fetch()).json();
    await route.fulfill({
      json: { ...ways, webtransport: `https://127.0.0.1:${silent.address().port}/play` },
    });
  });
  const page = await play(browser(), daemon, { context });
  expect(await page.evaluate(() => window.worldd!.client.transport)).toBe("websocket");
  expect(packets).toBeGreaterThan(0);
});

test("over plain HTTP by another name, with no WebTransport or locks, two tabs join as two players", async () => {
  const daemon = await serve({ config: '[web]\nhosts = ["worldd.test"]\n[guests]\nenabled = true' });
  const context = await browser().newContext({ viewport: { width: 320, height: 200 } });
  const open = async () => {
    const page = await visit(browser(), daemon.url.replace("127.0.0.1", "worldd.test"), {
      context,
      params: { radius: 1 },
    });
    await settled(page);
    return page;
  };
  const first = await open();
  expect(await first.evaluate(() => [isSecureContext, window.worldd!.client.transport])).toEqual([
    false,
    "websocket",
  ]);
  await open();
  await first.waitForFunction(() => window.worldd!.client.world.nodes.size === 2);
});

test("a page joins after the certificate has renewed twice, and one that was connected stays", async () => {
  const daemon = await serve({ config: "[web]\ncertificate_renewal_seconds = 2" });
  const options = {
    params: { transport: "webtransport", radius: 1 },
    context: { viewport: { width: 320, height: 200 } },
  };
  const hashes = async () =>
    (await daemon.api<{ certificate_hashes: string[] }>("/connect")).certificate_hashes;
  const early = await play(browser(), daemon, options);
  const old = await hashes();
  await expect.poll(async () => (await hashes()).filter((hash) => old.includes(hash))).toEqual([]);

  await play(browser(), daemon, options);
  await early.waitForFunction(() => window.worldd!.client.world.nodes.size === 2);
  expect(await early.evaluate(() => window.worldd!.client.stats.reconnects)).toBe(0);
});
