// Moves what a three.js material says into its mesh's vertices, so that meshes of different colours can be merged.

import * as THREE from "three";
import type { Finish } from "../surface";

export type SourceMesh = THREE.Mesh<
  THREE.BufferGeometry,
  THREE.MeshStandardMaterial | THREE.MeshBasicMaterial
>;

/** What is left of a material. */
export function finishOf(material: SourceMesh["material"]): Finish {
  const isLit = material instanceof THREE.MeshStandardMaterial;
  const [map, emissiveMap] = [material.map ?? undefined, (isLit && material.emissiveMap) || undefined];
  // The shaders work in the screen's colours, so the card must not make these linear.
  for (const texture of [map, emissiveMap]) if (texture) texture.colorSpace = THREE.NoColorSpace;
  return {
    map,
    emissiveMap,
    cutoff: material.alphaTest,
    blends: material.transparent,
    isDoubleSided: material.side === THREE.DoubleSide,
    lighting: isLit ? undefined : "none",
    vertices: "trimmed",
  };
}

/** A new geometry, moved by `matrix`. All have an index and the same attributes, but for those of a skin. */
export function verticesOf(mesh: SourceMesh, matrix: THREE.Matrix4, isTinted: boolean): THREE.BufferGeometry {
  const { material } = mesh;
  const source = withNormals(mesh.geometry);
  const { position, normal, color, skinIndex, skinWeight } = source.attributes;
  const { count } = position!;
  const { map, emissiveMap } = finishOf(material);
  const picture = map ?? emissiveMap;
  const uv = floats(source.getAttribute(picture?.channel ? `uv${picture.channel}` : "uv"), count, 2);
  picture?.updateMatrix();
  if (picture) uv.applyMatrix3(picture.matrix);

  const [colors, trims] = [bytes(count), bytes(count)];
  const shade = new THREE.Color();
  const emitted = new THREE.Color(0);
  if ("emissive" in material) emitted.copy(material.emissive).multiplyScalar(material.emissiveIntensity);
  toScreen(emitted);
  for (let at = 0; at < count; at++) {
    if (color) shade.fromBufferAttribute(color, at).multiply(material.color);
    else shade.copy(material.color);
    toScreen(shade);
    const alpha = material.opacity * (color?.itemSize === 4 ? color.getW(at) : 1);
    colors.setXYZW(at, shade.r, shade.g, shade.b, Math.min(alpha, 1));
    trims.setXYZW(at, emitted.r, emitted.g, emitted.b, Number(isTinted));
  }

  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", floats(position, count, 3))
    .setAttribute("normal", floats(normal, count, 3))
    .setAttribute("uv", uv)
    .setAttribute("color", colors)
    .setAttribute("trim", trims);
  if (mesh instanceof THREE.SkinnedMesh) Object.assign(geometry.attributes, { skinIndex, skinWeight });
  const corners = Array.from(
    { length: source.index?.count ?? count },
    (_, at) => source.index?.getX(at) ?? at,
  );
  // three.js turns a mirrored mesh's faces about as it draws, which it can't for a part of one.
  geometry.setIndex(mesh.matrixWorld.determinant() < 0 ? corners.reverse() : corners);
  if (source.morphAttributes.position) {
    geometry.morphAttributes.position = source.morphAttributes.position;
    geometry.morphTargetsRelative = source.morphTargetsRelative;
  }
  return geometry.applyMatrix4(matrix);
}

/** Without normals of its own, glTF asks for flat faces. */
function withNormals(geometry: THREE.BufferGeometry): THREE.BufferGeometry {
  if (geometry.hasAttribute("normal")) return geometry;
  const flat = geometry.index ? geometry.toNonIndexed() : geometry.clone();
  flat.computeVertexNormals();
  return flat;
}

/** A plain copy of an attribute that may be interleaved, quantized or absent. */
function floats(
  source: THREE.BufferAttribute | THREE.InterleavedBufferAttribute | undefined,
  count: number,
  size: number,
): THREE.BufferAttribute {
  const values = new Float32Array(count * size);
  if (source)
    for (let at = 0; at < values.length; at++)
      values[at] = source.getComponent(Math.floor(at / size), at % size);
  return new THREE.BufferAttribute(values, size);
}

function bytes(count: number): THREE.BufferAttribute {
  return new THREE.BufferAttribute(new Uint8Array(4 * count), 4, true);
}

function toScreen(color: THREE.Color): void {
  color.setRGB(Math.min(color.r, 1), Math.min(color.g, 1), Math.min(color.b, 1)).convertLinearToSRGB();
}
