import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connect, Identity, type ConnectOptions } from "../../src/index.js";
import { beside, distance, join, operator, ownDaemon, record, sharedDaemon } from "../support/players.js";
import { listen, Relay } from "../support/relay.js";
import { serverFrame } from "../support/stage.js";

const daemon = sharedDaemon();

describe("connecting", () => {
  test("a secret makes the same player, who replaces their other client for good", async () => {
    const identity = Identity.generate();
    const first = await join(daemon(), { identity, name: "ann" });
    expect(first.world.player!.traits.player).toEqual({ id: identity.playerId, name: "ann" });
    expect([first.transport, first.rules.isOperator]).toEqual(["websocket", false]);
    const waiting = first.until(() => false).catch((error) => error);
    const second = await join(
      { url: new URL(daemon().url).host },
      { identity: Identity.fromSecret(identity.secret) },
    );
    expect(await waiting).toMatchObject({ code: "replaced" });
    expect([first.status.state, second.status.state]).toEqual(["closed", "connected"]);
  });

  test.each<[Partial<ConnectOptions>, string, RegExp]>([
    [{ world: "nowhere" }, "no_world", /no world/],
    [{ token: "wrong" }, "denied", /token/],
    [{ name: "x".repeat(65) }, "denied", /name/],
    [{ transport: "webtransport" }, "network", /no WebTransport/],
    [{ transport: "udp" as "auto" }, "invalid", /transport/],
    [{ url: "ws://127.0.0.1" }, "invalid", /HTTP address/],
    [{ url: undefined }, "invalid", /HTTP address/],
    [{ timeoutSeconds: NaN }, "invalid", /timeoutSeconds/],
    [{ name: 7 as never }, "invalid", /name/],
  ])("%o is refused as %s", async (options, code, reason) => {
    const failure = { name: "WorlddError", code, reason: expect.stringMatching(reason) };
    await expect(connect({ url: daemon().url, ...options })).rejects.toMatchObject(failure);
  });

  test.each<[number, string, string, RegExp]>([
    [200, "<html>", "network", /did not answer as a worldd server/],
    [200, '{"websocket": "file:///x"}', "network", /did not answer as a worldd server/],
    [200, " ".repeat(1 << 20), "network", /did not answer as a worldd server/],
    [403, '{"error": {"message": "not this host"}}', "forbidden", /not this host/],
    [502, "", "network", /502/],
  ])("a bad answer to /connect is named (%#)", async (status, body, code, reason) => {
    const { url } = await listen(() => [status, body]);
    await expect(connect({ url })).rejects.toMatchObject({ code, reason: expect.stringMatching(reason) });
  });

  test("a silent or absent server is named, and a signal gives up", async () => {
    const { url, http } = await listen(() => undefined);
    await expect(connect({ url, timeoutSeconds: 0.05 })).rejects.toThrow(/did not answer within/);
    await expect(connect({ url, signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
      name: "TimeoutError",
    });
    http.close().closeAllConnections();
    await expect(connect({ url })).rejects.toThrow(/can't reach/);
  });

  test("a WebSocket takes over from a WebTransport that opens and then stays silent", async () => {
    const silent = () => ({ readable: new ReadableStream(), writable: new WritableStream() });
    const close = vi.fn();
    onTestFinished(() => void vi.useRealTimers().unstubAllGlobals());
    const hasSaidHello = new Promise((write) => {
      vi.stubGlobal(
        "WebTransport",
        class {
          ready = Promise.resolve();
          closed = new Promise(() => {});
          datagrams = silent();
          incomingUnidirectionalStreams = new ReadableStream();
          createBidirectionalStream = async () => ({ ...silent(), writable: new WritableStream({ write }) });
          close = close;
        },
      );
    });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    const connecting = connect({ url: daemon().url, timeoutSeconds: 200, viewRadius: 1 });
    await hasSaidHello;
    await vi.advanceTimersByTimeAsync(101_000);
    const client = await connecting;
    expect([client.transport, close.mock.calls.length]).toEqual(["websocket", 1]);
    await client.close();
  });

  test("Node.js does not use its own WebSocket, which a dead server would keep open", async () => {
    const Own = vi.fn();
    vi.stubGlobal("WebSocket", Own);
    onTestFinished(() => void vi.unstubAllGlobals());
    await join(daemon());
    expect(Own).not.toHaveBeenCalled();
  });

  test("closing delivers what was sent, and ends all that waits", async () => {
    const [client, other] = [await join(daemon()), await join(daemon())];
    const statuses = record(client, "status");
    const cell = beside(client, 0, 0, 5);
    // Its answer may or may not come in time.
    client.setBlock(cell, "stone").catch(() => {});
    const waits = [client.walkTo([90, 0, 0]), client.until(() => false)];
    const codes = Promise.all(waits.map((wait) => wait.catch((error) => error.code)));
    await client.close();
    expect(await codes).toEqual(["closed", "closed"]);
    await expect(client.undo()).rejects.toMatchObject({ code: "closed" });
    await expect.poll(() => statuses.map(({ state }) => state)).toEqual(["closed"]);
    await other.until(
      () => !other.world.node(client.world.player!.id) && other.world.block(cell) === "stone",
    );
  });
});

describe("reconnecting", () => {
  test("a player survives a restart, with their place, their hand and an edit made meanwhile", async () => {
    const server = await ownDaemon();
    const client = await join(server);
    const [statuses, resets] = [record(client, "status"), record(client, "reset")];
    await client.teleport(beside(client, 40, 0, 0));
    await client.until(() => client.hasView && client.isAtRest);
    const [place, ground] = [client.position, beside(client, 2, -1, 0)];
    client.hold("dirt");

    await server.stop();
    await client.until(() => client.status.state === "reconnecting");
    const requests = [
      client.setBlock(beside(client, 1, 0, 1), "stone"),
      client.place({ cell: ground, face: 3 }),
    ];
    expect(client.world.block(beside(client, 1, 0, 1))).toBe("stone");
    expect(() => client.send("anything")).toThrow(/reconnecting/);
    client.setViewRadius(1);
    await server.resume();

    await Promise.all(requests);
    await client.until(() => client.hasView);
    expect(distance(client.position, place)).toBeLessThan(0.01);
    expect(await server.block(beside(client, 1, 0, 1))).toBe("stone");
    expect(client.world.block(beside(client, 2, 0, 0))).toBe("dirt");
    expect(statuses[0]).toMatchObject({ state: "reconnecting", error: { code: "stopping" } });
    expect([statuses.at(-1), resets.length, client.stats.reconnects]).toEqual([{ state: "connected" }, 1, 1]);
    expect(client.world.view!.radius).toBe(1);
    await client.walkTo(beside(client, 0, 0, -2));
  });

  test("a request whose answer was lost is repeated by its id, and applies once", async () => {
    const relay = await Relay.to(daemon());
    const client = await operator(daemon(), { url: relay.url });
    const cell = beside(client, -4, 0, 0);
    await client.setBlock(cell, "stone");
    await client.setBlock(cell, "dirt");
    let lost: object | undefined;
    relay.passes = ({ type, fields }) => {
      if (type !== "EditResult" || lost) return true;
      lost = { edit: fields.edit, changed: 1 };
      relay.client.terminate();
      return false;
    };
    expect(await client.undo()).toMatchObject(lost!);
    expect([await daemon().block(cell), client.stats.reconnects]).toEqual(["stone", 1]);
  });

  test("without reconnect, a lost connection fails its requests and undoes them", async () => {
    const relay = await Relay.to(daemon());
    const client = await join(relay, { reconnect: false });
    const cell = beside(client, 0, 3, -4);
    relay.client.terminate();
    await expect(client.setBlock(cell, "stone")).rejects.toMatchObject({ code: "network" });
    expect([client.status.state, client.world.block(cell)]).toEqual(["closed", "air"]);
  });
});

describe("a server's bad message", () => {
  const view = (fields = {}) => [2, ...serverFrame("View", { unload: new Uint8Array(), ...fields })];

  test.each<[string, Uint8Array | string, RegExp]>([
    ["truncated", Uint8Array.from(view().slice(0, -3)), /length is not what it says/],
    ["with two frames", Uint8Array.from([...view(), ...view().slice(1)]), /length is not what it says/],
    ["oversized", new Uint8Array(5 << 20), /payload size|over the limit/],
    ["out of range", Uint8Array.from(view({ radius: 200 })), /view is too large/],
    ["empty", new Uint8Array(), /must be binary/],
    ["text", "hello", /must be binary/],
  ])("%s ends the client with a protocol error", async (_, message, reason) => {
    const relay = await Relay.to(daemon());
    const client = await join(relay);
    const closed = once(relay.client, "close");
    relay.client.send(message);
    const failure = { name: "WorlddError", code: "protocol", reason: expect.stringMatching(reason) };
    await expect(client.until(() => false)).rejects.toMatchObject(failure);
    expect(client.status.state).toBe("closed");
    await closed;
  });

  test("is not one that has a later version's channel or close code", async () => {
    const relay = await Relay.to(daemon());
    const client = await join(relay);
    const statuses = record(client, "status");
    relay.client.send(Uint8Array.of(9, 1, 2, 3));
    relay.client.close(4077, "moving house");
    await client.until(() => client.stats.reconnects === 1 && statuses.length > 0);
    expect(statuses[0]!.error).toMatchObject({ code: "unknown", reason: "moving house" });
  });
});
