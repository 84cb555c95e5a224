import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect, WorlddError, type Client, type ConnectOptions } from "../src/index.js";
import { Search } from "../src/net/search.js";
import { Cluster } from "../src/session/cluster.js";
import { MockHost } from "./support/hosts.js";
import { record } from "./support/players.js";
import { serverFrame } from "./support/stage.js";

const pair = () => MockHost.cluster(2) as Promise<[MockHost, MockHost]>;

async function enter({ url }: MockHost, options: Partial<ConnectOptions> = {}): Promise<Client> {
  const client = await connect({ url, reconnect: false, ...options });
  onTestFinished(() => client.close());
  return client;
}

const arrival = (client: Client, { url }: MockHost) =>
  client.until(() => client.status.state === "connected" && client.url === `${url}/`);
const ending = (client: Client) => client.until(() => false).catch((error: WorlddError) => error);

/** Moves the clock on, and no timer. */
function skip(seconds: number): void {
  const later = performance.now.bind(performance);
  const spy = vi.spyOn(performance, "now").mockImplementation(() => later() + seconds * 1000);
  onTestFinished(() => spy.mockRestore());
}

test("redirects at the login are followed as the same player, with each ticket", async () => {
  const [a, b, c] = (await MockHost.cluster(3)) as [MockHost, MockHost, MockHost];
  a.admit = () => a.redirect(b, "arena-1", "first");
  b.admit = () => b.redirect(c, "arena-2", "second");
  const client = await enter(a, { world: "arena", token: "secret" });
  expect([client.url, client.room, client.stats.reconnects]).toEqual([`${c.url}/`, "arena-2", 0]);
  expect([a, b, c].flatMap((it) => it.asked)).toEqual([
    ["arena", undefined],
    ["arena-1", "first"],
    ["arena-2", "second"],
  ]);
  const { public_key, capabilities } = a.received("Hello")[0]!;
  expect(capabilities & 64).toBe(64);
  expect(c.received("Hello")[0]).toMatchObject({ public_key, token: "secret" });
});

test("a redirect in play leads to another room, and its ticket is not shown after the Welcome", async () => {
  const [a, b] = await pair();
  const client = await enter(a);
  const [states, rooms] = [record(client, "status"), record(client, "room")];
  const edit = client.setBlock([0, 0, 0], "stone").catch(({ code }) => code);
  a.redirect(b, "arena", "seat");
  await arrival(client, b);
  await expect.poll(() => rooms).toEqual([{ name: "arena", previous: "main" }]);
  expect(states).toMatchObject([{ state: "reconnecting", error: { code: "moved" } }, { state: "connected" }]);
  expect([await edit, b.received("Edit")]).toEqual(["cancelled", []]);
  b.cut();
  await arrival(client, a);
  expect([b.asked, a.asked[1]]).toEqual([[["arena", "seat"]], ["arena", undefined]]);
});

test("a silent host is pinged, and left after 3 s, and an edit is repeated under its id", async () => {
  const [a, b] = await pair();
  a.admit = () => a.welcome("arena-1");
  const client = await enter(a, { world: "arena" });
  a.list();
  a.isSilent = true;
  const [began, pings] = [performance.now(), a.received("Ping").length];
  const edit = client.setBlock([0, 0, 0], "stone");
  await arrival(client, b);
  expect(performance.now() - began).toSatisfy((ms: number) => ms > 2900 && ms < 10_000);
  expect(a.received("Ping").length).toBeGreaterThan(pings);
  await expect.poll(() => b.received("Edit").length).toBe(1);
  expect([b.asked, b.received("Edit")]).toEqual([[["arena-1", undefined]], a.received("Edit")]);
  b.send(serverFrame("EditResult", { request: b.received("Edit")[0]!.request, edit: 7 }));
  expect(await edit).toMatchObject({ edit: 7 });
});

test.each(["stopping", "timeout", "moved"] as const)("a close as %s leads to another host", async (code) => {
  const [a, b] = await pair();
  const client = await enter(a);
  a.close(code);
  await arrival(client, b);
});

test("any other close ends the search", async () => {
  const [a, b] = await pair();
  const client = await enter(a);
  b.admit = () => b.close("full");
  a.cut();
  expect([await ending(client), a.asked.length]).toMatchObject([{ code: "full" }, 1]);
});

test("if the room has gone with its host, it asks for what it first asked for, once", async () => {
  const [a, b] = await pair();
  a.admit = () => a.welcome("arena-1");
  b.admit = ({ world }) => (world === "arena" ? b.welcome("arena-2") : b.close("no_world"));
  const client = await enter(a, { world: "arena" });
  a.cut();
  await arrival(client, b);
  expect([client.room, ...b.asked.map(([world]) => world)]).toEqual(["arena-2", "arena-1", "arena"]);
  a.admit = () => a.close("no_world");
  b.cut();
  expect([await ending(client), a.asked.length]).toMatchObject([{ code: "no_world" }, 3]);
});

test("the ticket is kept past a host that does not answer, and dropped with its room", async () => {
  const [a, b] = await pair();
  const client = await enter(a);
  b.isSilent = true;
  a.admit = ({ world }) => (world ? a.close("no_world") : a.welcome("lobby"));
  a.redirect(b, "arena", "seat");
  await client.until(() => client.room === "lobby");
  expect(a.asked.slice(1)).toEqual([
    ["arena", "seat"],
    [undefined, undefined],
  ]);
});

test("a host that shows signs of life is waited for", async () => {
  const [a, b] = await pair();
  a.admit = async () => {
    for (let second = 0; second < 4; second++) await sleep(1000).then(() => a.list());
    a.welcome("main");
  };
  await enter(a);
  expect([a.asked.length, b.asked.length]).toEqual([1, 0]);
});

test.each([false, true])("it gives up after 30 s, with reconnect %s", async (reconnect) => {
  const [a, b] = await pair();
  const client = await enter(a, { reconnect });
  const states = record(client, "status");
  for (const host of [a, b]) host.admit = () => host.close("stopping");
  a.cut();
  await expect.poll(() => b.asked.length).toBeGreaterThan(1);
  skip(30);
  await expect.poll(() => states[1]?.state).toBe(reconnect ? "reconnecting" : "closed");
  if (!reconnect) return;
  b.admit = () => b.welcome("main");
  await arrival(client, b);
});

test("closing or aborting ends a search", async () => {
  const [a, b] = await pair();
  const [client, patience] = [await enter(a), new AbortController()];
  for (const host of [a, b]) host.admit = () => host.close("stopping");
  a.cut();
  await client.until(() => client.status.state === "reconnecting");
  await client.close();
  b.admit = () => patience.abort("enough");
  await expect(enter(a, { signal: patience.signal })).rejects.toBe("enough");
  await sleep(600);
  expect([a.asked.length, b.asked.length]).toEqual([2, 1]);
});

test("a program that is busy for seconds does not blame its host", async () => {
  const [a, b] = await pair();
  const client = await enter(a);
  for (const end = performance.now() + 4000; performance.now() < end; client.update())
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  await sleep(600);
  expect([client.status.state, client.stats.reconnects, b.asked]).toEqual(["connected", 0, []]);
});

test("a single daemon has longer, and is not dialled again without reconnect", async () => {
  const daemon = await MockHost.start();
  const client = await enter(daemon);
  daemon.isSilent = true;
  await sleep(4000);
  expect(client.status.state).toBe("connected");
  daemon.close("stopping");
  expect([await ending(client), daemon.asked.length]).toMatchObject([{ code: "stopping" }, 1]);
});

test("a page from https is not sent to http", async () => {
  const [a, b] = await pair();
  vi.stubGlobal("location", { protocol: "https:" });
  onTestFinished(() => void vi.unstubAllGlobals());
  a.admit = () => a.redirect(b, "main", "seat");
  const reason = expect.stringContaining(`from https to ${b.url}`);
  await expect(enter(a)).rejects.toMatchObject({ code: "forbidden", reason });
  expect(b.asked).toEqual([]);
});

test("a host whose URL is not HTTP's breaks the protocol", async () => {
  const daemon = await MockHost.start();
  daemon.peers = [{ url: "nonsense" }];
  await expect(enter(daemon)).rejects.toMatchObject({ code: "protocol" });
});

test("hosts are tried in turn from a random one, the failed one last, and never from https to http", () => {
  const hosts = ["https://a.test", "https://b.test", "https://c.test", "http://d.test"];
  const cluster = Object.assign(new Cluster(), { hosts });
  const [home, lost] = [new URL(hosts[0]!), new WorlddError("network", "lost")];
  const round = () => {
    const search = new Search(cluster, home, 0);
    const tries = [0, 1, 2].map(() => search.next(home, lost, 0));
    return tries.map(([url, pauseMs]) => url.host[0]! + pauseMs).join();
  };
  expect(new Set(Array.from({ length: 100 }, round))).toEqual(new Set(["b0,c250,a250", "c0,b250,a250"]));
  cluster.hosts = hosts.slice(3);
  expect(round).toThrow("from https to http://d.test");
});
