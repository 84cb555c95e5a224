// Two single daemons stand in for a cluster, and the test adds the list of hosts to what they send.

import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { addressOf } from "../../../typescript/tests/support/hosts";
import { serverFrame } from "../../../typescript/tests/support/stage";
import { settled, visit } from "../support/index";
import { serve, useBrowser } from "./playing";

const browser = useBrowser();

const MODULE = `export default async function ({ client, hud, asset }) {
  const text = await (await fetch(asset("assets/word.txt"), { cache: "no-store" })).text();
  const image = Object.assign(new Image(), { src: asset("assets/picture.png") });
  await image.decode();
  hud.append([text, image.width, new URL(image.src).protocol, client.url].join(" "));
}`;

test("play and the game's module go on when the host that served the page dies", async () => {
  const first = await serve({ game: "parkour", dev: true });
  const config = `[web]\norigins = ["${first.url}"]`;
  const second = await serve({ game: "parkour", dev: true, config });
  for (const daemon of [first, second]) {
    daemon.save("assets/word.txt", "hello");
    daemon.save("assets/picture.png", PNG.sync.write(new PNG({ width: 5, height: 5 })));
    daemon.save("assets/board.js", MODULE);
  }
  const context = await browser().newContext({ viewport: { width: 480, height: 360 } });
  const hosts = serverFrame("Hosts", { hosts: [first, second].map(({ url }) => addressOf(url)) }, 0);
  let list = () => {};
  await context.routeWebSocket("**/play", (socket) => {
    socket.connectToServer();
    list = () => socket.send(Buffer.from([0, ...hosts]));
  });
  const page = await visit(browser(), first.url, { context, params: { radius: 1, transport: "websocket" } });
  await page.getByText(`hello 5 http: ${first.url}/`).waitFor();
  const titles = await page.evaluateHandle(() => {
    const seen: unknown[] = [];
    window.worldd!.client.on("status", () => seen.push(document.querySelector(".curtain h1")?.textContent));
    return seen;
  });

  list();
  await page.waitForFunction(() => window.worldd!.client.stats.bytesByMessage.Hosts);
  await first.stop("SIGKILL");
  await page.getByText(`hello 5 blob: ${second.url}/`).waitFor();
  await settled(page);
  expect(await titles.jsonValue()).toContain("Reconnecting…");
  expect(await page.locator(".curtain").isHidden()).toBe(true);
});
