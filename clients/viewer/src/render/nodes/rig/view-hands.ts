// Where a player's own hands are in first person.

import * as THREE from "three";
import type { Gait, Gesture } from "./gait";

/** From the camera, for the right hand. At a true arm's length, what it holds would hide too much. */
const HAND = new THREE.Vector3(0.6, -0.58, -1.05);
const USUAL_SPREAD = Math.tan(THREE.MathUtils.degToRad(70 / 2));
/** In a narrower window, the hands come in to stay in sight. */
const WIDE_ASPECT = 1.3;

/** A hand's place in the scene. It faces as the camera does, and sways with the stride. */
export function handInView(
  camera: THREE.PerspectiveCamera,
  bone: string,
  gait?: Gait,
  gesture?: Gesture,
): THREE.Matrix4 {
  const side = bone === "hand_left" ? -1 : 1;
  const place = HAND.clone().setX(side * HAND.x * Math.min(camera.aspect / WIDE_ASPECT, 1));
  // A wider view would shrink what is held. A narrower one is a zoom, which may push that out of sight.
  place.z /= Math.max(Math.tan(THREE.MathUtils.degToRad(camera.fov / 2)) / USUAL_SPREAD, 1);
  const { swing = 0, phase = 0 } = gait ?? {};
  place.x += 0.02 * swing * Math.sin(phase);
  place.y -= 0.015 * swing * (1 - Math.cos(2 * phase));

  const angles = new THREE.Euler();
  const arc = gesture && side > 0 ? Math.sin(Math.PI * Math.sqrt(gesture.progress)) : 0;
  if (gesture?.name === "swing") {
    place.addScaledVector(new THREE.Vector3(-0.3, 0.1, -0.25), arc);
    angles.set(-0.9 * arc, 0.4 * arc, 0.3 * arc);
  } else if (gesture?.name === "wave") {
    place.y += 0.25 * arc;
    angles.z = 0.4 * arc * Math.sin(12 * gesture.seconds);
  } else {
    // A model's own clip can't be seen from here, so the hand only gives a little.
    place.z += 0.08 * arc;
    angles.x = 0.12 * arc;
  }
  return new THREE.Matrix4().makeRotationFromEuler(angles).setPosition(place).premultiply(camera.matrixWorld);
}
