/** The glowing frames that mark a selection, a brush, a paste or a node in the world. */

import * as THREE from "three";
import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";
import type { Stage } from "../render/index";
import { HANDLE_SHARE, handlePoint } from "./aiming";
import { type Box, type Cell, DIRECTIONS, type Direction, distance, perAxis, sizeOf } from "./box";

export type Form = "box" | "ball" | "drum";

/** Keeps a frame off the faces that it lies in, where the two would flicker. */
const MARGIN = 0.04;
const RING_SEGMENTS = 48;
const AXIS_COLORS = [0xff6b6b, 0x8bf067, 0x5aa9ff];

export class Outline {
  readonly object = new THREE.Group();

  constructor(
    private readonly stage: Stage,
    name: string,
    color: number,
    form: Form = "box",
    tint = 0.14,
  ) {
    this.object.name = name;
    const edges = new LineSegmentsGeometry().setPositions(edgesOf(form));
    const lines = { color, transparent: true, depthWrite: false };
    this.object.add(
      new LineSegments2(edges, new LineMaterial({ ...lines, linewidth: 2.5 })),
      // A fainter copy shows through the ground.
      new LineSegments2(
        edges,
        new LineMaterial({ ...lines, linewidth: 1.5, opacity: 0.35, depthTest: false }),
      ),
    );
    if (tint) this.object.add(new THREE.Mesh(solidOf(form), glaze(color, tint)));
    for (const part of this.object.children) part.renderOrder = 10;
  }

  /** Fits it around a box of cells, or hides it. */
  show(box: Box | undefined): void {
    if (box) this.showAt(middleOf(box), sizeOf(box));
    else this.object.removeFromParent();
  }

  showAt(middle: Cell, size: Cell): void {
    this.object.scale.set(...perAxis((axis) => size[axis] + MARGIN));
    this.stage.anchor(this.object, middle);
  }
}

/** A knob off each side of a box, in the colour of its axis. They show through the ground. */
export class Handles {
  private readonly knobs = (Object.keys(DIRECTIONS) as Direction[]).map((side) => {
    const material = glaze(AXIS_COLORS[DIRECTIONS[side].findIndex(Boolean)]!, 1);
    material.depthTest = false;
    const mesh = new THREE.Mesh(solidOf("ball"), material);
    mesh.name = `handle ${side}`;
    mesh.renderOrder = 12;
    // A dark rim sets it off from grass and sky of the same colour.
    const rim = new THREE.Mesh(mesh.geometry, Object.assign(glaze(0x11151c, 0.8), { depthTest: false }));
    rim.scale.setScalar(1.25);
    rim.renderOrder = 11;
    mesh.add(rim);
    return { side, mesh };
  });

  constructor(private readonly stage: Stage) {}

  show(box: Box, eye: Cell, gripped: Direction | undefined): void {
    for (const { side, mesh } of this.knobs) {
      const point = handlePoint(box, side);
      mesh.scale.setScalar(distance(point, eye) * HANDLE_SHARE * (side === gripped ? 3 : 2));
      this.stage.anchor(mesh, point);
    }
  }

  hide(): void {
    for (const { mesh } of this.knobs) mesh.removeFromParent();
  }
}

/** The dabs of a stroke that has not been sent yet. */
export class Trail {
  private readonly mesh: THREE.InstancedMesh;

  constructor(
    private readonly stage: Stage,
    color: number,
    form: Form,
    capacity: number,
  ) {
    this.mesh = new THREE.InstancedMesh(solidOf(form), glaze(color, 0.16), capacity);
    this.mesh.frustumCulled = false;
    this.mesh.renderOrder = 10;
  }

  show(boxes: readonly Box[]): void {
    if (!boxes[0]) return void this.mesh.removeFromParent();
    // Offsets from the first dab stay exact in single precision, however far out the stroke is.
    const start = middleOf(boxes[0]);
    const matrix = new THREE.Matrix4();
    boxes.forEach((box, index) => {
      const middle = middleOf(box);
      matrix.makeScale(...sizeOf(box)).setPosition(...perAxis((axis) => middle[axis] - start[axis]));
      this.mesh.setMatrixAt(index, matrix);
    });
    this.mesh.count = boxes.length;
    this.mesh.instanceMatrix.needsUpdate = true;
    this.stage.anchor(this.mesh, start);
  }
}

function middleOf(box: Box): Cell {
  return perAxis((axis) => (box.min[axis] + box.max[axis] + 1) / 2);
}

function glaze(color: number, opacity: number): THREE.Material {
  return new THREE.MeshBasicMaterial({ color, opacity, transparent: true, depthWrite: false, fog: false });
}

function solidOf(form: Form): THREE.BufferGeometry {
  if (form === "box") return new THREE.BoxGeometry();
  return form === "ball"
    ? new THREE.SphereGeometry(0.5, 24, 12)
    : new THREE.CylinderGeometry(0.5, 0.5, 1, 24);
}

/** The ends of the line segments of a form that fits a unit cube around the origin. */
function edgesOf(form: Form): number[] {
  if (form === "box") return [...new THREE.EdgesGeometry(solidOf(form)).getAttribute("position").array];
  const ring = (place: (a: number, b: number) => Cell) =>
    Array.from({ length: 2 * RING_SEGMENTS }, (_, end) => {
      const angle = (2 * Math.PI * ((end + 1) >> 1)) / RING_SEGMENTS;
      return place(Math.cos(angle) / 2, Math.sin(angle) / 2);
    });
  const level = (y: number) => ring((a, b) => [a, y, b]);
  if (form === "ball") return [level(0), ring((a, b) => [a, b, 0]), ring((a, b) => [0, a, b])].flat(2);
  const uprights = level(0)
    .filter((_, end) => end % (RING_SEGMENTS / 2) === 0)
    .flatMap(([x, , z]) => [x, -0.5, z, x, 0.5, z]);
  return [...level(-0.5).flat(), ...level(0.5).flat(), ...uprights];
}
