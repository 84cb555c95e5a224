import type { Rules } from "../api/client.js";
import type { Lookups } from "../cache/lookups.js";
import type { Emitter } from "../emitter.js";
import type { Mirror } from "../mirror/mirror.js";
import type { Outgoing } from "../wire/frames.js";

/** What the parts of a session have in common. */
export interface Context {
  readonly mirror: Mirror;
  readonly rules: Rules;
  readonly events: Emitter;
  /** Present if the program gave a cache. */
  readonly lookups: Lookups | undefined;
  /** Whether the server has welcomed the player on a connection that still stands. */
  readonly isPlaying: boolean;
  readonly hasDatagrams: boolean;
  /** Without a connection it does nothing. */
  send(message: Outgoing, isReliable?: boolean): void;
}

/** The two ends of a promise. */
export interface Pending<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}
