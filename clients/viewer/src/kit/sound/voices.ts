// All that plays, within bounds on how much may at once.

import type { Vec3 } from "worldd-client";
import { hear, type Listener } from "./hearing";
import type { Library } from "./library";
import type { Mixer, Tone, Voice } from "./mixer";

export const MAX_SINGLES = 32;
export const MAX_LOOPS = 16;
const INAUDIBLE = 0.002;
/** A sound that took longer to load would no longer fit what is seen. */
const MAX_LATE_MILLIS = 1000;

export interface Cue {
  asset: string;
  volume: number;
  pitch: number;
  range: number;
  /** Where it is by now. One without has no place. */
  place?: () => Vec3;
}

export class Voices {
  listener: Listener = { position: [0, 0, 0], yaw: 0 };
  /** Oldest first. */
  private singles: { cue: Cue; voice: Voice }[] = [];
  private loops = new Map<string, { cue: Cue; voice: Voice }>();

  constructor(
    private readonly mixer: Pick<Mixer, "start">,
    private readonly library: Pick<Library, "peek" | "load">,
  ) {}

  /** What plays, for the console and for tests. */
  get playing(): (Tone & { asset: string; loops: boolean })[] {
    const told = (loops: boolean) => (it: { cue: Cue; voice: Voice }) => ({
      asset: it.cue.asset,
      loops,
      ...it.voice.tone,
    });
    return [...this.singles.map(told(false)), ...[...this.loops.values()].map(told(true))];
  }

  /** Plays a sound once. With no voice free, the softest gives way, and of equals the oldest. */
  async play(cue: Cue): Promise<void> {
    if (this.toneOf(cue).gain < INAUDIBLE) return;
    const asked = performance.now();
    const buffer = await this.library.load(cue.asset);
    if (!buffer || performance.now() - asked > MAX_LATE_MILLIS) return;
    const tone = this.toneOf(cue);
    this.singles = this.singles.filter(({ voice }) => !voice.hasEnded);
    if (this.singles.length >= MAX_SINGLES) {
      const softest = this.singles.reduce((a, b) => (b.voice.tone.gain < a.voice.tone.gain ? b : a));
      if (softest.voice.tone.gain > tone.gain) return;
      softest.voice.stop();
      this.singles.splice(this.singles.indexOf(softest), 1);
    }
    this.singles.push({
      cue,
      voice: this.mixer.start(buffer, tone, { hasPlace: !!cue.place, loops: false }),
    });
  }

  /** Follows the listener, and keeps the loudest of the sounds that should repeat playing. They go by any names. */
  update(repeating: ReadonlyMap<string, Cue>): void {
    this.singles = this.singles.filter(({ voice }) => !voice.hasEnded);
    for (const { cue, voice } of this.singles) voice.adjust(this.toneOf(cue));

    const loudest = [...repeating]
      .map(([name, cue]) => ({ name, cue, tone: this.toneOf(cue) }))
      .filter(({ tone }) => tone.gain >= INAUDIBLE)
      .sort((a, b) => b.tone.gain - a.tone.gain)
      .slice(0, MAX_LOOPS);
    const before = this.loops;
    this.loops = new Map();
    for (const { name, cue, tone } of loudest) {
      const [buffer, known] = [this.library.peek(cue.asset), before.get(name)];
      if (!buffer) continue;
      const isSame = known?.voice.buffer === buffer && !known.cue.place === !cue.place;
      if (isSame) before.delete(name);
      const voice = isSame
        ? known.voice
        : this.mixer.start(buffer, tone, { hasPlace: !!cue.place, loops: true });
      voice.adjust(tone);
      this.loops.set(name, { cue, voice });
    }
    for (const { voice } of before.values()) voice.stop();
  }

  stopAll(): void {
    for (const { voice } of [...this.singles, ...this.loops.values()]) voice.stop();
    [this.singles, this.loops] = [[], new Map()];
  }

  private toneOf({ place, range, volume, pitch }: Cue): Tone {
    const { gain, pan } = place ? hear(this.listener, place(), range) : { gain: 1, pan: 0 };
    return { gain: gain * volume, pan, pitch };
  }
}
