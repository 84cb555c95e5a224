import type { WorlddError } from "../errors.js";
import type { Outlet } from "../session/session.js";

/** How long the end of a connection waits for the other side, in milliseconds. */
export const LINGER_MS = 2000;

/** An open connection over one transport. */
export interface Link extends Outlet {
  readonly transport: "webtransport" | "websocket";
  /** The bytes that were given to `send` and have not left yet. */
  readonly unsentBytes: number;
  /** Whether the server has closed it, and only the code has come through. */
  readonly missedReason?: boolean;
  /** Starts reading. A server sends no frame before the `Hello`. */
  listen(listener: Listener): void;

  /** Closes at once, with a close code of the protocol's. */
  abort(code: number): void;
}

export interface Listener {
  /** One frame with its length, which has not been checked. */
  frame(channel: number, bytes: Uint8Array): void;
  /** Whether a stream is better left unread until another has brought a frame. */
  isBlocked(channel: number): boolean;
  /** It may be called more than once, and the first call counts. */
  closed(error: WorlddError): void;
}

/** Resolves when a promise settles either way, or after a time. */
export function settledWithin(promise: Promise<unknown>, milliseconds: number): Promise<void> {
  return new Promise((resolve) => {
    const end = () => resolve(clearTimeout(timer));
    const timer = setTimeout(end, milliseconds);
    promise.then(end, end);
  });
}

/** Settles as a promise does, unless a signal comes first. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
