// Faults on WebTransport's streams, which no real daemon makes.
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../src/index.js";
import { CLOSE_CODES } from "../src/errors.js";
import { addressOf } from "./support/hosts.js";
import { listen } from "./support/relay.js";
import { serverFrame, welcomeFrame } from "./support/stage.js";

function source<T = Uint8Array>() {
  let input!: ReadableStreamDefaultController<T>;
  const readable = new ReadableStream<T>({ start: (controller) => void (input = controller) });
  return { readable, input };
}

async function connectToFake() {
  const [control, datagrams, streams, close] = [source(), source(), source<ReadableStream>(), vi.fn()];
  vi.stubGlobal(
    "WebTransport",
    class {
      ready = Promise.resolve();
      closed = new Promise(() => {});
      datagrams = { ...datagrams, writable: new WritableStream() };
      incomingUnidirectionalStreams = streams.readable;
      createBidirectionalStream = async () => ({ ...control, writable: new WritableStream() });
      close = close;
    },
  );
  onTestFinished(() => void vi.unstubAllGlobals());
  const ways = { websocket: "ws://127.0.0.1/play", webtransport: "https://127.0.0.1/play" };
  const { url } = await listen(() => [200, JSON.stringify(ways)]);
  control.input.enqueue(welcomeFrame());
  const client = await connect({ url, transport: "webtransport", reconnect: false });
  const open = (...bytes: number[]) => {
    const { readable, input } = source();
    for (const byte of bytes) input.enqueue(Uint8Array.of(byte));
    streams.input.enqueue(readable);
    return input;
  };
  return { client, close, open, control: control.input, datagrams: datagrams.input };
}

type Fake = Awaited<ReturnType<typeof connectToFake>>;
const VIEW = serverFrame("View", { radius: 1, unload: new Uint8Array() });

test.each<[string, (fake: Fake) => void, RegExp]>([
  ["an oversized frame", ({ open }) => open(2, 255, 255, 255, 127), /over the limit/],
  [
    "a stream that ends within a frame",
    ({ open }) => open(2, ...VIEW.slice(0, -1)).close(),
    /within a frame/,
  ],
  [
    "a truncated datagram",
    ({ datagrams }) => datagrams.enqueue(VIEW.slice(0, -1)),
    /length is not what it says/,
  ],
  [
    "a frame of noise",
    ({ control }) => control.enqueue(Uint8Array.of(4, 0, 0, 0, 9, 9, 9, 9)),
    /outside its frame/,
  ],
])("%s ends the session with a protocol error", async (_, fault, reason) => {
  const fake = await connectToFake();
  fault(fake);
  const failure = { name: "WorlddError", code: "protocol", reason: expect.stringMatching(reason) };
  await expect(fake.client.until(() => false)).rejects.toMatchObject(failure);
  expect(fake.close).toHaveBeenCalledWith({ closeCode: 1 });
});

test("a stream from a later version is ignored, and close does not wait for ever on a silent server", async () => {
  const { client, open, close } = await connectToFake();
  open(9, 255, 255, 255, 255);
  open(2, ...VIEW);
  await client.until(() => client.world.view?.radius === 1);
  await client.close();
  expect([client.status.error!.code, close.mock.calls]).toEqual(["closed", [[{ closeCode: 0 }]]]);
});

test("a redirect at the login keeps to WebTransport, though the session's close code is missed", async () => {
  const ways = { websocket: "ws://127.0.0.1:0/play", webtransport: "https://127.0.0.1/play" };
  const dials = vi.fn((): [number, string] => [200, JSON.stringify(ways)]);
  const { url } = await listen(dials);
  const redirect = serverFrame("Redirect", { host: addressOf(url), room: "main", ticket: "seat" }, 0);
  const answers = [redirect, welcomeFrame()];
  vi.stubGlobal(
    "WebTransport",
    class {
      ready = Promise.resolve();
      close!: () => void;
      closed = new Promise((_, reject) => (this.close = () => reject(new Error("lost"))));
      datagrams = {};
      incomingUnidirectionalStreams = source().readable;
      async createBidirectionalStream() {
        const [{ readable, input }, answer] = [source(), answers.shift()!];
        const stop = { source: "stream", streamErrorCode: CLOSE_CODES.indexOf("moved") };
        setTimeout(() => input.enqueue(answer));
        return {
          readable,
          writable: new WritableStream({ start: (it) => answer === redirect && it.error(stop) }),
        };
      }
    },
  );
  onTestFinished(() => void vi.unstubAllGlobals());
  const client = await connect({ url, reconnect: false });
  onTestFinished(() => client.close());
  expect([client.transport, dials.mock.calls.length]).toEqual(["webtransport", 2]);
});
