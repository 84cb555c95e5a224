import { WorlddError } from "../errors.js";
import type { Context } from "./context.js";

const PERIOD = 1;

/** The protocol's 15 seconds. They are counted in pings, so that a page which was frozen does not blame the server. */
const MAX_SILENT_PINGS = 15;

/** Times the round trip, and notices a server that has gone without a word. Browsers tell neither. */
export class Heartbeat {
  /** In seconds, smoothed. */
  roundTrip = 0;
  due = -Infinity;
  #id = 0;
  #answered = 0;
  #silentPings = 0;
  /** When the last few pings went, by their ids. */
  readonly #sent = new Map<number, number>();

  constructor(private readonly context: Context) {}

  heard(): void {
    this.#silentPings = 0;
  }

  advance(now: number): void {
    if (now < this.due) return;
    if (this.#silentPings++ >= MAX_SILENT_PINGS) {
      throw new WorlddError("network", `the server has been silent for ${MAX_SILENT_PINGS * PERIOD} seconds`);
    }
    this.due = now + PERIOD;
    this.ping(now);
  }

  /** Returns whether the server has since read all that was sent before. */
  ping(now: number): () => boolean {
    const id = ++this.#id;
    this.#sent.set(id, now).delete(id - MAX_SILENT_PINGS);
    this.context.send(["Ping", { id }]);
    return () => this.#answered >= id;
  }

  answered(id: number): void {
    const { clock } = this.context.mirror;
    const sent = this.#sent.get(id);
    if (sent === undefined) return;
    this.#sent.delete(id);
    this.#answered = id;
    this.roundTrip += (clock.now - sent - this.roundTrip) * (this.roundTrip ? 0.25 : 1);
    clock.setRoundTrip(this.roundTrip);
  }
}
