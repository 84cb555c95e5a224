// How far along a ray a shape is. `Infinity` is a miss, as is any shape that the ray starts in.

import * as THREE from "three";

const [local, inverse, point] = [new THREE.Ray(), new THREE.Matrix4(), new THREE.Vector3()];

export function distanceToMeshes(ray: THREE.Raycaster, meshes: THREE.Mesh[]): number {
  return ray.intersectObjects(meshes, false)[0]?.distance ?? Infinity;
}

/** `matrix` takes the box to the scene. */
export function distanceToBox({ ray, far }: THREE.Raycaster, box: THREE.Box3, matrix: THREE.Matrix4): number {
  local.copy(ray).applyMatrix4(inverse.copy(matrix).invert());
  if (box.containsPoint(local.origin) || !local.intersectBox(box, point)) return Infinity;
  const distance = point.applyMatrix4(matrix).distanceTo(ray.origin);
  return distance <= far ? distance : Infinity;
}
