// The way from each voice to the speakers.

import { MathUtils } from "three";
import type { Heard } from "./hearing";
import type { Acoustics } from "./volumes";

/** Changes take about this long, or they would click. */
const GLIDE_SECONDS = 0.03;
const MUFFLED_HERTZ = 350;
const ECHO_SECONDS = 1.6;
const PITCHES = [1 / 16, 16] as const;
const MAX_GAIN = 4;

export interface Tone extends Heard {
  pitch: number;
}

export class Mixer {
  private readonly master: GainNode;
  /** What has a place comes in here, and is shaped by the volumes. */
  private readonly placed: GainNode;
  private readonly filter: BiquadFilterNode;
  /** It costs time even in silence, so it is made when an echo is first asked for. */
  private echo: GainNode | undefined;

  constructor(readonly context: BaseAudioContext) {
    // Many sounds at once would clip.
    const limiter = new DynamicsCompressorNode(context, { threshold: -4, knee: 4, ratio: 16, attack: 0.002 });
    this.master = new GainNode(context, { gain: 0 });
    this.placed = new GainNode(context);
    this.filter = new BiquadFilterNode(context, { frequency: context.sampleRate / 2, Q: -3 });
    this.placed.connect(this.filter).connect(this.master).connect(limiter).connect(context.destination);
  }

  /** `loudness` is the player's setting, from 0 to 1. */
  adjust(loudness: number, { gain, muffle, echo }: Acoustics): void {
    const { context } = this;
    const clear = context.sampleRate / 2;
    glide(context, this.master.gain, loudness ** 2);
    glide(context, this.placed.gain, gain);
    glide(context, this.filter.frequency, clear * (MUFFLED_HERTZ / clear) ** muffle);
    if (echo > 0 && !this.echo) {
      this.echo = new GainNode(context, { gain: 0 });
      const hall = new ConvolverNode(context, { buffer: reverberation(context) });
      this.filter.connect(this.echo).connect(hall).connect(this.master);
    }
    if (this.echo) glide(context, this.echo.gain, 1.5 * echo);
  }

  start(buffer: AudioBuffer, tone: Tone, options: { hasPlace: boolean; loops: boolean }): Voice {
    return new Voice(buffer, tone, options.loops, options.hasPlace ? this.placed : this.master);
  }
}

/** One sound as it plays. */
export class Voice {
  hasEnded = false;
  private readonly source: AudioBufferSourceNode;
  private readonly level: GainNode;
  private readonly panner: StereoPannerNode;

  constructor(
    readonly buffer: AudioBuffer,
    public tone: Tone,
    loop: boolean,
    output: AudioNode,
  ) {
    const { context } = output;
    const { gain, pan, pitch } = bounded(tone);
    this.source = new AudioBufferSourceNode(context, { buffer, loop, playbackRate: pitch });
    // A single sound keeps its attack. One that repeats fades in.
    this.level = new GainNode(context, { gain: loop ? 0 : gain });
    this.panner = new StereoPannerNode(context, { pan });
    this.source.connect(this.level).connect(this.panner).connect(output);
    this.source.onended = () => {
      this.hasEnded = true;
      this.panner.disconnect();
    };
    this.source.start();
    this.adjust(tone);
  }

  adjust(tone: Tone): void {
    const { context } = this.source;
    const { gain, pan, pitch } = bounded((this.tone = tone));
    glide(context, this.level.gain, gain);
    glide(context, this.panner.pan, pan);
    glide(context, this.source.playbackRate, pitch);
  }

  stop(): void {
    const { context } = this.source;
    glide(context, this.level.gain, 0);
    this.source.stop(context.currentTime + 6 * GLIDE_SECONDS);
    this.hasEnded = true;
  }
}

function bounded({ gain, pan, pitch }: Tone): Tone {
  return { gain: MathUtils.clamp(gain, 0, MAX_GAIN), pan, pitch: MathUtils.clamp(pitch, ...PITCHES) };
}

/** Where each parameter is bound for. Frames ask again and again, and each event would stay on its timeline. */
const goals = new WeakMap<AudioParam, number>();

function glide({ currentTime }: BaseAudioContext, parameter: AudioParam, goal: number): void {
  if (goals.get(parameter) === goal) return;
  goals.set(parameter, goal);
  parameter.setTargetAtTime(goal, currentTime, GLIDE_SECONDS);
}

/** Noise that dies away, which is how a hall answers a clap. */
function reverberation(context: BaseAudioContext): AudioBuffer {
  const length = Math.round(ECHO_SECONDS * context.sampleRate);
  const buffer = context.createBuffer(2, length, context.sampleRate);
  for (const channel of [0, 1]) {
    const samples = buffer.getChannelData(channel);
    let last = 0;
    for (let at = 0; at < length; at++) {
      // Walls swallow the high notes.
      last = MathUtils.lerp(last, 2 * Math.random() - 1, 0.3);
      samples[at] = last * (1 - at / length) ** 3;
    }
  }
  return buffer;
}
