// The traits that say how a node is drawn, with the defaults of docs/presentation.md.

import type { Value, Vec3 } from "worldd-client";

const ZERO: Vec3 = [0, 0, 0];

export const MODEL = {
  asset: "",
  scale: 1,
  offset: ZERO,
  clip: "",
  speed: 1,
  loops: true,
  fade: 0.2,
  started: 0,
};
export const AVATAR = { asset: "", pose: "normal", gesture: "", started: 0 };
export const FOCUS = { node: 0, point: null as Value };
export const SOCKET = { bone: "" };
export const MESH = { shape: "box", size: [1, 1, 1] as Vec3, offset: ZERO, color: "", texture: "" };
export const SPRITE = {
  asset: "",
  mode: "facing",
  size: [1, 1] as readonly [number, number],
  offset: ZERO,
  columns: 1,
  rows: 1,
  frame: 0,
  frames: 1,
  rate: 10,
  loops: true,
  started: 0,
};
export const TEXT = {
  text: "",
  color: "",
  size: 0.4,
  offset: ZERO,
  faces_camera: true,
  through_walls: false,
  range: 64,
};
export const STYLE = {
  tint: "",
  glow: 0,
  outline: "",
  opacity: 1,
  fade: 0,
  shadow: 0,
  hidden: false,
  hides_name: false,
};
export const MOTION = { spin: ZERO, bob: 0, bob_seconds: 2 };
export const PARTICLES = {
  color: "",
  end_color: "",
  size: 0,
  growth: 0,
  seconds: 0,
  velocity: ZERO,
  scatter: 0,
  gravity: 0,
  area: ZERO,
  sprite: "",
  glows: false,
};
export const EMITTER = { particles: PARTICLES, rate: 20, is_on: true };

/** A node with one of these has an actor, if only for its descendants to follow. */
export const DRAWN_TRAITS = [
  "model",
  "avatar",
  "mesh",
  "sprite",
  "text",
  "style",
  "motion",
  "socket",
  "emitter",
].map((name) => `kit:${name}`);

/** Nothing is drawn smaller, since a scale of 0 has no inverse, or larger. */
const SIZES = [0.001, 4096] as const;

export function drawable(size: number): number {
  return Math.min(Math.max(size, SIZES[0]), SIZES[1]);
}
