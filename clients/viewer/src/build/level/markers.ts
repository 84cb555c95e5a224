/** A box with an arrow for every actor, since many have nothing else to show, and names for those near by. */

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type { Aim } from "../../play/editing";
import type { Stage } from "../../render/index";
import { NameTag } from "../../render/nodes/tag";
import { type Cell, distance, plus } from "../box";
import type { Actor, Level } from "./level";
import { type Pose, cellOf, fillsCells, poseOf } from "./poses";

const SIDE_BLOCKS = 0.36;
/** From this far on a marker keeps its size on the screen. */
const STEADY_BLOCKS = 16;
/** Up to here it shows through what is in front of it. All of a large level's would hide the view. */
const SEEN_THROUGH_BLOCKS = 24;
const NAMED_BLOCKS = 14;
const MAX_NAMES = 16;

export interface Mark {
  readonly actor: Actor;
  readonly pose: Pose;
  /** The marker's middle. */
  readonly point: Cell;
  readonly color: THREE.Color;
}

export function markOf(level: Level, actor: Actor): Mark {
  const pose = poseOf(level, actor);
  const point = fillsCells(actor) ? plus(cellOf(pose.position), [0.5, 0.5, 0.5]) : pose.position;
  // Each class has a hue of its own.
  const hash = [...actor.class].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 7);
  const color = new THREE.Color().setHSL((hash * 0.618034) % 1, 0.9, 0.62, THREE.SRGBColorSpace);
  return { actor, pose, point, color };
}

export function sideAt(point: Cell, eye: Cell): number {
  return SIDE_BLOCKS * Math.max(distance(point, eye) / STEADY_BLOCKS, 1);
}

/** The marker on show that a line of sight passes most closely. `reach` is how far it is to the first block. */
export function markAt(marks: Iterable<Mark>, { origin, direction }: Aim, reach: number): Mark | undefined {
  let [found, least]: [Mark | undefined, number] = [undefined, 1];
  for (const mark of marks) {
    const [depth, side] = [distance(mark.point, origin), sideAt(mark.point, origin)];
    if (depth > Math.max(reach + 2 * side, SEEN_THROUGH_BLOCKS)) continue;
    const miss = distance(mark.point, plus(origin, direction, depth)) / side;
    if (miss < least) [found, least] = [mark, miss];
  }
  return found;
}

export class Markers {
  private readonly object = new THREE.Group();
  private readonly geometry = markerGeometry();
  private readonly materials = [
    // The fainter copy shows through the ground.
    new THREE.MeshBasicMaterial({
      vertexColors: true,
      fog: false,
      transparent: true,
      opacity: 0.55,
      depthTest: false,
    }),
    new THREE.MeshBasicMaterial({ vertexColors: true, fog: false, transparent: true }),
  ];
  private meshes: THREE.InstancedMesh[] = [];
  private readonly tags = new Map<string, NameTag>();

  constructor(private readonly stage: Stage) {
    this.object.name = "markers";
    this.materials[0]!.depthWrite = false;
  }

  /** The marks in `named` get their names however far they are. */
  show(marks: readonly Mark[], eye: Cell, named: readonly (Mark | undefined)[]): void {
    if (marks.length > (this.meshes[0]?.instanceMatrix.count ?? -1)) this.grow(2 * marks.length + 16);
    const close = marks.filter(({ point }) => distance(point, eye) < SEEN_THROUGH_BLOCKS);
    fill(this.meshes[0]!, close, eye);
    fill(this.meshes[1]!, marks, eye);
    this.stage.anchor(this.object, eye);
    const near = close
      .filter(({ point }) => distance(point, eye) < NAMED_BLOCKS)
      .sort((a, b) => distance(a.point, eye) - distance(b.point, eye));
    this.name([...near.slice(0, MAX_NAMES), ...named.filter((mark) => mark !== undefined)], eye);
  }

  hide(): void {
    this.object.removeFromParent();
    this.name([], [0, 0, 0]);
  }

  private name(marks: readonly Mark[], eye: Cell): void {
    const points = new Map(marks.map(({ actor, point }) => [actor.name, point]));
    for (const [name, tag] of this.tags) {
      if (points.has(name)) continue;
      tag.object.removeFromParent();
      tag.dispose();
      this.tags.delete(name);
    }
    for (const [name, point] of points) {
      const tag = this.tags.get(name) ?? new NameTag(name);
      this.tags.set(name, tag);
      tag.seeFrom(distance(point, eye));
      Object.assign(tag.object, { visible: true, renderOrder: 13 });
      tag.object.material.depthTest = false;
      // Up the screen and not the world, or it would cover its marker when seen from above.
      tag.object.center.y = -sideAt(point, eye) / tag.object.scale.y;
      this.stage.anchor(tag.object, point);
    }
  }

  private grow(capacity: number): void {
    for (const mesh of this.meshes) mesh.removeFromParent().dispose();
    this.meshes = this.materials.map((material, index) => {
      const mesh = new THREE.InstancedMesh(this.geometry, material, capacity);
      mesh.setColorAt(0, new THREE.Color());
      return Object.assign(mesh, { frustumCulled: false, renderOrder: 8 + index });
    });
    this.object.add(...this.meshes);
  }
}

function fill(mesh: THREE.InstancedMesh, marks: readonly Mark[], eye: Cell): void {
  const [matrix, offset, scale] = [new THREE.Matrix4(), new THREE.Vector3(), new THREE.Vector3()];
  marks.forEach(({ point, pose, color }, index) => {
    // Offsets from the eye stay exact in single precision, however far out the level is.
    offset.set(...plus(point, eye, -1));
    mesh.setMatrixAt(index, matrix.compose(offset, pose.rotation, scale.setScalar(sideAt(point, eye))));
    mesh.setColorAt(index, color);
  });
  mesh.count = marks.length;
  mesh.instanceMatrix.needsUpdate = mesh.instanceColor!.needsUpdate = true;
}

/** A unit cube with an arrow to the north, with its shading in its colours since it takes no light. */
function markerGeometry(): THREE.BufferGeometry {
  const geometry = mergeGeometries([
    new THREE.BoxGeometry(),
    new THREE.BoxGeometry(0.24, 0.24, 0.8).translate(0, 0.2, -0.9),
    new THREE.ConeGeometry(0.42, 0.8, 8).rotateX(-Math.PI / 2).translate(0, 0.2, -1.7),
  ]);
  const normals = geometry.getAttribute("normal");
  const shades = Array.from({ length: normals.count }, (_, vertex) => {
    const shade = 0.55 + 0.45 * normals.getY(vertex) - 0.2 * Math.abs(normals.getX(vertex));
    return [shade, shade, shade];
  });
  return geometry.setAttribute("color", new THREE.Float32BufferAttribute(shades.flat(), 3));
}
