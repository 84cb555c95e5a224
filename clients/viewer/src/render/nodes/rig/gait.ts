// How a person stands and strides, as a few numbers that follow what its node does without ever jumping.

import * as THREE from "three";

const { clamp, damp, euclideanModulo } = THREE.MathUtils;

/** In blocks a second: under the first it stands, at the second its limbs swing furthest, and over the third it runs. */
const STILL_SPEED = 0.3;
const FULL_SPEED = 4.5;
const RUN_SPEED = 5.7;
const STRIDE_BLOCKS = 2.6;
/** A step down is no fall. */
const AIR_SECONDS = 0.12;
/** How far the trunk turns on the hips, standing and seated. */
const MAX_TWIST = 0.8;
const MAX_SEATED_TWIST = 1.7;
/** Beyond the first angle to its look it walks backwards, until it is within the second again. */
const BACKWARD_ANGLES = [2, 1.75] as const;

/** All in the node's frame. Speeds are those of a walker of the usual height. */
export interface Sensed {
  right: number;
  forward: number;
  isOnGround: boolean;
  /** Where it looks. */
  yaw: number;
  pitch: number;
}

export interface Gesture {
  name: string;
  /** The model's own, if it has one of that name. */
  clip: THREE.AnimationClip | undefined;
  seconds: number;
  /** From 0 to 1: how far it has got, and how much of the pose is its. */
  progress: number;
  share: number;
}

export class Gait {
  /** The clip of the rig that suits it, or none for a pose of the viewer's own. */
  motion: "idle" | "walk" | "run" | "fall" | undefined = "idle";
  speed = 0;
  isBackward = false;
  /** Where it is in its stride, in radians, and how far its limbs swing, from 0 to 1. */
  phase = 0;
  swing = 0;
  /** How far it is in each pose, from 0 to 1. */
  readonly shares = { air: 0, aiming: 0, seated: 0, down: 0 };
  /** The yaw of its hips in the node's frame, and that of its look from there. */
  hips = 0;
  twist = 0;
  pitch = 0;
  private right = 0;
  private forward = 0;
  private yaw = 0;
  private airSeconds = 0;
  private isFresh = true;

  update(sensed: Sensed, pose: string, seconds: number): void {
    // One that comes into view is already in its pose.
    const settling = this.isFresh ? Infinity : seconds;
    this.isFresh = false;
    const isUpright = pose !== "seated" && pose !== "down";
    this.airSeconds = sensed.isOnGround ? 0 : this.airSeconds + seconds;
    const air = isUpright && this.airSeconds > AIR_SECONDS;
    const { shares } = this;
    shares.air = damp(shares.air, Number(air), 12, settling);
    for (const name of ["aiming", "seated", "down"] as const)
      shares[name] = damp(shares[name], Number(pose === name), 12, settling);

    this.right = damp(this.right, sensed.right, 10, seconds);
    this.forward = damp(this.forward, sensed.forward, 10, seconds);
    const speed = (this.speed = isUpright ? Math.hypot(this.right, this.forward) : 0);
    const isMoving = speed > STILL_SPEED;
    const moving = speed > RUN_SPEED ? "run" : "walk";
    this.motion = !isUpright ? undefined : air ? "fall" : isMoving ? moving : "idle";

    this.yaw = turned(this.yaw, pose === "down" ? 0 : sensed.yaw, settling);
    this.pitch = damp(this.pitch, pose === "down" ? 0 : sensed.pitch, 30, settling);
    const bearing = wrapped(Math.atan2(-this.right, this.forward) - this.yaw);
    if (isMoving) this.isBackward = Math.abs(bearing) > BACKWARD_ANGLES[Number(this.isBackward)]!;
    // The legs go the way that it walks, or else stay as the node faces, as far as the trunk lets them.
    const legs = isMoving ? wrapped(bearing + (this.isBackward ? Math.PI : 0)) : -this.yaw;
    this.hips = turned(this.hips, isUpright ? this.yaw + clamp(legs, -MAX_TWIST, MAX_TWIST) : 0, settling);
    this.twist = clamp(wrapped(this.yaw - this.hips), -MAX_SEATED_TWIST, MAX_SEATED_TWIST);

    this.swing = Math.min(speed / FULL_SPEED, 1) * (1 - shares.air);
    const strides = (seconds * Math.sqrt(FULL_SPEED * speed)) / STRIDE_BLOCKS;
    this.phase = wrapped(this.phase + 2 * Math.PI * (this.isBackward ? -strides : strides));
  }

  /** How fast to play a clip of walking or running. */
  get tempo(): number {
    if (this.motion !== "walk" && this.motion !== "run") return 1;
    const tempo = clamp(Math.sqrt(this.speed / (this.motion === "run" ? RUN_SPEED : FULL_SPEED)), 0.4, 2);
    return this.isBackward ? -tempo : tempo;
  }
}

function wrapped(angle: number): number {
  return euclideanModulo(angle + Math.PI, 2 * Math.PI) - Math.PI;
}

/** Eases an angle towards another by the shorter way. */
function turned(from: number, to: number, seconds: number): number {
  return wrapped(damp(from, from + wrapped(to - from), 12, seconds));
}
