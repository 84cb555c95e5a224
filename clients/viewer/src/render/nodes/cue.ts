// Turns the moment at which something began into how long it has run.

/** News of a moment comes before the time that is shown gets there, by less than this. */
const LEAD_SECONDS = 1;
/** Longer than any clip. */
const LONG_AGO_SECONDS = 86_400;

export class Cue {
  private started?: number;
  private begin = 0;

  /** Takes the moment that a trait gives, and tells whether it is another than the last. */
  set(started: number, time: number): boolean {
    if (started === this.started) return false;
    this.started = started;
    // What has just begun shows at once. A moment beyond that was saved before the room's clock began anew.
    this.begin = started > time + LEAD_SECONDS ? time - LONG_AGO_SECONDS : Math.min(started, time);
    return true;
  }

  elapsed(time: number): number {
    return Math.max(time - this.begin, 0);
  }
}
