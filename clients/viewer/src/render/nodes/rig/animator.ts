// Poses a puppet on the humanoid rig. Turns are given in the model's frame, so its bones may have any axes.

import * as THREE from "three";
import { type Limb, LIMBS } from "./bones";
import { Clips } from "./clips";
import type { Gait, Gesture } from "./gait";
import type { Puppet } from "./puppet";

const { clamp, lerp, smoothstep } = THREE.MathUtils;

const GESTURE_SECONDS = new Map([
  ["swing", 0.35],
  ["wave", 1.6],
]);
/** How long a gesture takes to come in and to go out, and one clip of the gait to give way to the next. */
const GESTURE_FADE_SECONDS = 0.08;
const GAIT_FADE_SECONDS = 0.15;
/** The trunk's share of a turn of the look. The head does the rest. */
const TRUNK_SHARE = 0.75;
/** Half the depth of a trunk or a leg, as a share of the height. */
const HALF_DEPTH = 0.07;

interface Joint {
  readonly object: THREE.Object3D;
  /** How it and its parent are turned in the model's frame, at rest. */
  readonly rest: THREE.Quaternion;
  readonly parentRest: THREE.Quaternion;
  /** Its turn before this class added to it. The mixer writes only what has changed, so it must find that again. */
  readonly base: THREE.Quaternion;
}

const [turn, other, angles] = [
  new THREE.Quaternion(),
  new THREE.Quaternion(),
  new THREE.Euler(0, 0, 0, "YXZ"),
];

export class Animator {
  private readonly joints = new Map<Limb, Joint>();
  private readonly clips?: Clips;
  private readonly hipHeight: number;
  private isFresh = true;

  constructor(private readonly puppet: Puppet) {
    for (const name of LIMBS) {
      const bone = puppet.bone(name);
      if (!bone) continue;
      const base = bone.object.quaternion.clone();
      this.joints.set(name, { ...bone, base, parentRest: bone.rest.clone().multiply(base.clone().invert()) });
    }
    const { clips, bounds } = puppet.model;
    this.hipHeight = (puppet.socket("leg_left") ?? puppet.socket("hips"))?.elements[13] ?? bounds.min.y;
    if (clips.length > 0) this.clips = new Clips(puppet.object, clips);
  }

  /** The gesture of a name, some seconds after it began, unless it is over or unknown. */
  gestureOf(name: string, seconds: number): Gesture | undefined {
    const clip = name ? this.clips?.find(name) : undefined;
    const duration = clip?.duration ?? GESTURE_SECONDS.get(name) ?? 0;
    if (seconds >= duration) return undefined;
    const share = smoothstep(Math.min(seconds, duration - seconds), 0, GESTURE_FADE_SECONDS);
    return { name, clip, seconds, progress: seconds / duration, share };
  }

  update(gait: Gait, gesture: Gesture | undefined, seconds: number): void {
    for (const { object, base } of this.joints.values()) object.quaternion.copy(base);
    if (this.clips) this.playClips(this.clips, gait, gesture, seconds);
    for (const { object, base } of this.joints.values()) base.copy(object.quaternion);
    this.stand(gait);
    this.moveLimbs(gait, 1 - (this.clips?.weight ?? 0));
    this.look(gait);
    this.useArm(gait, gesture);
  }

  private playClips(
    clips: Clips,
    { motion, tempo }: Gait,
    gesture: Gesture | undefined,
    seconds: number,
  ): void {
    const clip = motion && (clips.find(motion) ?? (motion === "run" ? clips.find("walk") : undefined));
    clips.play(clip, { speed: tempo, loops: true, fade: this.isFresh ? 0 : GAIT_FADE_SECONDS });
    clips.overlay(gesture?.clip, gesture?.seconds, gesture?.share);
    clips.update(seconds);
    this.isFresh = false;
  }

  /** Puts its feet, its seat or its back at the node's origin. */
  private stand({ hips, shares: { seated, down } }: Gait): void {
    const { object, model } = this.puppet;
    const { min, max } = model.bounds;
    const height = max.y - min.y;
    const seat = Math.max(this.hipHeight - HALF_DEPTH * height, min.y);
    object.quaternion.setFromEuler(angles.set((down * Math.PI) / 2, hips, 0));
    const lift = lerp(-lerp(min.y, seat, seated), HALF_DEPTH * height, down);
    object.position.set(0, lift, -down * (min.y + height / 2)).multiplyScalar(object.scale.y);
  }

  /** `own` is how much of the motion no clip provides. */
  private moveLimbs({ swing, phase, shares: { air, seated, down } }: Gait, own: number): void {
    const stride = 0.9 * swing * Math.sin(phase);
    for (const [side, arm, leg] of [
      [1, "arm_right", "leg_right"],
      [-1, "arm_left", "leg_left"],
    ] as const) {
      const spread = side * (0.04 + 0.55 * air + 0.3 * down);
      this.bend(arm, own * (side * stride + 0.5 * seated), 0, own * spread);
      const sitting = (seated * Math.PI) / 2;
      this.bend(leg, own * side * (0.4 * air - stride) + sitting, -0.15 * side * seated, 0.1 * side * down);
    }
  }

  private look({ twist, pitch }: Gait): void {
    const trunk = this.joints.has("spine") ? TRUNK_SHARE * twist : 0;
    const lean = this.joints.has("spine") ? 0.15 * pitch : 0;
    this.bend("spine", lean, trunk, 0);
    this.bend("head", clamp(pitch - lean, -1.1, 1.1), twist - trunk, 0);
  }

  private useArm({ twist, pitch, shares }: Gait, gesture: Gesture | undefined): void {
    const arm = this.joints.get("arm_right");
    if (!arm) return;
    const hasArm = gesture?.clip?.tracks.some((track) => track.name === `${arm.object.name}.quaternion`);
    this.point(arm, shares.aiming * (hasArm ? 1 - gesture!.share : 1), Math.PI / 2 + pitch, twist, 0);
    if (!gesture || gesture.clip) return;
    const { name, progress, seconds, share } = gesture;
    if (name === "wave") this.point(arm, share, 0, twist, 2.6 + 0.3 * Math.sin(12 * seconds));
    else
      this.point(
        arm,
        share,
        lerp(2.5, 0.4, smoothstep(progress, 0.2, 0.7)) + pitch / 2,
        twist + 0.5 * progress,
        0,
      );
  }

  /** Adds a turn to a joint, about the axes that the model has at rest. */
  private bend(limb: Limb, x: number, y: number, z: number): void {
    const joint = this.joints.get(limb);
    if (!joint) return;
    turn.setFromEuler(angles.set(x, y, z)).multiply(joint.parentRest);
    joint.object.quaternion.premultiply(turn.premultiply(other.copy(joint.parentRest).invert()));
  }

  /** Moves a joint by a share towards a turn from its rest, whatever its ancestors do. */
  private point({ object, rest }: Joint, share: number, x: number, y: number, z: number): void {
    if (share < 0.001) return;
    other.identity();
    for (let at = object.parent!; at !== this.puppet.object; at = at.parent!)
      other.premultiply(at.quaternion);
    turn
      .setFromEuler(angles.set(x, y, z))
      .multiply(rest)
      .premultiply(other.invert());
    object.quaternion.slerp(turn, share);
  }
}
