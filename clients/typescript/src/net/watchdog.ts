export const SILENCE_SECONDS = 3;
const BEATS_PER_SECOND = 4;

/**
 * Notices a host of a cluster that has fallen silent. It counts the beats of a timer and reads no clock: frames are
 * read between any two beats, so a program that was blocked, or a tab that is throttled, does not blame its host.
 */
export class Watchdog {
  #timer: ReturnType<typeof setInterval> | undefined;
  #beats = 0;

  constructor(private readonly onSilence: () => void) {}

  /** Gives the host its full time from now on. */
  restart(): void {
    this.#beats = 0;
    this.#timer ??= setInterval(() => {
      if (this.#beats++ < SILENCE_SECONDS * BEATS_PER_SECOND) return;
      this.stop();
      this.onSilence();
    }, 1000 / BEATS_PER_SECOND);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
