import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { decodeFrame, type ServerFrame } from "../../src/wire/frames.js";

/** Stands between clients and a real daemon's WebSocket, to lose its frames and to add others. */
export class Relay {
  url = "";
  /** Whether a frame of the server's gets through. */
  passes: (frame: ServerFrame) => boolean = () => true;
  /** The newest client's socket. */
  client!: WebSocket;

  static async to(daemon: { url: string }): Promise<Relay> {
    const relay = new Relay();
    const server = await listen(() => [200, JSON.stringify({ websocket: `ws${relay.url.slice(4)}/play` })]);
    relay.url = server.url;
    const sockets = new WebSocketServer({ noServer: true });
    server.http.on("upgrade", (request, socket, head) => {
      // A login is bound to the host that the client dialled.
      const upstream = new WebSocket(`${daemon.url}/play`, { headers: { host: request.headers.host } });
      upstream.on("error", () => socket.destroy());
      upstream.on("open", () =>
        sockets.handleUpgrade(request, socket, head, (it) => relay.join(it, upstream)),
      );
    });
    return relay;
  }

  private join(client: WebSocket, upstream: WebSocket): void {
    this.client = client;
    client.on("message", (bytes) => upstream.send(bytes));
    upstream.on(
      "message",
      (bytes: Buffer) => this.passes(decodeFrame(bytes.subarray(1))) && client.send(bytes),
    );
    client.on("error", () => {}).on("close", () => upstream.terminate());
    upstream.on("close", () => client.terminate());
  }
}

/** An HTTP server for one test. Without an answer it stays silent. */
export async function listen(answer: () => [status: number, body: string] | undefined) {
  const http = createServer((_, response) => {
    const [status, body] = answer() ?? [];
    if (status) response.writeHead(status).end(body);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  return { http, url: `http://127.0.0.1:${(http.address() as AddressInfo).port}` };
}
