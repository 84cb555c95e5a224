import { broken } from "../errors.js";
import { CHUNKS, CONTROL, UPDATES, type ServerFrame } from "../wire/frames.js";

/** A WebSocket can't be left unread, so what waits needs a bound of its own. */
const MAX_WAITING_BYTES = 16 << 20;

interface Stream {
  readonly waiting: { frame: ServerFrame; bytes: number }[];
  /** How many of those have been given out. */
  taken: number;
  /** The frames handled in this epoch. */
  count: number;
}

/** Puts the frames of one connection's three streams into an order in which each has what it depends on. */
export class Inbox {
  /** 0 until the first `Welcome`. */
  epoch = 0;
  readonly #streams = [CONTROL, UPDATES, CHUNKS].map((): Stream => ({ waiting: [], taken: 0, count: 0 }));
  #waitingBytes = 0;

  get updatesRead(): number {
    return this.#streams[UPDATES]!.count;
  }

  /** Whether a stream has a frame that waits for another stream. */
  isBlocked(channel: number): boolean {
    return !!this.#streams[channel]?.waiting.length;
  }

  push(channel: number, frame: ServerFrame, bytes: number): void {
    if ((this.#waitingBytes += bytes) > MAX_WAITING_BYTES) {
      broken("over 16 MiB of frames wait for one that has not come");
    }
    this.#streams[channel]!.waiting.push({ frame, bytes });
  }

  next(): ServerFrame | undefined {
    // Each stream waits only for those before it here.
    return this.#nextOf(CONTROL) ?? this.#nextOf(CHUNKS) ?? this.#nextOf(UPDATES);
  }

  #nextOf(channel: number): ServerFrame | undefined {
    const stream = this.#streams[channel]!;
    while (stream.waiting.length > 0) {
      const { frame, bytes } = stream.waiting[stream.taken]!;
      const isStale = frame.epoch < this.epoch;
      if (!isStale && frame.type === "Welcome") this.#begin(channel, frame.epoch);
      if (channel === CONTROL && frame.epoch > this.epoch) broken("a frame came before its epoch's Welcome");
      const chunkFrames = frame.type === "Deltas" ? frame.fields.chunk_frames_before : 0;
      if (!isStale && (frame.epoch > this.epoch || chunkFrames > this.#streams[CHUNKS]!.count))
        return undefined;
      this.#waitingBytes -= bytes;
      // Frames go in batches, since shifting a long queue copies it.
      if (2 * ++stream.taken >= stream.waiting.length) {
        stream.waiting.splice(0, stream.taken);
        stream.taken = 0;
      }
      if (isStale) continue;
      stream.count++;
      return frame;
    }
    return undefined;
  }

  #begin(channel: number, epoch: number): void {
    if (channel !== CONTROL || epoch === this.epoch)
      broken("a Welcome must start an epoch, on the control stream");
    this.epoch = epoch;
    for (const stream of this.#streams) stream.count = 0;
  }
}
