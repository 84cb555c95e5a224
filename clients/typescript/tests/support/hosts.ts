import { onTestFinished } from "vitest";
import { WebSocketServer, type WebSocket } from "ws";
import { CLOSE_CODES } from "../../src/errors.js";
import type { ClientMessage, Hello, Host } from "../../src/generated/wire.js";
import { readRoot, type Variant } from "../../src/wire/flat.js";
import { CONTROL } from "../../src/wire/frames.js";
import { listen } from "./relay.js";
import { serverFrame, welcomeFrame } from "./stage.js";

export const addressOf = (http: string): Host => ({
  quic: "127.0.0.1:1",
  http,
  certificate: new Uint8Array(32),
});

/** One host of a scripted cluster, over WebSocket. */
export class MockHost {
  url = "";
  /** What it lists at a login. With none it is a single daemon. */
  peers: { url: string }[] = [];
  /** While set, it answers nothing, and closes nothing. */
  isSilent = false;
  /** What it does after a `Proof`. */
  admit = ({ world = "main" }: Hello): unknown => this.welcome(world);
  readonly #received: Variant[] = [];
  /** The newest client's. */
  #socket!: WebSocket;

  static async cluster(count: number): Promise<MockHost[]> {
    const hosts = await Promise.all(Array.from({ length: count }, () => MockHost.start()));
    for (const host of hosts) host.peers = hosts;
    return hosts;
  }

  static async start(): Promise<MockHost> {
    const host = new MockHost();
    const { http, url } = await listen(() =>
      host.isSilent ? undefined : [200, JSON.stringify({ websocket: `ws${host.url.slice(4)}/play` })],
    );
    host.url = url;
    const sockets = new WebSocketServer({ server: http }).on("connection", (socket) => {
      host.#socket = socket.on("error", () => {});
      socket.on("message", (bytes: Buffer) => host.#take(readRoot("ClientFrame", bytes).message as Variant));
    });
    onTestFinished(() => sockets.clients.forEach((socket) => socket.terminate()));
    return host;
  }

  received<Type extends keyof ClientMessage>(wanted: Type): ClientMessage[Type][] {
    return this.#received.filter(({ type }) => type === wanted).map(({ fields }) => fields as never);
  }

  /** The room and the ticket of each login. */
  get asked(): (string | undefined)[][] {
    return this.received("Hello").map(({ world, ticket }) => [world, ticket]);
  }

  send(frame: Uint8Array): void {
    if (!this.isSilent) this.#socket.send(Uint8Array.of(CONTROL, ...frame));
  }

  list(): void {
    this.send(serverFrame("Hosts", { hosts: this.peers.map(({ url }) => addressOf(url)) }, 0));
  }

  welcome(room: string): void {
    this.send(welcomeFrame({ room }));
  }

  redirect(to: { url: string }, room: string, ticket: string): void {
    this.send(serverFrame("Redirect", { host: addressOf(to.url), room, ticket }, 0));
    this.close("moved");
  }

  close(code: (typeof CLOSE_CODES)[number]): void {
    this.#socket.close(4000 + CLOSE_CODES.indexOf(code));
  }

  cut(): void {
    this.#socket.terminate();
  }

  #take(message: Variant): void {
    this.#received.push(message);
    if (message.type === "Hello") this.send(serverFrame("Challenge", { nonce: new Uint8Array(32) }, 0));
    if (message.type === "Ping") this.send(serverFrame("Pong", message.fields));
    if (message.type !== "Proof") return;
    if (this.peers.length > 0) this.list();
    this.admit(this.received("Hello").at(-1)!);
  }
}
