// All that a kit game sounds like. Browsers allow sound only after a gesture, so it starts at the first.

import type { Client, Value, Vec3 } from "worldd-client";
import { GameAssets } from "../assets";
import { withDefaults } from "../values";
import { hasKit, TraitWatch } from "../watch";
import { Digging } from "./digging";
import type { Listener } from "./hearing";
import { Library } from "./library";
import { Mixer } from "./mixer";
import { STEP_RANGE, Steps } from "./steps";
import { type Cue, Voices } from "./voices";
import type { Air } from "./volumes";

const SOUND = { asset: "", volume: 1, pitch: 1, range: 24, is_on: true };
const PLAY = { asset: "", at: null as Value, node: 0, volume: 1, pitch: 1, range: 32 };
const STEP = { volume: 0.45, range: STEP_RANGE };
const DIG = { volume: 0.9, range: 28 };
/** How much a block's sound varies in pitch, so that a row of them is no drum roll. */
const DETUNE = 0.16;

interface Output {
  context: AudioContext;
  mixer: Mixer;
  library: Library;
  voices: Voices;
  steps: Steps;
  sources: TraitWatch<typeof SOUND>;
  walkers: TraitWatch<undefined>;
}

export class Sounds {
  private output: Output | undefined;

  constructor(private readonly client: Client) {
    // A finger counts as a gesture only once it is lifted.
    for (const type of ["keydown", "mousedown", "pointerup", "touchend"])
      addEventListener(type, () => this.wake(), true);
    // A hidden page gets no frames, so what repeats would go on as it was.
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.output?.context.suspend().catch(() => {});
      else if (this.output) this.wake();
    });
    // The player may have clicked in a room that had no sound.
    client.on("reset", () => navigator.userActivation?.hasBeenActive && this.wake());
    client.on("room", () => this.output?.voices.stopAll());
    client.on("status", ({ state }) => state === "closed" && this.output?.voices.stopAll());
    client.on("command", ({ name, value }) => name === "kit:play" && this.playCommand(value));
  }

  /** What plays, for the console and for tests. */
  get playing(): Voices["playing"] {
    return this.output?.voices.playing ?? [];
  }

  /** It is called in each frame. `loudness` is the player's setting. */
  update(listener: Listener, air: Air, loudness: number, seconds: number): void {
    if (!this.output) return;
    const { mixer, voices, steps, sources, walkers } = this.output;
    mixer.adjust(loudness, air);
    voices.listener = listener;
    const repeating = new Map<string, Cue>();
    for (const { node, value } of sources.all) {
      const at = value.is_on && value.asset && this.client.shown(node)?.position;
      if (at) repeating.set(`node ${node.id}`, { ...value, place: value.range > 0 ? () => at : undefined });
    }
    for (const [asset, volume] of air.ambiences) repeating.set(asset, { asset, volume, pitch: 1, range: 0 });
    voices.update(repeating);
    steps.update(
      walkers.all.map(({ node }) => node),
      listener.position,
      seconds,
    );
  }

  private wake(): void {
    const { client } = this;
    if (document.hidden || !("AudioContext" in window)) return;
    if (!this.output && hasKit(client)) {
      const context = new AudioContext();
      const [mixer, library] = [new Mixer(context), new Library(GameAssets.of(client), context)];
      this.output = {
        ...{ context, mixer, library, voices: new Voices(mixer, library) },
        steps: new Steps(client, (name, at) => this.playBlock(name, at, STEP)),
        sources: new TraitWatch(client, "kit:sound", (fields) => withDefaults(fields, SOUND)),
        walkers: new TraitWatch(client, "walker", () => undefined),
      };
      new Digging(client, (name, at) => this.playBlock(name, at, DIG));
    }
    if (this.output?.context.state !== "running") this.output?.context.resume().catch(() => {});
  }

  private playCommand(command: Value): void {
    const { at, node, ...cue } = withDefaults(command, PLAY);
    const shown = () => (node ? this.client.shown(node)?.position : undefined);
    let last = shown() ?? (at ? withDefaults<Vec3>(at, [0, 0, 0]) : undefined);
    // Its node is out of view, and so too far away to be heard.
    if (node && !last) return;
    // It stays where its node was last, as a shot outlasts its bullet.
    this.play({ ...cue, place: last && cue.range > 0 ? () => (last = shown() ?? last!) : undefined });
  }

  private playBlock(name: string, at: Vec3, kind: Pick<Cue, "volume" | "range">): void {
    const asset = this.output?.library.pick(name);
    if (!asset || !hasKit(this.client)) return;
    this.play({ ...kind, asset, pitch: 1 + DETUNE * (Math.random() - 0.5), place: () => at });
  }

  private play(cue: Cue): void {
    // Sounds that waited for a stopped context would all play at once.
    if (this.output?.context.state === "running") void this.output.voices.play(cue);
  }
}
