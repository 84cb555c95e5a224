// Reads MagicaVoxel's files.

import * as THREE from "three";
import { buildMesh, VOXLoader } from "three/addons/loaders/VOXLoader.js";
import { bake } from "./bake";
import type { Model } from "./model";

const VOXELS_PER_BLOCK = 16;
/** Of all its parts' boxes together. They are meshed between two frames. */
const MAX_CELLS = 256 ** 3;
const HEADER_BYTES = 8;
const CHUNK_HEADER_BYTES = 12;

export function parse(bytes: Uint8Array<ArrayBuffer>): Model {
  check(bytes);
  const { scene, chunks } = new VOXLoader().parse(bytes.buffer);
  // A file of the older kind has no scene, and any further parts in it are frames.
  const voxels = new THREE.Group().add(scene ?? buildMesh(chunks[0]!));
  const bounds = new THREE.Box3().setFromObject(voxels);
  const base = bounds.getCenter(new THREE.Vector3()).setY(bounds.min.y);
  voxels.position.copy(base).divideScalar(-VOXELS_PER_BLOCK);
  voxels.scale.divideScalar(VOXELS_PER_BLOCK);
  return bake(voxels);
}

/** The loader trusts a file's sizes, and tells only the console of a wrong header. */
function check(bytes: Uint8Array<ArrayBuffer>): void {
  const view = new DataView(bytes.buffer);
  const word = (at: number) => view.getUint32(at, true);
  const name = (at: number) => String.fromCharCode(...bytes.subarray(at, at + 4));
  if (bytes.length < HEADER_BYTES || name(0) !== "VOX " || ![150, 200].includes(word(4)))
    throw new Error("it is not a .vox file of version 150 or 200");
  let cells = 0;
  for (let at = HEADER_BYTES; at < bytes.length; at += CHUNK_HEADER_BYTES + word(at + 4)) {
    const side = (axis: number) => Math.max(word(at + CHUNK_HEADER_BYTES + 4 * axis), 1);
    if (name(at) === "SIZE") cells += side(0) * side(1) * side(2);
  }
  if (cells === 0) throw new Error("it has no voxels");
  if (cells > MAX_CELLS) throw new Error(`it has over ${MAX_CELLS} cells`);
}
