// Where a node is drawn, which a socket or a motion of its own or of an ancestor may set apart from where it is.

import * as THREE from "three";
import type { Transform, WorldNode } from "worldd-client";
import { traitOf } from "../../kit/values";
import type { Frame } from "../frame";
import { MOTION } from "./traits";

/** What is held in first person is drawn this much smaller and nearer. It looks the same, and stays out of walls. */
const IN_VIEW_SCALE = 0.16;
const ONE = new THREE.Vector3(1, 1, 1);
const UP = new THREE.Vector3(0, 1, 0);

/** A bone's place in the scene. */
export interface Socket {
  readonly matrix: THREE.Matrix4;
  /** Whether it is a hand in first person. */
  readonly isInView: boolean;
}

const [vector, turn] = [new THREE.Vector3(), new THREE.Quaternion()];

export class Placement {
  /** Where the node is, in the world. */
  shown: Transform = { position: [0, 0, 0], rotation: [0, 0, 0, 1], pitch: 0 };
  /** Where it is drawn, in the scene. */
  readonly matrix = new THREE.Matrix4();
  readonly position = new THREE.Vector3();
  readonly quaternion = new THREE.Quaternion();
  /** Whether it or an ancestor is at a socket, and whether that is a hand in first person. */
  isCarried = false;
  isInView = false;
  /** Where it is, in the scene. */
  private readonly actual = new THREE.Matrix4();
  private isMoved = false;
  private motion?: typeof MOTION;
  /** It adds up frame by frame, so that a new rate makes no jump. */
  private readonly spun = new THREE.Quaternion();

  dress(node: WorldNode): void {
    this.motion = traitOf(node, "kit:motion", MOTION);
    if (!this.motion?.spin.some(Boolean)) this.spun.identity();
  }

  /** `above` is that of the nearest ancestor that is drawn, which for a socket is the parent. */
  update(shown: Transform, frame: Frame, above?: Placement, socket?: Socket): void {
    const { position, quaternion, matrix } = this;
    this.shown = shown;
    position.fromArray(shown.position).sub(vector.fromArray(frame.origin));
    this.actual.compose(position, quaternion.fromArray(shown.rotation).normalize(), ONE);
    const base = socket?.matrix ?? (above?.isMoved ? above.matrix : undefined);
    if (base && above) {
      matrix.copy(above.actual).invert().multiply(this.actual).premultiply(base);
      matrix.decompose(position, quaternion, vector);
    }
    if (this.motion) this.move(this.motion, frame);
    matrix.compose(position, quaternion, ONE);
    this.isMoved = !!base || !!this.motion;
    this.isCarried = !!socket || !!above?.isCarried;
    this.isInView = !!socket?.isInView || !!above?.isInView;
  }

  /** Puts an object of the scene there. */
  apply(object: THREE.Object3D, camera: THREE.Camera): void {
    const scale = this.isInView ? IN_VIEW_SCALE : 1;
    object.position.lerpVectors(camera.position, this.position, scale);
    object.quaternion.copy(this.quaternion);
    object.scale.setScalar(scale);
  }

  /** Turns an object in the node's frame so that its +Z is to the camera. */
  faceCamera(object: THREE.Object3D, camera: THREE.Camera, staysUpright = false): void {
    const facing = staysUpright ? turn.setFromAxisAngle(UP, camera.rotation.y) : camera.quaternion;
    object.quaternion.copy(this.quaternion).invert().multiply(facing);
  }

  private move({ spin, bob, bob_seconds: period }: typeof MOTION, { seconds, time }: Frame): void {
    const rise = period > 0 ? bob * Math.sin((2 * Math.PI * time) / period) : 0;
    this.position.add(vector.set(0, rise, 0).applyQuaternion(this.quaternion));
    const rate = vector.fromArray(spin).length();
    if (rate > 0)
      this.spun.premultiply(turn.setFromAxisAngle(vector.divideScalar(rate), rate * seconds)).normalize();
    this.quaternion.multiply(this.spun);
  }
}
