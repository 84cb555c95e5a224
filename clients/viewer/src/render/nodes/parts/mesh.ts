// `kit:mesh`: a simple shape in a colour or a picture.

import * as THREE from "three";
import { parseColor, type Rgba, traitOf } from "../../../kit/values";
import type { Lease } from "../../assets/library";
import { loadPicture, type Picture } from "../../assets/picture";
import type { Cover } from "../coat";
import { distanceToMeshes } from "../picking";
import { drawable, MESH } from "../traits";
import type { Host, Part } from "./part";

const SIDES = 24;
const FLAT = ["ring", "plane"];

export class MeshPart implements Part {
  readonly object = new THREE.Mesh();
  private readonly picture: Lease<Picture>;
  private color: Rgba = [1, 1, 1, 1];
  private cover?: Cover;
  /** What the geometry and the cover were made from. */
  private made: { shape?: string; length?: number; picture?: Picture; blends?: boolean } = {};

  constructor(private readonly host: Host) {
    this.picture = host.library.lease(loadPicture);
  }

  dress(): void {
    const { object, made } = this;
    const { shape, size, offset, color, texture } = traitOf(this.host.node, "kit:mesh", MESH)!;
    this.picture.hold(texture);
    this.color = parseColor(color) ?? [1, 1, 1, 1];
    object.position.fromArray(offset);
    object.scale.fromArray(size.map(drawable));
    // A capsule's ends stay round, however long it is.
    const length =
      shape === "capsule" ? Math.max(object.scale.y / Math.max(object.scale.x, object.scale.z), 1) : 1;
    if (shape === made.shape && length === made.length) return;
    object.geometry.dispose();
    object.geometry = unitShape(shape, length);
    this.made = { shape, length };
  }

  update(): void {
    const { made, object } = this;
    const picture = this.picture.value;
    const blends = this.color[3] < 1 || !!picture?.isTranslucent;
    if (picture !== made.picture || blends !== made.blends) {
      const isFlat = FLAT.includes(made.shape!);
      const cutoff = picture && !blends ? 0.5 : 0;
      this.cover?.dispose();
      // One that is seen through may be a zone, which must show from inside too.
      const isDoubleSided = isFlat || blends || !!picture;
      this.cover = this.host.coat.cover(object, {
        map: picture?.texture,
        blends,
        cutoff,
        isFlat,
        isDoubleSided,
      });
      Object.assign(made, { picture, blends });
    }
    this.cover!.paint.fromArray(this.color);
    object.visible = !this.picture.isPending;
  }

  distanceOn(ray: THREE.Raycaster): number {
    return this.color[3] < 1 ? Infinity : distanceToMeshes(ray, [this.object]);
  }

  dispose(): void {
    this.cover?.dispose();
    this.object.geometry.dispose();
    this.picture.release();
  }
}

/** It fills the cube from -0.5 to 0.5. A capsule is `length` times as long as wide, once it is stretched so. */
export function unitShape(shape: string, length: number): THREE.BufferGeometry {
  const geometry = shapeOf(shape, length);
  // A picture's first row is its top.
  const uv = geometry.getAttribute("uv");
  for (let at = 0; at < uv.count; at++) uv.setY(at, 1 - uv.getY(at));
  return geometry;
}

function shapeOf(shape: string, length: number): THREE.BufferGeometry {
  switch (shape) {
    case "sphere":
      return new THREE.SphereGeometry(0.5, SIDES, SIDES / 2);
    case "capsule":
      return new THREE.CapsuleGeometry(0.5, length - 1, SIDES / 4, SIDES).scale(1, 1 / length, 1);
    case "cylinder":
      return new THREE.CylinderGeometry(0.5, 0.5, 1, SIDES);
    case "cone":
      return new THREE.ConeGeometry(0.5, 1, SIDES);
    case "ring":
      return new THREE.RingGeometry(0.4, 0.5, 2 * SIDES).rotateX(-Math.PI / 2);
    case "plane":
      return new THREE.PlaneGeometry().rotateX(-Math.PI / 2);
    default:
      return new THREE.BoxGeometry();
  }
}
