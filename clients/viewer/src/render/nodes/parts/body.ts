// The shape of a rigid body that the game gives no other looks.

import * as THREE from "three";
import type { Cover } from "../coat";
import { distanceToMeshes } from "../picking";
import { geometryOfShape, type Shape } from "../shapes";
import type { Host, Part } from "./part";

export class BodyPart implements Part {
  readonly object = new THREE.Group();
  private mesh?: THREE.Mesh;
  private cover?: Cover;
  /** What the mesh was made from. */
  private made = "";

  constructor(private readonly host: Host) {}

  dress(): void {
    const { shape } = this.host.node.traits.body!;
    const made = JSON.stringify(shape);
    if (made === this.made) return;
    this.made = made;
    this.dispose();
    const geometry = geometryOfShape(shape as unknown as Shape, new THREE.Vector3(1, 1, 1));
    this.mesh = geometry && new THREE.Mesh(geometry);
    this.cover =
      this.mesh &&
      this.host.coat.cover(this.mesh, { vertices: "colored", isPlain: true, isDoubleSided: true });
    if (this.mesh) this.object.add(this.mesh);
  }

  update(): void {}

  distanceOn(ray: THREE.Raycaster): number {
    return this.mesh ? distanceToMeshes(ray, [this.mesh]) : Infinity;
  }

  dispose(): void {
    this.cover?.dispose();
    this.mesh?.removeFromParent().geometry.dispose();
  }
}
