// Geometry for the shapes of rigid bodies.

import * as THREE from "three";
import { ConvexGeometry } from "three/addons/geometries/ConvexGeometry.js";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type { Transform, Vec3 } from "worldd-client";

/** The `shape` of the trait `body`, as docs/physics.md describes it. */
export type Shape =
  | { variant: "box"; value: { size: Vec3 } }
  | { variant: "sphere"; value: { radius: number } }
  | { variant: "capsule"; value: { radius: number; height: number } }
  | { variant: "hull"; value: { points: Vec3[] } }
  | { variant: "mesh"; value: { points: Vec3[]; triangles: Vec3[] } }
  | { variant: "compound"; value: { parts: { primitive: Shape; transform: Transform }[] } };

/** The width of the darker frame on a box's faces, which tells one box of a stack from the next. */
const FRAME_BLOCKS = 0.07;

/** Triangles with normals and colours, or nothing for a shape that this version does not know. */
export function geometryOfShape(shape: Shape, color: THREE.Vector3): THREE.BufferGeometry | undefined {
  switch (shape.variant) {
    case "box":
      return framedBox(shape.value.size, color);
    case "sphere":
      return painted(new THREE.SphereGeometry(shape.value.radius, 20, 12), color);
    case "capsule": {
      const { radius, height } = shape.value;
      return painted(new THREE.CapsuleGeometry(radius, Math.max(height - 2 * radius, 0), 5, 16), color);
    }
    case "hull":
      try {
        return painted(
          new ConvexGeometry(shape.value.points.map((point) => new THREE.Vector3(...point))),
          color,
        );
      } catch {
        // The points enclose nothing. The server leaves such a body out too, but still sends it.
        return undefined;
      }
    case "mesh": {
      const { points, triangles } = shape.value;
      const corners = triangles.flat().map((index) => new THREE.Vector3(...(points[index] ?? [])));
      const geometry = new THREE.BufferGeometry().setFromPoints(corners);
      geometry.computeVertexNormals();
      return painted(geometry, color);
    }
    case "compound": {
      const parts = shape.value.parts.flatMap(({ primitive, transform: { position, rotation } }) => {
        const part = geometryOfShape(primitive, color);
        return part?.applyQuaternion(new THREE.Quaternion(...rotation)).translate(...position) ?? [];
      });
      return parts.length > 0 ? mergeGeometries(parts) : undefined;
    }
    default:
      return undefined;
  }
}

/** A geometry in one colour, and in the one form in which any two can be merged. */
export function painted(source: THREE.BufferGeometry, color: THREE.Vector3): THREE.BufferGeometry {
  const geometry = (source.index ? source.toNonIndexed() : source).deleteAttribute("uv");
  const colors = new Float32Array(3 * geometry.getAttribute("position").count);
  for (let at = 0; at < colors.length; at += 3) color.toArray(colors, at);
  return geometry.setAttribute("color", new THREE.BufferAttribute(colors, 3));
}

function framedBox(size: Vec3, color: THREE.Vector3): THREE.BufferGeometry {
  // Each face is cut in nine, and the cuts are moved out to the frame's inner edge.
  const geometry = painted(new THREE.BoxGeometry(3, 3, 3, 3, 3, 3), color.clone().multiplyScalar(0.74));
  const frame = Math.min(FRAME_BLOCKS, Math.min(...size) / 4);
  const positions = geometry.getAttribute("position").array;
  positions.forEach((at, index) => {
    positions[index] = Math.sign(at) * (size[index % 3]! / 2 - (Math.abs(at) < 1 ? frame : 0));
  });
  const colors = geometry.getAttribute("color");
  for (let vertex = 0; vertex < colors.count; vertex++) {
    if (Math.floor(vertex / 6) % 9 === 4) colors.setXYZ(vertex, color.x, color.y, color.z);
  }
  return geometry;
}
