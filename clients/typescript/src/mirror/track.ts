// Times are the server's, in seconds.
import type { Transform, Vec3 } from "../api/geometry.js";
import { errorLeft, MAX_ERROR, type Clock } from "../motion/index.js";
import { add, length, sub, turnBetween, turned } from "../transform.js";
import { shareFrame, type Placement } from "./node.js";

/** A second's worth at the highest send rate. */
const MAX_SAMPLES = 64;
/** The longest that a body is taken to go on as it did. */
const MAX_AHEAD = 0.75;
/** The longest that a node takes from one place to the next, however seldom it is sent. */
const MAX_SPAN = 1;
/** A node that has fallen behind the clock takes this share of the true time between its places. */
const CATCHING_UP = 0.9;

/** What the server has said of a node's motion. */
export interface Report {
  time: number;
  place: Placement;
  isTeleport: boolean;
  /** The end of the rest that it moves from. */
  began: number | undefined;
  isAtRest: boolean;
}

interface Sample {
  time: number;
  /** When it is shown, which is later for a node that is sent too seldom for the clock's delay. */
  due: number;
  place: Placement;
  isTeleport: boolean;
}

/** A node's last few places, from which it is shown between and beyond them. */
export class Track {
  /** Oldest first, and never empty. */
  readonly #samples: Sample[];
  /** The time between the last two. */
  #gap = MAX_SPAN;
  /** How far off a body was shown when its last place came, and the client's time of that. */
  #error: { shift: Vec3; turn: Vec3; since: number } | undefined;

  constructor(
    private readonly clock: Clock,
    time: number,
    place: Placement,
    private isAtRest: boolean,
  ) {
    this.#samples = [{ time, due: time, place, isTeleport: false }];
  }

  /** With `isBody`, what `present` gives does not jump. */
  push({ time, place, isTeleport, began, isAtRest }: Report, isBody: boolean): void {
    const before = isBody && !isTeleport ? this.present() : undefined;
    const last = this.#samples.at(-1)!;
    began ??= this.isAtRest && !isAtRest ? time - this.clock.period : -Infinity;
    if (began > last.time) {
      this.#samples.push({
        time: began,
        due: Math.max(began, last.due),
        place: last.place,
        isTeleport: false,
      });
      this.#gap = MAX_SPAN;
    }
    this.#append(time, place, isTeleport);
    this.isAtRest = isAtRest;
    this.#error = undefined;
    if (!before || !shareFrame(before, place)) return;
    const right = this.ahead(this.clock.present).local;
    const shift = sub(before.local.position, right.position);
    const turn = turnBetween(right.rotation, before.local.rotation);
    if (length(shift) <= MAX_ERROR) this.#error = { shift, turn, since: this.clock.now };
  }

  /** The places on both sides of the shown time, and how far that is from the first to the second. */
  around(): [from: Placement, to: Placement, share: number] {
    const { shown } = this.clock;
    const next = this.#samples.findIndex(({ due }) => due > shown);
    const [from, to] = [this.#samples.at(next < 0 ? -1 : Math.max(next - 1, 0))!, this.#samples[next]];
    if (!to || to === from || to.isTeleport) return [from.place, from.place, 0];
    return [from.place, to.place, (shown - from.due) / (to.due - from.due)];
  }

  /** Where it is at a time near or after its last place, if it goes on as it did. */
  ahead(time: number): Placement {
    const [earlier, last] = [this.#samples.at(-2), this.#samples.at(-1)!];
    const goesOn = earlier && earlier.time < last.time && shareFrame(earlier.place, last.place);
    if (!goesOn || last.isTeleport || this.isAtRest) return last.place;
    const share = Math.max(Math.min(time - last.time, MAX_AHEAD) / (last.time - earlier.time), -1);
    const [from, to] = [earlier.place.local, last.place.local];
    const [shift, turn] = [sub(to.position, from.position), turnBetween(from.rotation, to.rotation)];
    return { ...last.place, local: moved(to, shift, turn, share) };
  }

  /** Where it is shown at the present, with what is left of its last correction. */
  present(): Placement {
    const place = this.ahead(this.clock.present);
    if (!this.#error) return place;
    const { shift, turn, since } = this.#error;
    return { ...place, local: moved(place.local, shift, turn, errorLeft(this.clock.now - since)) };
  }

  #append(time: number, place: Placement, isTeleport: boolean): void {
    const [samples, { shown }] = [this.#samples, this.clock];
    const last = samples.at(-1)!;
    const gap = Math.min(time - last.time, MAX_SPAN);
    if (gap <= 0) {
      last.place = place;
      last.isTeleport ||= isTeleport;
    } else {
      // One that has had to wait starts from now. Only if that is its habit does it take its time.
      const span = last.due < shown ? Math.min(gap, this.#gap) : gap * CATCHING_UP;
      last.due = Math.max(last.due, shown);
      this.#gap = gap;
      samples.push({ time, due: Math.max(time, last.due + span), place, isTeleport });
    }
    while (samples.length > MAX_SAMPLES || (samples.length > 2 && samples[1]!.due <= shown)) samples.shift();
  }
}

function moved({ position, rotation, pitch }: Transform, shift: Vec3, turn: Vec3, share: number): Transform {
  return { position: add(position, shift, share), rotation: turned(rotation, turn, share), pitch };
}
