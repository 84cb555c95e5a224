// What every device writes, and the one command that comes of it.

import type { WalkInput } from "worldd-client";
import type { View } from "./camera";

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

/** The keys that a game has taken. A mouse button is a key such as `Mouse0`. */
export interface GameKeys {
  /** Whether the game lets the player break and place blocks. */
  readonly builds: boolean;
  /** Whether a widget waits to be pressed, so that a click beside it is not for the world. */
  readonly needsCursor: boolean;
  takes(key: string): boolean;
  press(key: string): void;
  release(key: string): void;
  releaseAll(): void;
  /** Closes the widgets that keys have opened, and gives whether there were any. */
  closeWidgets(): boolean;
}

/** Where the devices send what is not movement. */
export interface Handlers {
  readonly kit: GameKeys;
  act(action: Action): void;
  chooseSlot(slot: number): void;
  stepSlot(by: number): void;
  /** Whether something covers the game, which then takes no input. */
  isCovered(): boolean;
  /** Whether the mouse moves the cursor, and is not to be captured. */
  isCursorFree(): boolean;
}

/** A tap counts for this long, so that it reaches a step of 1/60 s however fast the frames come. */
const TAP_SECONDS = 2 / 60;
/** How long the server may still know the player by a heading, and how finely it knows that, in radians. */
const HEADING = { seconds: 1, grain: 0.01 };
const STEEPEST = Math.PI / 2 - 0.001;

/** Whether the player turns with the camera. Otherwise they face the way that they walk. */
export function followsLook(camera: View): boolean {
  return camera === "first" || camera === "third";
}

export class Controls {
  /** Where the view points, in radians, not counting how carriers have turned the player. */
  yaw = 0;
  pitch = 0;
  /** Where the player faces, likewise. */
  heading = 0;
  /** How much a move of the mouse or of a finger turns the view. */
  turnScale = 1;
  isFlying = false;
  /** The free cursor or the last touch, from -1 to 1 rightwards and upwards across the view. */
  cursor: readonly [x: number, y: number] = [0, 0];

  /** The seconds since each recent heading was left. */
  private readonly headings = new Map<number, number>();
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
    this.face(this.yaw - right * this.turnScale, this.pitch - down * this.turnScale);
  }

  face(yaw: number, pitch: number): void {
    this.yaw = yaw % (2 * Math.PI);
    this.pitch = Math.min(STEEPEST, Math.max(-STEEPEST, pitch));
  }

  /** Whether the player faces this way, or did a moment ago. */
  hasHeaded(yaw: number): boolean {
    return [...this.headings.keys()].some((heading) => Math.cos(heading - yaw) > Math.cos(HEADING.grain));
  }

  /** `ahead` is the yaw that is up the screen. */
  command(camera: View, ahead = this.yaw): WalkInput {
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
    if (strength > 0) this.heading = ahead - Math.atan2(right, forward);
    return { ...buttons, yaw: this.heading, pitch: 0, right: 0, forward: Math.min(1, strength) };
  }

  /** Call this after each frame has read the controls. */
  endFrame(seconds: number): void {
    for (const [heading, age] of this.headings) {
      if (age < HEADING.seconds) this.headings.set(heading, age + seconds);
      else this.headings.delete(heading);
    }
    this.headings.set(this.heading, 0);
    for (const [what, left] of this.taps) {
      if (left > seconds) this.taps.set(what, left - seconds);
      else this.taps.delete(what);
    }
  }
}
