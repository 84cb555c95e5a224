// The viewer's own person, made of boxes on the humanoid rig.

import * as THREE from "three";
import type { Vec3, WorldNode } from "worldd-client";
import { bake } from "../../assets/bake";
import type { Model } from "../../assets/model";

export interface Build {
  readonly width: number;
  readonly height: number;
}

/** The size that the boxes below are given for. */
export const USUAL_BUILD: Build = { width: 0.6, height: 1.8 };

type Box = [size: Vec3, middle: Vec3, material: THREE.Material];

const figures = new Map<boolean, Model>();

export function buildOf({ traits: { walker } }: WorldNode): Build {
  const sizeOf = (value: unknown, usual: number) => (typeof value === "number" && value > 0 ? value : usual);
  return {
    width: sizeOf(walker?.width, USUAL_BUILD.width),
    height: sizeOf(walker?.height, USUAL_BUILD.height),
  };
}

/** A player's shirt takes the node's colour. Any other walker is all in shades of that. All nodes share the two. */
export function figureOf(isPlayer: boolean): Model {
  if (!figures.has(isPlayer)) figures.set(isPlayer, bake(bodyOf(isPlayer)));
  return figures.get(isPlayer)!;
}

function bodyOf(isPlayer: boolean): THREE.Object3D {
  const fixed = (color: number) => new THREE.MeshStandardMaterial({ color });
  const shade = (level: number) => new THREE.MeshStandardMaterial({ color: 0x010101 * level, name: "tint" });
  const [skin, hair, legs] = isPlayer
    ? [fixed(0xe0b08c), fixed(0x4a3324), fixed(0x39445e)]
    : [shade(255), shade(150), shade(175)];
  const [shirt, sleeve] = isPlayer ? [shade(255), shade(224)] : [shade(228), shade(204)];
  const [white, dark] = [fixed(0xf4f4f4), fixed(0x20242e)];
  const eye = (side: number): Box[] => [
    [[0.1, 0.07, 0.01], [0.1 * side, 0.2, -0.21], white],
    [[0.05, 0.07, 0.02], [0.08 * side, 0.2, -0.21], dark],
  ];
  const arm = (side: number, name: string) =>
    bone(
      `arm_${name}`,
      [0.32 * side, 0.58, 0],
      [[0.17, 0.36, 0.2], [0, -0.11, 0], sleeve],
      [[0.15, 0.32, 0.17], [0, -0.45, 0], skin],
    ).add(bone(`hand_${name}`, [0, -0.56, 0]));
  const leg = (side: number, name: string) =>
    bone(
      `leg_${name}`,
      [0.12 * side, 0, 0],
      [[0.22, 0.6, 0.23], [0, -0.3, 0], legs],
      [[0.225, 0.12, 0.29], [0, -0.66, -0.025], dark],
    );
  const head = bone(
    "head",
    [0, 0.66, 0],
    [[0.42, 0.4, 0.42], [0, 0.2, 0], skin],
    [[0.45, 0.11, 0.45], [0, 0.365, 0], hair],
    [[0.45, 0.22, 0.2], [0, 0.2, 0.125], hair],
    ...eye(-1),
    ...eye(1),
  );
  const spine = bone("spine", [0, 0, 0], [[0.47, 0.66, 0.26], [0, 0.33, 0], shirt]);
  spine.add(head, arm(1, "right"), arm(-1, "left"), bone("back", [0, 0.36, 0.13]));
  return bone("hips", [0, 0.72, 0]).add(spine, leg(1, "right"), leg(-1, "left"));
}

function bone(name: string, joint: Vec3, ...boxes: Box[]): THREE.Object3D {
  const group = new THREE.Group();
  group.userData.name = name;
  group.position.set(...joint);
  for (const [size, middle, material] of boxes)
    group.add(new THREE.Mesh(new THREE.BoxGeometry(...size).translate(...middle), material));
  return group;
}
