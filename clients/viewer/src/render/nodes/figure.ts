// A person made of boxes, for players and other walkers.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type { Transform, Vec3 } from "worldd-client";
import { rgb } from "../daylight";
import { painted } from "./shapes";

/** The size that the boxes below are given for. */
const WIDTH = 0.6;
const HEIGHT = 1.8;
/** From its middle to a little beyond its arms. */
const REACH = 0.55;
const STRIDE_BLOCKS = 2.6;
/** The speed at which the limbs swing furthest, in blocks a second. */
const FULL_SPEED = 4.5;

type Piece = [size: Vec3, middle: Vec3, color: THREE.Vector3];

export class Figure {
  readonly object = new THREE.Group();
  /** Where a held block goes. */
  readonly hand = new THREE.Group();
  private readonly head: THREE.Mesh;
  private readonly limbs: THREE.Mesh[];
  private last?: Vec3;
  private phase = 0;
  private swing = 0;

  /** It faces -Z, with its feet at its origin. One that is not a player is all in shades of its colour. */
  constructor(
    material: THREE.Material,
    color: THREE.Vector3,
    isPlayer: boolean,
    width = WIDTH,
    height = HEIGHT,
  ) {
    const shade = (share: number) => color.clone().multiplyScalar(share);
    const [skin, hair, legs] = isPlayer
      ? [rgb(0xe0b08c), rgb(0x4a3324), rgb(0x39445e)]
      : [shade(1.15), shade(0.6), shade(0.7)];
    const [white, dark] = [rgb(0xf4f4f4), rgb(0x20242e)];
    const part = (joint: Vec3, ...pieces: Piece[]) => {
      const boxes = pieces.map(([size, middle, color]) =>
        painted(new THREE.BoxGeometry(...size), color).translate(...middle),
      );
      const mesh = new THREE.Mesh(mergeGeometries(boxes), material);
      mesh.position.set(...joint);
      this.object.add(mesh);
      return mesh;
    };
    const eye = (side: number): Piece[] => [
      [[0.1, 0.07, 0.01], [0.1 * side, 0.2, -0.21], white],
      [[0.05, 0.07, 0.02], [0.08 * side, 0.2, -0.21], dark],
    ];
    const arm = (side: number) =>
      part(
        [0.32 * side, 1.3, 0],
        [[0.17, 0.36, 0.2], [0, -0.11, 0], shade(0.88)],
        [[0.15, 0.32, 0.17], [0, -0.45, 0], skin],
      );
    const leg = (side: number) =>
      part(
        [0.12 * side, 0.72, 0],
        [[0.22, 0.6, 0.23], [0, -0.3, 0], legs],
        [[0.225, 0.12, 0.29], [0, -0.66, -0.025], dark],
      );

    part([0, 0, 0], [[0.47, 0.66, 0.26], [0, 1.05, 0], color]);
    this.head = part(
      [0, 1.38, 0],
      [[0.42, 0.4, 0.42], [0, 0.2, 0], skin],
      [[0.45, 0.11, 0.45], [0, 0.365, 0], hair],
      [[0.45, 0.22, 0.2], [0, 0.2, 0.125], hair],
      ...eye(-1),
      ...eye(1),
    );
    this.limbs = [arm(1), arm(-1), leg(-1), leg(1)];
    this.limbs[0]!.add(this.hand);
    this.hand.position.set(-0.13, -0.76, -0.3);
    this.hand.scale.setScalar(0.26);
    this.object.scale.set(width / WIDTH, height / HEIGHT, width / WIDTH);
  }

  /** `footing` is its place on whatever carries it, so that it does not seem to walk on a moving ship. */
  pose({ pitch }: Transform, footing: Vec3, seconds: number): void {
    const [x, , z] = this.last ?? footing;
    const moved = Math.hypot(footing[0] - x, footing[2] - z);
    this.last = footing;
    if (seconds > 0)
      this.swing = THREE.MathUtils.damp(this.swing, Math.min(moved / seconds / FULL_SPEED, 1), 8, seconds);
    this.phase += (2 * Math.PI * seconds * FULL_SPEED * Math.sqrt(this.swing)) / STRIDE_BLOCKS;
    this.limbs.forEach(
      (limb, index) => (limb.rotation.x = (index % 2 ? -0.9 : 0.9) * this.swing * Math.sin(this.phase)),
    );
    this.head.rotation.x = THREE.MathUtils.clamp(pitch, -1.1, 1.1);
  }

  /** Whether a point, given from its feet, is in it or all but touches it. */
  contains(point: THREE.Vector3): boolean {
    const { x, y, z } = point.clone().divide(this.object.scale);
    return Math.hypot(x, z) < REACH && y > 0 && y < HEIGHT + 0.1;
  }

  dispose(): void {
    for (const part of this.object.children) (part as THREE.Mesh).geometry.dispose();
  }
}
