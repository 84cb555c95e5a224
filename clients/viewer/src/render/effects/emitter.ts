// `kit:emitter`: a node's steady stream of particles.

import * as THREE from "three";
import type { Frame } from "../frame";
import type { Placement } from "../nodes/placement";
import type { EMITTER } from "../nodes/traits";
import { particleOf, type Spray, sprayOf } from "./particle";
import { MAX_PARTICLES, type Particles } from "./particles";

const MAX_RATE = 1000;
const MAX_DISTANCE = 96;
/** Emitters leave the rest for bursts, which tell a player that something has happened. */
const MAX_SHARE = 0.75;
/** After a longer frame, or a longer move, the gap is not filled. */
const MAX_GAP_SECONDS = 0.25;
const MAX_GAP_BLOCKS = 16;

export class Emitter {
  private spray?: Spray;
  private rate = 0;
  /** The part of a particle that is due. */
  private owed = Math.random();
  /** Where it was in the last frame, in the world. */
  private last?: THREE.Vector3;

  dress(fields: typeof EMITTER | undefined): void {
    this.spray = fields?.is_on ? sprayOf(fields.particles) : undefined;
    this.rate = THREE.MathUtils.clamp(fields?.rate ?? 0, 0, MAX_RATE);
  }

  pause(): void {
    this.last = undefined;
  }

  update(
    particles: Pick<Particles, "count" | "add" | "lightAt">,
    { origin, camera, seconds }: Frame,
    { position, quaternion }: Pick<Placement, "position" | "quaternion">,
    opacity: number,
  ): void {
    const { spray } = this;
    if (!spray || position.distanceTo(camera.position) > MAX_DISTANCE) return this.pause();
    const here = new THREE.Vector3(...origin).add(position);
    const from = this.last && this.last.distanceTo(here) < MAX_GAP_BLOCKS ? this.last : here;
    this.last = here;
    this.owed += this.rate * Math.min(seconds, MAX_GAP_SECONDS);
    const count = Math.min(Math.floor(this.owed), MAX_SHARE * MAX_PARTICLES - particles.count);
    this.owed %= 1;
    if (count <= 0) return;
    const light = particles.lightAt(here);
    // Spread along its way, so that a fast node leaves a trail and not puffs.
    particles.add(count, (index) =>
      particleOf(spray, from.clone().lerp(here, (index + 1) / count), light, opacity, quaternion),
    );
  }
}
