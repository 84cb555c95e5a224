// `kit:beam`: lines that fade.

import * as THREE from "three";
import type { Value, Vec3 } from "worldd-client";
import { parseColor, type Rgba, withDefaults } from "../../kit/values";
import type { Atmosphere } from "../atmosphere";
import type { Frame } from "../frame";
import { ORDER } from "../order";
import { Batch, type BatchKind } from "./batch";

const BEAM = {
  from: [0, 0, 0] as Vec3,
  to: [0, 0, 0] as Vec3,
  node: 0,
  color: "",
  width: 0.04,
  seconds: 0.1,
};
const MAX_BEAMS = 256;
const MAX_SECONDS = 60;
const MAX_WIDTH = 16;

const KIND: BatchKind = {
  // The start has the width as its fourth number.
  attributes: ["start", "end", "shade"],
  capacity: MAX_BEAMS,
  order: ORDER.effects,
  shared: "varying vec4 vColor;\nvarying vec3 vPoint;\nvarying float vAcross;",
  vertex: /* glsl */ `
void main() {
  vPoint = mix(start.xyz, end.xyz, position.y + 0.5);
  vec3 side = cross(end.xyz - start.xyz, vPoint - cameraPosition);
  // Thinner than a pixel, it would break up into dots.
  float width = max(start.w, 1.5 * pixelSize * distance(vPoint, cameraPosition));
  vPoint += side / max(length(side), 1e-9) * width * position.x;
  gl_Position = projectionMatrix * (viewMatrix * vec4(vPoint, 1.0));
  vColor = shade;
  vAcross = 2.0 * position.x;
}`,
  fragment: /* glsl */ `
void main() {
  float core = 1.0 - smoothstep(0.5, 1.2, abs(vAcross));
  gl_FragColor = vec4(vColor.rgb, vColor.a * core * (1.0 - fogShare(vPoint, 1.0)));
}`,
};

interface Beam extends Omit<typeof BEAM, "color"> {
  readonly color: Rgba;
  age: number;
}

/** Finds where a node's right hand is drawn, in the scene. */
export type HandFinder = (node: number) => THREE.Vector3 | undefined;

export class Beams extends Batch {
  private beams: Beam[] = [];

  constructor(atmosphere: Atmosphere) {
    super(atmosphere, KIND);
  }

  shoot(value: Value): void {
    const { color, width, seconds, ...ends } = withDefaults(value, BEAM);
    if (this.beams.length === MAX_BEAMS) this.beams.shift();
    const sizes = { width: Math.min(width, MAX_WIDTH), seconds: Math.min(seconds, MAX_SECONDS) };
    this.beams.push({ ...ends, ...sizes, color: parseColor(color) ?? [1, 1, 1, 1], age: 0 });
  }

  update({ origin, seconds }: Frame, handOf: HandFinder): void {
    const inScene = (point: Vec3) => new THREE.Vector3(...point).sub(new THREE.Vector3(...origin));
    this.beams = this.beams.filter((beam) => beam.age < beam.seconds);
    for (const beam of this.beams) {
      const [start, end] = [handOf(beam.node) ?? inScene(beam.from), inScene(beam.to)];
      const [red, green, blue, alpha] = beam.color;
      this.add(start.x, start.y, start.z, beam.width).add(end.x, end.y, end.z, 0);
      this.add(red, green, blue, alpha * (1 - beam.age / beam.seconds));
      // It ages after it has been drawn, so that even the slowest frames show it.
      beam.age += seconds;
    }
    this.flush();
  }

  clear(): void {
    this.beams = [];
  }
}
