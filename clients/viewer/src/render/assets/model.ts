// A model as the viewer keeps it: as few meshes as its pictures allow, which all who show it share.

import type * as THREE from "three";
import type { Finish } from "../surface";
import type { Loader } from "./library";

/** A node of the model's tree. */
export interface Joint {
  /** What the clips call it, and what the file does. */
  readonly id: string;
  readonly name: string | undefined;
  /** An earlier joint, or -1 for the first. */
  readonly parent: number;
  readonly position: THREE.Vector3;
  readonly quaternion: THREE.Quaternion;
  readonly scale: THREE.Vector3;
}

export interface Piece {
  readonly geometry: THREE.BufferGeometry;
  readonly finish: Finish;
  /** The joint whose clips weigh its morph targets, and their weights at rest. */
  readonly morph?: { readonly joint: number; readonly weights: readonly number[] };
}

/** It is in blocks, and faces north. */
export interface Model {
  readonly joints: readonly Joint[];
  /** What the pieces' vertices follow. A model that can't move has none. */
  readonly bones: readonly { readonly joint: number; readonly inverse: THREE.Matrix4 }[];
  readonly pieces: readonly Piece[];
  readonly clips: readonly THREE.AnimationClip[];
  /** At rest. */
  readonly bounds: THREE.Box3;
  /** How far from its origin it may get as it moves. */
  readonly reach: number;
  dispose(): void;
}

/** The code for each format is fetched only by a page that meets it. */
export const loadModel: Loader<Model> = async (path, files) => {
  const ending = /\.(glb|gltf|vox)$/i.exec(path)?.[1]?.toLowerCase();
  if (!ending) throw new Error("a model must be a .glb, .gltf or .vox file");
  const format = ending === "vox" ? import("./vox") : import("./gltf");
  const [bytes, { parse }] = await Promise.all([files.bytes(path), format]);
  return bytes && parse(bytes, path, files);
};
