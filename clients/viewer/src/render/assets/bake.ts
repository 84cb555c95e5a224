// Turns a tree of three.js meshes into a model. Parts that move become one skinned mesh, so an avatar is one draw.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { LIMBS } from "../nodes/rig/bones";
import type { Finish } from "../surface";
import type { Joint, Model, Piece } from "./model";
import { finishOf, type SourceMesh, verticesOf } from "./vertices";

const MAX_VERTICES = 1_000_000;
const MAX_JOINTS = 1024;
const IDENTITY = new THREE.Matrix4();

/** `scene` is in blocks and faces north. A node's name in its file is its `userData.name`, as GLTFLoader has it. */
export function bake(scene: THREE.Object3D, clips: THREE.AnimationClip[] = []): Model {
  const root = new THREE.Group().add(scene);
  root.updateMatrixWorld(true);
  const meshes = root.getObjectsByProperty("isMesh", true) as SourceMesh[];
  const vertices = meshes.reduce((sum, { geometry }) => sum + geometry.getAttribute("position").count, 0);
  if (vertices === 0) throw new Error("it has no triangles");
  if (vertices > MAX_VERTICES) throw new Error(`it has over ${MAX_VERTICES} vertices`);
  const bounds = new THREE.Box3().setFromObject(root, true);
  if (!Number.isFinite(bounds.min.distanceTo(bounds.max))) throw new Error("it has no finite size");

  const nodes = jointsOf(root, meshes, clips);
  const moves =
    clips.length > 0 ||
    meshes.some((mesh) => mesh instanceof THREE.SkinnedMesh || hasMorphs(mesh)) ||
    nodes.some((node) => LIMBS.includes(node.userData.name));
  const skin = moves ? new Skin(nodes) : undefined;
  const pieces = piecesOf(meshes, nodes, skin);
  const farthest = bounds.min.clone().negate().max(bounds.max).length();
  return {
    joints: nodes.map((node): Joint => {
      const { position, quaternion, scale, userData } = node;
      const parent = nodes.indexOf(node.parent!);
      return { id: idOf(node), name: userData.name, parent, position, quaternion: quaternion.clone(), scale };
    }),
    bones: skin?.bones ?? [],
    pieces,
    clips,
    bounds,
    reach: 1.5 * farthest + travelOf(root, clips),
    dispose: disposerOf(pieces),
  };
}

/** It is made out here, so that it does not keep the tree that the pieces came from in memory. */
function disposerOf(pieces: readonly Piece[]): () => void {
  const parts = new Set(pieces.flatMap(({ geometry, finish }) => [geometry, finish.map, finish.emissiveMap]));
  return () => parts.forEach((part) => part?.dispose());
}

/** One list of bones for all of a model's skins and rigid parts. */
class Skin {
  readonly bones: Model["bones"][number][] = [];
  /** Where the bones of each skeleton or rigid joint start. */
  private readonly starts = new Map<object, number>();

  constructor(private readonly nodes: THREE.Object3D[]) {}

  /** Makes a mesh's vertices follow its own skeleton, or else a joint. */
  bind(geometry: THREE.BufferGeometry, mesh: SourceMesh, joint: THREE.Object3D): void {
    const skeleton = mesh instanceof THREE.SkinnedMesh ? mesh.skeleton : undefined;
    const owner = skeleton ?? joint;
    if (!this.starts.has(owner)) {
      this.starts.set(owner, this.bones.length);
      for (const [at, bone] of (skeleton?.bones ?? [joint]).entries()) {
        const inverse = skeleton?.boneInverses[at] ?? IDENTITY;
        this.bones.push({ joint: Math.max(this.nodes.indexOf(bone), 0), inverse });
      }
    }
    const { count } = geometry.getAttribute("position");
    const [indices, weights] = [new Uint16Array(4 * count), new Float32Array(4 * count)];
    const { skinIndex, skinWeight } = geometry.attributes;
    const start = this.starts.get(owner)!;
    for (let at = 0; at < 4 * count; at++) {
      indices[at] = start + (skeleton ? skinIndex!.getComponent(at >> 2, at & 3) : 0);
      weights[at] = skeleton ? skinWeight!.getComponent(at >> 2, at & 3) : Number(at % 4 === 0);
    }
    geometry.setAttribute("skinIndex", new THREE.BufferAttribute(indices, 4));
    geometry.setAttribute("skinWeight", new THREE.BufferAttribute(weights, 4));
  }
}

/** All nodes, parents first, but for leaves that nothing names. Those become part of their parents. */
function jointsOf(
  root: THREE.Object3D,
  meshes: SourceMesh[],
  clips: THREE.AnimationClip[],
): THREE.Object3D[] {
  const moved = new Set(clips.flatMap((clip) => clip.tracks.map(targetOf)));
  const bones = new Set<THREE.Object3D>(
    meshes.flatMap((mesh) => (mesh instanceof THREE.SkinnedMesh ? mesh.skeleton.bones : [])),
  );
  const nodes: THREE.Object3D[] = [];
  root.traverse((node) => {
    const isNamed = node.userData.name || moved.has(idOf(node)) || bones.has(node);
    if (isNamed || node.children.length > 0 || hasMorphs(node)) nodes.push(node);
  });
  if (nodes.length > MAX_JOINTS) throw new Error(`it has over ${MAX_JOINTS} nodes`);
  return nodes;
}

function piecesOf(meshes: SourceMesh[], nodes: THREE.Object3D[], skin: Skin | undefined): Piece[] {
  const isTinted = ({ material }: SourceMesh) => material.name.startsWith("tint");
  const tintsAll = !meshes.some(isTinted);
  const pieces: Piece[] = [];
  const alike = new Map<string, { finish: Finish; geometries: THREE.BufferGeometry[] }>();
  for (const mesh of meshes) {
    const joint = nodes.includes(mesh) ? mesh : mesh.parent!;
    const staysPut = joint === mesh || mesh instanceof THREE.SkinnedMesh;
    const matrix = !skin ? mesh.matrixWorld : staysPut ? IDENTITY : mesh.matrix;
    const geometry = verticesOf(mesh, matrix, tintsAll || isTinted(mesh));
    skin?.bind(geometry, mesh, joint);
    const finish = finishOf(mesh.material);
    if (hasMorphs(mesh)) {
      const morph = { joint: nodes.indexOf(mesh), weights: mesh.morphTargetInfluences! };
      pieces.push({ geometry, finish, morph });
      continue;
    }
    const key = JSON.stringify({ ...finish, map: finish.map?.id, emissiveMap: finish.emissiveMap?.id });
    if (!alike.has(key)) alike.set(key, { finish, geometries: [] });
    alike.get(key)!.geometries.push(geometry);
  }
  for (const { finish, geometries } of alike.values())
    pieces.push({ geometry: mergeGeometries(geometries), finish });
  return pieces;
}

/** How far the clips carry any node from its place. */
function travelOf(root: THREE.Object3D, clips: THREE.AnimationClip[]): number {
  let farthest = 0;
  const point = new THREE.Vector3();
  for (const track of clips.flatMap((clip) => clip.tracks)) {
    const node = track.name.endsWith(".position") && THREE.PropertyBinding.findNode(root, targetOf(track));
    if (!(node instanceof THREE.Object3D)) continue;
    const scale = node.parent?.matrixWorld.getMaxScaleOnAxis() ?? 1;
    for (let at = 0; at < track.values.length; at += 3)
      farthest = Math.max(farthest, scale * point.fromArray(track.values, at).distanceTo(node.position));
  }
  return farthest;
}

function idOf(node: THREE.Object3D): string {
  return node.name || node.uuid;
}

function targetOf(track: THREE.KeyframeTrack): string {
  return track.name.slice(0, track.name.lastIndexOf("."));
}

function hasMorphs(node: THREE.Object3D): boolean {
  return node instanceof THREE.Mesh && !!node.geometry.morphAttributes.position?.length;
}
