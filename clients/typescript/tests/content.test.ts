// Fetching by hash, from a server that answers as the test says.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { fetchContent, fetchIndex } from "../src/net/content.js";

const hashOf = (bytes: string | Uint8Array) => createHash("sha256").update(bytes).digest("hex");
const HASH = hashOf("ding");

async function serving(answer: (response: ServerResponse, path: string) => unknown): Promise<URL> {
  const server = createServer((request, response) => void answer(response, request.url!));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/behind/a/proxy/`);
}

async function indexOf(text: string) {
  return fetchIndex(await serving((response) => response.end(text)), hashOf(text), undefined);
}

test("an asset of many pieces arrives whole, from under the daemon's address", async () => {
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, at) => at % 251));
  const paths: string[] = [];
  const base = await serving((response, path) => paths.push(path) && response.end(bytes));
  expect(bytes.equals(await fetchContent(base, hashOf(bytes), undefined))).toBe(true);
  expect(paths).toEqual([`/behind/a/proxy/content/${hashOf(bytes)}`]);
});

test.each<[string, string, (response: ServerResponse) => unknown]>([
  ["other bytes", "protocol", (response) => response.end("dong")],
  ["too many bytes", "protocol", (response) => response.write(Buffer.alloc(2 << 20))],
  ["no such content", "not_found", (response) => response.writeHead(404).end()],
  ["a host that is refused", "forbidden", (response) => response.writeHead(403).end()],
  ["a proxy's failure", "network", (response) => response.writeHead(502).end("ding")],
  ["an answer that breaks off", "network", (response) => response.write("di", () => response.destroy())],
])("%s is the error %s", async (_, code, answer) => {
  await expect(fetchContent(await serving(answer), HASH, undefined, 1 << 20)).rejects.toMatchObject({ code });
});

test("what is no hash is not asked for, and a signal gives a fetch up", async () => {
  const stop = new AbortController();
  const base = await serving(() => stop.abort("enough"));
  await expect(fetchContent(base, "../connect", undefined)).rejects.toMatchObject({ code: "invalid" });
  expect(stop.signal.aborted).toBe(false);
  await expect(fetchContent(base, HASH, stop.signal)).rejects.toBe("enough");
});

test("an index gives its assets and its module, and later fields are skipped", async () => {
  const assets = `{"assets/hud.js": "${HASH}", "__proto__": "${HASH}"}`;
  expect(await indexOf(`{"name": "tag", "assets": ${assets}, "viewer": "assets/hud.js", "more": 1}`)).toEqual(
    {
      name: "tag",
      assets: new Map([
        ["assets/hud.js", HASH],
        ["__proto__", HASH],
      ]),
      viewer: "assets/hud.js",
    },
  );
  expect((await indexOf('{"name": "tag", "assets": {}, "viewer": null}')).viewer).toBeUndefined();
});

test.each([
  "ding",
  "null",
  '{"assets": {}}',
  '{"name": "tag", "assets": []}',
  '{"name": "tag", "assets": {"a": "no hash"}}',
  '{"name": "tag", "assets": {}, "viewer": "assets/missing.js"}',
])("%s is no index", (text) => expect(indexOf(text)).rejects.toThrow(/not a game's index/));
