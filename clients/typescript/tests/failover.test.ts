// Two single daemons stand in for a cluster, and the test gives the client the list of hosts.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../../viewer/tests/support/browser.js";
import { bundle } from "./support/bundle.js";
import type * as Inner from "./support/inner.js";
import { ownDaemon, ROOT } from "./support/players.js";

test("over WebTransport, a host that dies without a word is left for another", async () => {
  const site = mkdtempSync(join(tmpdir(), "worldd-site-"));
  onTestFinished(() => rmSync(site, { recursive: true }));
  await bundle(join(ROOT, "clients/typescript/tests/support/inner.ts"), site);
  writeFileSync(join(site, "index.html"), "<!doctype html>");
  const first = await ownDaemon({ viewerDir: site });
  const second = await ownDaemon({ config: `[web]\norigins = ["${first.url}"]` });
  const browser = await launch();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(first.url);

  const connection = await (
    await page.evaluateHandle<typeof Inner>('import("/client.js")')
  ).evaluateHandle(
    async ({ readOptions, Session, Connection }, hosts) => {
      const [route, login] = readOptions({ url: hosts[0]!, viewRadius: 1, reconnect: false });
      const session = new Session(login);
      const connection = new Connection(session, route);
      session.cluster.hosts = hosts;
      await connection.open();
      return connection;
    },
    [first.url, second.url],
  );
  const state = () =>
    connection.evaluate(({ status, host, transport }) => [status.state, host.origin, transport]);
  expect(await state()).toEqual(["connected", first.url, "webtransport"]);
  await first.stop("SIGKILL");
  await expect.poll(state, { timeout: 12_000 }).toEqual(["connected", second.url, "webtransport"]);
});
