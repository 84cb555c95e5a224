// `kit:shake`. It only turns the camera, which so never enters a wall.

import type { Value, Vec3 } from "worldd-client";
import { withDefaults } from "../kit/values";
import { between } from "./camera";

const SHAKE = { strength: 0, seconds: 0.3, at: null as Value, range: 24 };
/** At a strength of 1. */
const RADIANS = 0.05;
const MAX_STRENGTH = 2;
const MAX_SECONDS = 30;
const MAX_SHAKES = 16;

export class Shake {
  private shakes: { strength: number; seconds: number; left: number }[] = [];
  private time = 0;

  /** Takes the command, for a player at a point. */
  add(command: Value, player: Vec3): void {
    const { strength, seconds, at, range } = withDefaults(command, SHAKE);
    const nearness = at && range > 0 ? 1 - between(withDefaults<Vec3>(at, player), player) / range : 1;
    if (strength <= 0 || seconds <= 0 || nearness <= 0) return;
    const lasts = Math.min(seconds, MAX_SECONDS);
    this.shakes = [
      ...this.shakes.slice(1 - MAX_SHAKES),
      { strength: strength * nearness, seconds: lasts, left: lasts },
    ];
  }

  /** How far to turn the camera in this frame. */
  advance(seconds: number): [yaw: number, pitch: number] {
    // Shakes add up as noises do, so a burst of shots is not as hard as a blast.
    const strength = Math.hypot(...this.shakes.map((it) => (it.strength * it.left) / it.seconds));
    this.shakes = this.shakes.filter((it) => (it.left -= seconds) > 0);
    if (strength === 0) return [0, 0];
    const time = (this.time += seconds);
    const wobble = (slow: number, fast: number) =>
      RADIANS *
      Math.min(strength, MAX_STRENGTH) *
      (0.6 * Math.sin(slow * time) + 0.4 * Math.sin(fast * time + 1));
    return [wobble(47, 83), wobble(59, 101)];
  }
}
