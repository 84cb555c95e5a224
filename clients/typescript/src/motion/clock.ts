/** An estimate of the server's clock, made from the ticks that its frames name. */

import { within } from "./exact.js";

/** The earliest arrival of this many seconds, and up to as many before, sets the clock. */
const WINDOW = 0.5;

/** A clock that is ahead by more seconds than this jumps. */
const MAX_SLEW = 1;

/** The most seconds that are allowed for jitter, and that the present lies ahead of the frames. */
const MAX_JITTER = 0.25;
const MAX_LEAD = 0.5;

/** All times are in seconds. The server's are its ticks divided by its tick rate. */
export class Clock {
  /** The time between two sends. */
  readonly period: number;
  private readonly tickRate: number;
  /** The server's time less the client's, for the least delayed frame of this window and of the one before. */
  private earliest: [number, number] = [0, 0];
  private windowEnd = -Infinity;
  /** How much later than the earliest a frame comes on average. */
  private lateness = 0;
  /** How long after the newest frame's time the server executes a command that is made now. */
  private lead = 0;
  private isLeadMeasured = false;
  /** The two times that are in use, less `now`. They only drift towards what is wanted, so that nothing jumps. */
  private toShown: number;
  private toPresent: number;

  constructor(
    tickRate: number,
    sendRate: number,
    /** The client's own time, which `advance` moves on. */
    public now: number,
  ) {
    this.tickRate = Math.max(tickRate, 1);
    this.period = 1 / Math.max(sendRate, 1);
    this.toShown = this.toPresent = -now;
  }

  /** The server's time at which other nodes are shown. */
  get shown(): number {
    return this.now + this.toShown;
  }

  /** The same as a tick. */
  get shownTick(): number {
    return Math.max(this.shown * this.tickRate, 0);
  }

  /** The server's time at which the player's predicted body is. */
  get present(): number {
    return this.now + this.toPresent;
  }

  /** How far behind the newest frame nodes are shown: enough to bridge one lost send. */
  get delay(): number {
    return 2 * this.period + Math.min(2 * this.lateness, MAX_JITTER);
  }

  /** The server's time of a tick. */
  seconds(tick: number): number {
    return tick / this.tickRate;
  }

  /** Time never runs back. */
  advance(now: number): void {
    const passed = now - this.now;
    if (!(passed > 0)) return;
    this.now = now;
    if (this.windowEnd === -Infinity) return;
    const drift = (from: number, to: number) =>
      from + within(to - from, -0.25, 0.25) * Math.min(2 * passed, 1);
    this.toShown = drift(this.toShown, this.offset - this.delay);
    this.toPresent = drift(this.toPresent, this.offset + this.lead);
  }

  /** Takes note of a frame that has just arrived. */
  observe(tick: number): void {
    const offset = this.seconds(tick) - this.now;
    const wasSilent = this.now >= this.windowEnd + WINDOW;
    if (this.now >= this.windowEnd) {
      this.earliest = [offset, wasSilent ? offset : this.earliest[0]];
      this.windowEnd = this.now + WINDOW;
    }
    this.earliest[0] = Math.max(this.earliest[0], offset);
    this.lateness += (Math.min(this.offset - offset, MAX_JITTER) - this.lateness) / 16;

    // Nothing moves in a silence, so a jump after one does not show.
    const error = this.offset - this.delay - this.toShown;
    if (wasSilent || error < -MAX_SLEW || error > MAX_JITTER) {
      this.toShown = this.offset - this.delay;
      this.toPresent = this.offset + this.lead;
    }
  }

  /** Takes note that a command which was made at the client's time `made` had been executed by `tick`. */
  executed(made: number, tick: number): void {
    const lead = within(this.seconds(tick) - made - this.offset, 0, MAX_LEAD);
    this.lead += (lead - this.lead) * (this.isLeadMeasured ? 0.125 : 1);
    this.isLeadMeasured = true;
  }

  /** The transport's round trip stands in for the lead until a command has been executed. */
  setRoundTrip(seconds: number): void {
    if (!this.isLeadMeasured) this.lead = Math.min(seconds + this.period / 2, MAX_LEAD);
  }

  private get offset(): number {
    return Math.max(this.earliest[0], this.earliest[1]);
  }
}
