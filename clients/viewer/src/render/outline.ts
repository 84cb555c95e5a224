// The frame around the block that the player points at.

import * as THREE from "three";
import type { Box } from "worldd-client";

const CELL: readonly Box[] = [{ min: [0, 0, 0], max: [1, 1, 1] }];
/** Keeps the lines out of the faces that they run along. */
const MARGIN = 0.004;

export class Outline {
  readonly object = new THREE.LineSegments(
    new THREE.BufferGeometry(),
    new THREE.LineBasicMaterial({ color: 0x0b0e14, opacity: 0.8, transparent: true, depthWrite: false }),
  );
  private boxes?: readonly Box[];

  /** Takes the shape of a block's selection boxes, or of the whole cell if it has none. */
  fit(selection: readonly Box[] | undefined): void {
    const boxes = selection?.length ? selection : CELL;
    if (boxes === this.boxes) return;
    this.boxes = boxes;
    this.object.geometry.dispose();
    this.object.geometry = new THREE.BufferGeometry().setFromPoints(boxes.flatMap(edgesOf));
  }

  dispose(): void {
    this.object.geometry.dispose();
    this.object.material.dispose();
  }
}

/** Both ends of each of the twelve edges. */
function edgesOf({ min, max }: Box): THREE.Vector3[] {
  const corner = (bits: number) =>
    new THREE.Vector3().fromArray(
      [0, 1, 2].map((at) => ((bits >> at) & 1 ? max[at]! + MARGIN : min[at]! - MARGIN)),
    );
  return [0, 1, 2, 3, 4, 5, 6, 7].flatMap((from) =>
    [1, 2, 4].flatMap((axis) => (from & axis ? [] : [corner(from), corner(from | axis)])),
  );
}
