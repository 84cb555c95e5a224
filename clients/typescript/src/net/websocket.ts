import { closeErrorOf, WorlddError } from "../errors.js";
import { hostBinding } from "../identity.js";
import { CHUNKS, MAX_SERVER_FRAME_BYTES } from "../wire/frames.js";
import { LINGER_MS, settledWithin, unlessAborted, type Link } from "./link.js";

/** A close status is the protocol's close code plus this. */
const FIRST_STATUS = 4000;

export async function openWebSocket(url: string, signal: AbortSignal): Promise<Link> {
  const socket: WebSocket & { terminate?(): void } = await makeSocket(url);
  socket.binaryType = "arraybuffer";
  const ended = new Promise<WorlddError>((resolve) => {
    socket.onclose = ({ code, reason }) => {
      const isOwn = code >= FIRST_STATUS;
      resolve(isOwn ? closeErrorOf(code - FIRST_STATUS, reason) : lost(`the WebSocket to ${url} has closed`));
    };
    // Only `ws` says what went wrong.
    socket.onerror = (event) => {
      const cause = (event as ErrorEvent).error as (Error & { code?: string }) | undefined;
      if (cause?.code?.startsWith("WS_ERR"))
        resolve(new WorlddError("protocol", `a bad message: ${cause.message}`));
      else resolve(lost(`the WebSocket to ${url} has failed${cause?.message ? `: ${cause.message}` : ""}`));
    };
  });
  const abort = (code: number) => {
    socket.close(FIRST_STATUS + code);
    // `ws` would wait half a minute for a server that has gone, and keep the process alive.
    if (socket.terminate) void settledWithin(ended, LINGER_MS).then(() => socket.terminate!());
  };
  try {
    const opened = new Promise((resolve, reject) => {
      socket.onopen = resolve;
      void ended.then(reject);
    });
    await unlessAborted(opened, signal);
  } catch (error) {
    abort(0);
    throw error;
  }
  return {
    transport: "websocket",
    binding: hostBinding(url),
    hasDatagrams: false,
    get unsentBytes() {
      return socket.bufferedAmount;
    },
    send(frame) {
      if (socket.readyState === socket.OPEN) socket.send(frame);
    },
    listen(listener) {
      void ended.then(listener.closed);
      socket.onmessage = ({ data }) => {
        if (typeof data === "string" || data.byteLength === 0) {
          return listener.closed(
            new WorlddError("protocol", "a WebSocket message must be binary, and hold a frame"),
          );
        }
        const bytes = new Uint8Array(data as ArrayBuffer);
        // Later versions may add channels.
        if (bytes[0]! <= CHUNKS) listener.frame(bytes[0]!, bytes.subarray(1));
      };
    },

    abort,
  };
}

/**
 * Node.js gets `ws` even where it has a WebSocket of its own, which can't be cut off from a dead server and so keeps
 * the process alive. Bundlers for browsers put a stub in the place of `ws`.
 */
async function makeSocket(url: string): Promise<WebSocket> {
  const { process } = globalThis as { process?: { release?: { name?: string } } };
  if (process?.release?.name !== "node" || typeof window !== "undefined") return new WebSocket(url);
  const { default: Socket } = await import("ws");
  const options = { maxPayload: MAX_SERVER_FRAME_BYTES + 1, perMessageDeflate: false };
  return new Socket(url, options) as unknown as WebSocket;
}

function lost(reason: string): WorlddError {
  return new WorlddError("network", reason);
}
