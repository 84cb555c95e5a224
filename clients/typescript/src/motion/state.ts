/** All that a walker carries from one step to the next. */

import type { WalkCommand } from "./command.js";
import { angle, keptPosition, pitchAngle, radians } from "./exact.js";
import { type WalkSettings, heightOf } from "./settings.js";
import type { Solids } from "./solid.js";
import { type Vec3, ZERO, equal, raised } from "./vector.js";
import { frameOf, levelled, toWorld } from "./walk/frame.js";
import { feetOf, worldVelocity } from "./walk/ride.js";

/** How a walker gets about at the moment. `walking` is on the ground or in the air. */
export type Stance = "walking" | "swimming" | "climbing" | "hanging" | "flying";

/** What a walker stands on. */
export interface Footing {
  /** The body's node, unless it is the world's blocks or another character. */
  readonly carrier: number | undefined;
  /** The cell, in the world or in the body's own blocks. Other shapes have none. */
  readonly cell: Vec3 | undefined;
  /** The id of the block in that cell, or 0 if there is none. */
  readonly id: number;
}

/** Where a walker is and what it is doing, as of its last step. */
export interface Body {
  /** Its feet in the world. */
  readonly position: Vec3;
  /** Its velocity in the world, with its carrier's. */
  readonly velocity: Vec3;
  /** Where it faces in the world, in radians anticlockwise from north. */
  readonly yaw: number;
  /** How far above the horizon it looks, in radians. */
  readonly pitch: number;
  /** How far carriers have turned it, in radians. It faces a command's yaw plus this. */
  readonly yawOffset: number;
  readonly stance: Stance;
  /** Whether it stands on something. */
  readonly onGround: boolean;
  /** What it stands on. Of several blocks, it is the one nearest to its middle. */
  readonly underfoot: Footing | undefined;
  /** Whether it crouches, by command or for lack of room to stand. */
  readonly isCrouching: boolean;
  /** The node of the body that it moves with. */
  readonly carrier: number | undefined;
  /** Whether an idle command would change nothing, unless the things around it change. */
  readonly isAtRest: boolean;
}

/** An upright place. The angles are radians. */
export interface Place {
  readonly position: Vec3;
  readonly yaw: number;
  readonly pitch: number;
}

/** A walker's exact state. It never changes: a step makes a new one. */
export class WalkState implements Body {
  constructor(readonly fields: Readonly<Fields>) {}

  /** A walker that is still. It finds the ground with its first step. */
  static at(position: Vec3, yaw = 0, pitch = 0): WalkState {
    return new WalkState({
      position: keptPosition(position),
      velocity: ZERO,
      yaw: angle(yaw),
      pitch: pitchAngle(pitch),
      turn: 0,
      stance: "walking",
      crouching: false,
      jumpHeld: false,
      atRest: false,
      coyote: 0,
      buffer: 0,
      grip: ZERO,
      footing: undefined,
      ride: undefined,
    });
  }

  get position(): Vec3 {
    return feetOf(this.fields);
  }

  get velocity(): Vec3 {
    return worldVelocity(this.fields);
  }

  get yaw(): number {
    return this.facing(this.fields.ride?.heading);
  }

  get pitch(): number {
    return radians(this.fields.pitch);
  }

  get yawOffset(): number {
    return radians(this.fields.turn + (this.fields.ride?.heading ?? 0));
  }

  get stance(): Stance {
    return this.fields.stance;
  }

  get onGround(): boolean {
    return !!this.fields.footing;
  }

  get underfoot(): Footing | undefined {
    return this.fields.footing;
  }

  get isCrouching(): boolean {
    return this.fields.crouching;
  }

  get carrier(): number | undefined {
    return this.fields.ride?.carrier;
  }

  get isAtRest(): boolean {
    return this.fields.atRest;
  }

  /** The command that does nothing, and leaves its facing to its carrier. */
  idle(): WalkCommand {
    return { yaw: radians(this.fields.yaw), pitch: this.pitch };
  }

  /** How far above its feet it looks from. */
  eyeHeight(settings: WalkSettings): number {
    return settings.eyeHeight * (heightOf(settings, this.isCrouching) / settings.height);
  }

  /** The point that it looks from, as of the last step. */
  eye(settings: WalkSettings): Vec3 {
    return raised(this.position, this.eyeHeight(settings));
  }

  /** Its place in the world, with its carrier where that is now. */
  place(solids: Solids): Place {
    const { ride, position } = this.fields;
    const frame = ride && frameOf(solids.get(ride.carrier), ride.bySide);
    return {
      position: frame ? toWorld(frame, levelled(frame, position)) : this.position,
      yaw: frame ? this.facing(frame.heading) : this.yaw,
      pitch: this.pitch,
    };
  }

  /** Its carrier, with its position in the carrier's frame and its yaw counted from the carrier's. */
  riding(): (Place & { readonly carrier: number }) | undefined {
    const { ride, position } = this.fields;
    return ride && { carrier: ride.carrier, position, yaw: this.facing(ride.skew), pitch: this.pitch };
  }

  /** Whether two states are the same but for what depends on where their carrier is. */
  agreesWith(other: WalkState): boolean {
    return agree(this.fields, other.fields) && this.isAtRest === other.isAtRest;
  }

  /** Whether two states are the same in all. */
  equals(other: WalkState): boolean {
    const [a, b] = [this.fields.ride, other.fields.ride];
    const isSeenAlike = a?.heading === b?.heading && a?.skew === b?.skew;
    return (
      this.agreesWith(other) &&
      isSeenAlike &&
      same(a?.position, b?.position) &&
      same(a?.velocity, b?.velocity)
    );
  }

  private facing(heading = 0): number {
    return radians(this.fields.yaw + this.fields.turn + heading);
  }
}

/** The parts of a state, as its bytes have them. Angles are in 65,536ths of a turn. */
export interface Fields {
  /** The feet, in the carrier's frame if there is one. */
  position: Vec3;
  /** Relative to the carrier, along level axes that turn with it. */
  velocity: Vec3;
  yaw: number;
  pitch: number;
  /** What is added to a command's yaw to give the facing in the axes of `velocity`. */
  turn: number;
  stance: Stance;
  crouching: boolean;
  jumpHeld: boolean;
  atRest: boolean;
  /** The steps in which it may still jump without ground. */
  coyote: number;
  /** The steps for which a press of jump still counts. */
  buffer: number;
  /** While it hangs, the level direction of the ledge in 127ths. */
  grip: Vec3;
  footing: Footing | undefined;
  ride: Ride | undefined;
}

export interface Ride {
  readonly carrier: number;
  /** Whether the carrier's heading is taken from its X axis, because its Z axis stands too steeply. */
  readonly bySide: boolean;
  /** The walker's feet in the world. This and the rest depend on where the carrier was in the last step. */
  readonly position: Vec3;
  /** The carrier's velocity there. */
  readonly velocity: Vec3;
  readonly heading: number;
  /** The heading less the carrier's yaw. It is 0 for an upright carrier. */
  readonly skew: number;
}

/** Whether two states are the same but for being at rest, and for what depends on where their carrier is. */
export const agree = (a: Readonly<Fields>, b: Readonly<Fields>) =>
  PLAIN.every((name) => a[name] === b[name]) &&
  equal(a.position, b.position) &&
  equal(a.velocity, b.velocity) &&
  equal(a.grip, b.grip) &&
  a.footing?.id === b.footing?.id &&
  a.footing?.carrier === b.footing?.carrier &&
  same(a.footing?.cell, b.footing?.cell) &&
  a.ride?.carrier === b.ride?.carrier &&
  a.ride?.bySide === b.ride?.bySide;

const PLAIN = ["yaw", "pitch", "turn", "stance", "crouching", "jumpHeld", "coyote", "buffer"] as const;

const same = (a?: Vec3, b?: Vec3) => (a && b ? equal(a, b) : a === b);
