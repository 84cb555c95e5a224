// One node's copy of a model: joints and materials of its own, on the geometry that all share.

import * as THREE from "three";
import type { Model } from "../../assets/model";
import type { Coat, Cover } from "../coat";
import { distanceToBox, distanceToMeshes } from "../picking";
import { HANDS } from "./bones";

/** A hanging hand's fingers point down, and its thumb forwards. */
const GRIP = new THREE.Quaternion().setFromAxisAngle(new THREE.Vector3(1, 0, 0), -Math.PI / 2);
const ONE = new THREE.Vector3(1, 1, 1);
/** A ray is tested against the box of a model with more. */
const MAX_PICKED_TRIANGLES = 4096;

export interface Bone {
  readonly object: THREE.Object3D;
  /** How it is turned in the model's frame, at rest. */
  readonly rest: THREE.Quaternion;
}

export class Puppet {
  /** The model's frame. It is the owner's to move and to scale. */
  readonly object: THREE.Object3D;
  private readonly bones = new Map<string, Bone>();
  private readonly skeleton?: THREE.Skeleton;
  private readonly meshes: THREE.Mesh[] = [];
  private readonly covers: Cover[] = [];

  constructor(
    readonly model: Model,
    coat: Coat,
    isPlain = false,
  ) {
    const joints: Bone[] = [];
    for (const { id, name, parent, position, quaternion, scale } of model.joints) {
      const object = Object.assign(new THREE.Bone(), { name: id });
      object.position.copy(position);
      object.quaternion.copy(quaternion);
      object.scale.copy(scale);
      const rest = joints[parent]?.rest.clone().multiply(quaternion) ?? quaternion;
      joints[parent]?.object.add(object);
      joints.push({ object, rest });
      if (name && !this.bones.has(name)) this.bones.set(name, { object, rest });
    }
    this.object = joints[0]!.object;
    if (model.bones.length > 0) {
      const bones = model.bones.map(({ joint }) => joints[joint]!.object as THREE.Bone);
      this.skeleton = new THREE.Skeleton(
        bones,
        model.bones.map((bone) => bone.inverse),
      );
    }
    for (const { geometry, finish, morph } of model.pieces) {
      const mesh = this.meshOf(geometry);
      if (morph) {
        // Clips look for the weights on the joint.
        mesh.morphTargetInfluences = [...morph.weights];
        Object.assign(joints[morph.joint]!.object, { morphTargetInfluences: mesh.morphTargetInfluences });
      }
      this.covers.push(coat.cover(mesh, { ...finish, isPlain }));
      this.meshes.push(mesh);
      this.object.add(mesh);
    }
  }

  bone(name: string): Bone | undefined {
    return this.bones.get(name);
  }

  /** Where a thing at a bone goes, in the frame that the puppet is in. It is never scaled, and at rest not turned. */
  socket(name: string): THREE.Matrix4 | undefined {
    const bone = this.bones.get(name);
    if (!bone) return undefined;
    const [position, turn] = [new THREE.Vector3(), bone.rest.clone().invert()];
    if (HANDS.includes(name)) turn.multiply(GRIP);
    for (let at = bone.object; ; at = at.parent!) {
      position.multiply(at.scale).applyQuaternion(at.quaternion).add(at.position);
      turn.premultiply(at.quaternion);
      if (at === this.object) return new THREE.Matrix4().compose(position, turn.normalize(), ONE);
    }
  }

  distanceOn(ray: THREE.Raycaster): number {
    const corners = this.meshes.reduce((sum, { geometry }) => sum + geometry.index!.count, 0);
    if (!this.skeleton && corners <= 3 * MAX_PICKED_TRIANGLES) return distanceToMeshes(ray, this.meshes);
    return distanceToBox(ray, this.model.bounds, this.object.matrixWorld);
  }

  dispose(): void {
    this.object.removeFromParent();
    for (const part of [...this.covers, this.skeleton]) part?.dispose();
  }

  private meshOf(geometry: THREE.BufferGeometry): THREE.Mesh {
    if (!this.skeleton) return new THREE.Mesh(geometry);
    const mesh = new THREE.SkinnedMesh(geometry);
    mesh.bind(this.skeleton, new THREE.Matrix4());
    // three.js would skin each vertex to find this, and only for the first pose.
    mesh.boundingSphere = new THREE.Sphere(new THREE.Vector3(), this.model.reach);
    return mesh;
  }
}
