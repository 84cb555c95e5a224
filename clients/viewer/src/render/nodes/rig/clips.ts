// Plays a model's clips on a puppet. Their times and weights are kept here, and three.js only blends the poses.

import * as THREE from "three";

/** A gesture must outweigh the clip under it, on those joints that it moves. */
const OVERLAY_WEIGHT = 100;

interface Layer {
  readonly action: THREE.AnimationAction;
  time: number;
  /** Whether `time` was set in this frame, and so must not move on. */
  isFresh: boolean;
  speed: number;
  loops: boolean;
  weight: number;
}

export interface Playing {
  speed: number;
  loops: boolean;
  /** The seconds in which it takes over. */
  fade: number;
}

export class Clips {
  private readonly mixer: THREE.AnimationMixer;
  private readonly layers = new Map<THREE.AnimationClip, Layer>();
  private current?: Layer;
  private overlaid?: THREE.AnimationAction;
  private fade = 0;

  constructor(
    root: THREE.Object3D,
    private readonly clips: readonly THREE.AnimationClip[],
  ) {
    this.mixer = new THREE.AnimationMixer(root);
  }

  /** How much of the pose is the clips', from 0 to 1. */
  get weight(): number {
    let sum = 0;
    for (const { weight } of this.layers.values()) sum += weight;
    return Math.min(sum, 1);
  }

  find(name: string): THREE.AnimationClip | undefined {
    return this.clips.find((clip) => clip.name === name);
  }

  /** Fades to a clip, or with none to the rest pose. It goes on from where it is, unless `elapsed` seconds are given. */
  play(clip: THREE.AnimationClip | undefined, { speed, loops, fade }: Playing, elapsed?: number): void {
    this.fade = fade;
    this.current = clip && this.layers.get(clip);
    if (!clip) return;
    this.current ??= { action: this.start(clip), time: 0, isFresh: true, speed, loops, weight: 0 };
    this.layers.set(clip, Object.assign(this.current, { speed, loops }));
    if (elapsed === undefined) return;
    Object.assign(this.current, { time: elapsed * speed + (speed < 0 ? clip.duration : 0), isFresh: true });
  }

  /** Lays a clip at a time over the others, by a share from 0 to 1, until this is called with none. */
  overlay(clip: THREE.AnimationClip | undefined, time = 0, share = 1): void {
    // It is a copy that plays, since the same clip may be under it.
    const copy = clip && overlayOf(clip);
    if (this.overlaid?.getClip() !== copy) {
      this.overlaid?.stop();
      this.overlaid = copy && this.start(copy);
    }
    const weight = this.weight > 0 ? Math.min(share / (1 - share), OVERLAY_WEIGHT) : share;
    if (this.overlaid) Object.assign(this.overlaid, { time, weight });
  }

  /** Moves the clips on by some seconds, and poses the puppet. */
  update(seconds: number): void {
    const step = this.fade > 0 ? seconds / this.fade : 1;
    for (const [clip, layer] of this.layers) {
      const { action, loops } = layer;
      const time = layer.time + (layer.isFresh ? 0 : seconds * layer.speed);
      layer.weight = THREE.MathUtils.clamp(layer.weight + (layer === this.current ? step : -step), 0, 1);
      const { duration } = clip;
      layer.time =
        loops && duration > 0
          ? THREE.MathUtils.euclideanModulo(time, duration)
          : THREE.MathUtils.clamp(time, 0, duration);
      Object.assign(action, { time: layer.time, weight: layer.weight });
      layer.isFresh = false;
      if (layer.weight > 0 || layer === this.current) continue;
      action.stop();
      this.layers.delete(clip);
    }
    this.mixer.update(0);
  }

  private start(clip: THREE.AnimationClip): THREE.AnimationAction {
    return Object.assign(this.mixer.clipAction(clip).play(), { paused: true });
  }
}

const overlays = new WeakMap<THREE.AnimationClip, THREE.AnimationClip>();

function overlayOf(clip: THREE.AnimationClip): THREE.AnimationClip {
  if (!overlays.has(clip)) overlays.set(clip, new THREE.AnimationClip(clip.name, clip.duration, clip.tracks));
  return overlays.get(clip)!;
}
