// Round shadows. Each lies on the tops of the blocks under it, so it follows steps and ends at an edge.

import * as THREE from "three";
import type { World } from "worldd-client";
import type { Atmosphere } from "../atmosphere";
import type { Frame } from "../frame";
import { ORDER } from "../order";
import { Batch, type BatchKind } from "./batch";

const MAX_RADIUS = 4;
/** It fades out as the node rises to the first height, and as the camera draws back to the second distance. */
const MAX_HEIGHT = 8;
const MAX_DISTANCE = 64;
/** A top that is higher above the node's origin is beside it. */
const STEP = 0.3;
const DARKNESS = 0.42;

const KIND: BatchKind = {
  // The top's least and most x and z; the disc's middle on it, and its radius; and how dark it is.
  attributes: ["top", "disc", "shade"],
  capacity: 4096,
  order: ORDER.shadows,
  shared: "varying vec3 vSpot;",
  vertex: /* glsl */ `
void main() {
  vec2 place = mix(top.xy, top.zw, position.xy + 0.5);
  vec3 point = vec3(place.x, disc.y + 0.003, place.y);
  gl_Position = projectionMatrix * (viewMatrix * vec4(point, 1.0));
  vSpot = vec3((place - disc.xz) / disc.w, shade.x * (1.0 - fogShare(point, 1.0)));
}`,
  fragment: /* glsl */ `
void main() {
  gl_FragColor = vec4(0.0, 0.0, 0.02, vSpot.z * (1.0 - smoothstep(0.6, 1.0, length(vSpot.xy))));
}`,
};

export class Shadows extends Batch {
  constructor(
    atmosphere: Atmosphere,
    private readonly world: World,
  ) {
    super(atmosphere, KIND, { polygonOffset: true, polygonOffsetFactor: -2, polygonOffsetUnits: -6 });
  }

  /** `place` is in the scene. One who stands on a body has their shadow at their feet. */
  cast(
    { origin, camera }: Frame,
    place: THREE.Vector3,
    wanted: number,
    opacity: number,
    isCarried: boolean,
  ): void {
    const nearness =
      1 - THREE.MathUtils.smoothstep(place.distanceTo(camera.position), 0.75 * MAX_DISTANCE, MAX_DISTANCE);
    if (!(nearness > 0)) return;
    const radius = Math.min(wanted, MAX_RADIUS);
    const lay = (west: number, north: number, east: number, south: number, y: number) => {
      const shade =
        DARKNESS * opacity * nearness * THREE.MathUtils.clamp(1 - (place.y - y) / MAX_HEIGHT, 0, 1);
      this.add(west, north, east, south).add(place.x, y, place.z, radius).add(shade, 0, 0, 0);
    };
    if (isCarried)
      return lay(place.x - radius, place.z - radius, place.x + radius, place.z + radius, place.y);

    // The scene's origin is a whole cell, so its cells are the world's.
    for (let z = Math.floor(place.z - radius); z < place.z + radius; z++) {
      for (let x = Math.floor(place.x - radius); x < place.x + radius; x++) {
        for (let y = Math.floor(place.y + STEP); y >= place.y - MAX_HEIGHT; y--) {
          const block = this.world.definition([x + origin[0], y + origin[1], z + origin[2]]);
          if (!block) break;
          if (block.mode === "invisible") continue;
          for (const { min, max } of block.collision) {
            const top = y + Math.min(max[1], 1);
            if (top <= place.y + STEP) lay(x + min[0], z + min[2], x + max[0], z + max[2], top);
          }
          // What fills its floor hides all below. A fence does not.
          if (block.collision.some(({ min, max }) => max[0] - min[0] >= 1 && max[2] - min[2] >= 1)) break;
        }
      }
    }
  }
}
