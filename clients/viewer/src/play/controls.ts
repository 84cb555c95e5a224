// What every device writes, and the one command that comes of it.

import type { WalkInput } from "worldd-client";
import type { CameraKind } from "../page/settings";

/** What is done for as long as a key or a button is down. */
export type Hold = "jump" | "crouch" | "sprint" | "break" | "place";

/** What is done once for each press. */
export type Action =
  | "fly"
  | "camera"
  | "blocks"
  | "pick"
  | "editor"
  | "menu"
  | "chat"
  | "command"
  | "debug"
  | "hud"
  | "nearer"
  | "farther";

/** Where the devices send what is not movement. */
export interface Handlers {
  act(action: Action): void;
  chooseSlot(slot: number): void;
  stepSlot(by: number): void;
  /** Whether something covers the game, which then takes no input. */
  isCovered(): boolean;
  /** Whether the player points with the cursor, and not with the middle of the view. */
  isCursorFree(): boolean;
}

/** A tap counts for this long, so that it reaches a step of 1/60 s however fast the frames come. */
const TAP_SECONDS = 2 / 60;
const STEEPEST = Math.PI / 2 - 0.001;

/** Whether the player turns with the camera. Otherwise they face the way that they walk. */
export function followsLook(camera: CameraKind): boolean {
  return camera === "first" || camera === "third";
}

export class Controls {
  /** Where the view points, in radians, not counting how carriers have turned the player. */
  yaw = 0;
  pitch = 0;
  isFlying = false;
  /** The free cursor or the last touch, from -1 to 1 rightwards and upwards across the view. */
  cursor: readonly [x: number, y: number] = [0, 0];

  private heading = 0;
  private readonly pushes = new Map<string, readonly [right: number, forward: number]>();
  /** By device and key, since two may hold the same thing. */
  private readonly holds = new Map<string, Hold>();
  private readonly taps = new Map<Hold, number>();

  /** Sets how hard one source, such as a key or the stick, pushes. */
  push(source: string, right: number, forward: number): void {
    this.pushes.set(source, [right, forward]);
  }

  hold(source: string, what: Hold): void {
    this.holds.set(source, what);
    this.taps.set(what, TAP_SECONDS);
  }

  release(source: string): void {
    this.pushes.delete(source);
    this.holds.delete(source);
  }

  /** For when the page can't see keys go up. */
  releaseAll(): void {
    for (const held of [this.pushes, this.holds, this.taps]) held.clear();
  }

  isHeld(what: Hold): boolean {
    return this.taps.has(what) || [...this.holds.values()].includes(what);
  }

  /** Turns the view rightwards and downwards, as a drag does. */
  turn(right: number, down: number): void {
    this.face(this.yaw - right, this.pitch - down);
  }

  face(yaw: number, pitch: number): void {
    this.yaw = yaw % (2 * Math.PI);
    this.pitch = Math.min(STEEPEST, Math.max(-STEEPEST, pitch));
  }

  command(camera: CameraKind): WalkInput {
    let [right, forward] = [0, 0];
    for (const push of this.pushes.values()) [right, forward] = [right + push[0], forward + push[1]];
    const strength = Math.hypot(right, forward);
    const buttons = {
      jump: this.isHeld("jump"),
      crouch: this.isHeld("crouch"),
      sprint: this.isHeld("sprint"),
      fly: this.isFlying,
    };
    if (followsLook(camera)) {
      this.heading = this.yaw;
      const scale = 1 / Math.max(1, strength);
      return { ...buttons, yaw: this.yaw, pitch: this.pitch, right: right * scale, forward: forward * scale };
    }
    if (strength > 0) this.heading = this.yaw - Math.atan2(right, forward);
    return { ...buttons, yaw: this.heading, pitch: 0, right: 0, forward: Math.min(1, strength) };
  }

  /** Call this after each frame has read the controls. */
  endFrame(seconds: number): void {
    for (const [what, left] of this.taps) {
      if (left > seconds) this.taps.set(what, left - seconds);
      else this.taps.delete(what);
    }
  }
}
