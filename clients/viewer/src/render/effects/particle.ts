// How one particle starts and moves.

import * as THREE from "three";
import type { Vec3, World } from "worldd-client";
import { parseColor, type Rgba } from "../../kit/values";
import type { PARTICLES } from "../nodes/traits";
import { isSolidAt } from "../probes";

const MAX_SECONDS = 30;
const MAX_SIZE = 16;

/** The fields of `particles`, read and bounded. */
export interface Spray extends Omit<typeof PARTICLES, "color" | "end_color"> {
  readonly color: Rgba;
  readonly endColor: Rgba;
}

export interface Particle {
  readonly spray: Spray;
  /** In the world. */
  readonly position: THREE.Vector3;
  readonly velocity: THREE.Vector3;
  /** The levels of light where it began. */
  readonly light: THREE.Vector4;
  readonly opacity: number;
  /** A crumb's corner in its tile, and that tile's layer. Blocks stop a crumb. */
  readonly crumb?: Vec3;
  /** It is under 0 until it has been drawn. */
  age: number;
}

/** A record's fields have no defaults on the wire, so 0 stands for those of the size and the life. */
export function sprayOf(fields: typeof PARTICLES): Spray {
  const color = parseColor(fields.color) ?? [1, 1, 1, 1];
  return {
    ...fields,
    color,
    endColor: parseColor(fields.end_color) ?? [color[0], color[1], color[2], 0],
    size: fields.size > 0 ? Math.min(fields.size, MAX_SIZE) : 0.15,
    seconds: fields.seconds > 0 ? Math.min(fields.seconds, MAX_SECONDS) : 1,
  };
}

/** `turn` is that of the box in which it starts. */
export function particleOf(
  spray: Spray,
  at: THREE.Vector3,
  light: THREE.Vector4,
  opacity = 1,
  turn?: THREE.Quaternion,
): Particle {
  const position = new THREE.Vector3()
    .random()
    .subScalar(0.5)
    .multiply(new THREE.Vector3(...spray.area));
  if (turn) position.applyQuaternion(turn);
  const velocity = new THREE.Vector3()
    .randomDirection()
    .multiplyScalar(spray.scatter * Math.cbrt(Math.random()));
  velocity.add(new THREE.Vector3(...spray.velocity));
  return { spray, position: position.add(at), velocity, light, opacity, age: -1 };
}

export function sizeOf({ spray, age }: Particle): number {
  return THREE.MathUtils.clamp(spray.size + (spray.growth * age) / spray.seconds, 0, MAX_SIZE);
}

/** Moves it on, and tells whether it still lives. A new one stays for a frame, so that even the slowest show it. */
export function advance(particle: Particle, seconds: number, world: World): boolean {
  const { spray, position, velocity } = particle;
  if (particle.age < 0) seconds = particle.age = 0;
  if ((particle.age += seconds) >= spray.seconds) return false;
  const fall = spray.gravity * seconds;
  velocity.y -= fall / 2;
  if (particle.crumb) tumble(particle, seconds, world);
  else position.addScaledVector(velocity, seconds);
  velocity.y -= fall / 2;
  return true;
}

/** It stops at blocks, unless it began in one. It moves a block at the most, so that it can't pass through any. */
function tumble({ position, velocity, spray }: Particle, seconds: number, world: World): void {
  const isStuck = () => isSolidAt(world, [position.x, position.y - spray.size / 2, position.z]);
  const isFree = !isStuck();
  for (const axis of ["y", "x", "z"] as const) {
    const from = position[axis];
    position[axis] += THREE.MathUtils.clamp(velocity[axis] * seconds, -1, 1);
    if (!isFree || !isStuck()) continue;
    position[axis] = from;
    velocity[axis] = 0;
    if (axis === "y") velocity.multiplyScalar(0.5);
  }
}
