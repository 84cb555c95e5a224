// The mesher's quads as three.js geometry.

import * as THREE from "three";
import { type Quads, SHORTS_PER_VERTEX, WORDS_PER_VERTEX } from "./mesh/quads";
import { REGION_CHUNKS } from "./mesh/region";

/** A block's shape may reach one block beyond its cell. */
const BOUNDS = new THREE.Box3().set(new THREE.Vector3(), new THREE.Vector3().setScalar(16 * REGION_CHUNKS));
const SPHERE = BOUNDS.expandByScalar(1).getBoundingSphere(new THREE.Sphere());

/** All meshes cut their quads into triangles alike, so they share these lists, by their length in quads. */
const indices = new Map<number, THREE.BufferAttribute>();

/** Its groups are for the opaque, the cut-out and the translucent material. */
export function geometryOf({ shorts, words, counts }: Quads): THREE.BufferGeometry {
  const geometry = new THREE.BufferGeometry();
  const places = new THREE.InterleavedBuffer(shorts, SHORTS_PER_VERTEX);
  const bytes = new THREE.InterleavedBuffer(new Uint8Array(words.buffer), 4 * WORDS_PER_VERTEX);
  geometry.setAttribute("place", new THREE.InterleavedBufferAttribute(places, 4, 0));
  geometry.setAttribute("tileUv", new THREE.InterleavedBufferAttribute(places, 2, 4));
  ["levels", "tint", "style"].forEach((name, word) => {
    geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(bytes, 4, 4 * word));
  });
  geometry.setIndex(indicesFor(shorts.length / SHORTS_PER_VERTEX / 4));
  geometry.boundingSphere = SPHERE;

  const [opaque = 0, cutout = 0, inner = 0, translucent = 0] = counts.map((count) => 6 * count);
  if (opaque) geometry.addGroup(0, opaque, 0);
  if (cutout + inner) geometry.addGroup(opaque, cutout + inner, 1);
  if (translucent) geometry.addGroup(opaque + cutout + inner, translucent, 2);
  geometry.userData = { cutout, inner };
  return geometry;
}

export function showInnerFaces({ groups, userData }: THREE.BufferGeometry, isShown: boolean): void {
  for (const group of groups) {
    if (group.materialIndex === 1) group.count = userData.cutout + (isShown ? userData.inner : 0);
  }
}

export function releaseGeometry(geometry: THREE.BufferGeometry): void {
  // three.js would free the shared list too.
  geometry.setIndex(null).dispose();
}

export function indicesFor(quads: number): THREE.BufferAttribute {
  // The shortest list is the longest whose indices fit in 16 bits, without the one that restarts a strip.
  const length = quads < 16_384 ? 16_383 : 2 ** Math.ceil(Math.log2(quads));
  if (!indices.has(length)) {
    const list = length < 16_384 ? new Uint16Array(6 * length) : new Uint32Array(6 * length);
    const corners = [0, 1, 2, 0, 2, 3];
    for (let at = 0; at < list.length; at++) list[at] = 4 * Math.floor(at / 6) + corners[at % 6]!;
    indices.set(length, new THREE.BufferAttribute(list, 1));
  }
  return indices.get(length)!;
}
