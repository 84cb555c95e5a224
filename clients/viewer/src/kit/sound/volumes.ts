// What the `kit:volume`s around a point make of its sound and fog.

import { MathUtils, Quaternion, Vector3 } from "three";
import type { Rgb, Transform, Vec3 } from "worldd-client";
import { parseColor } from "../values";

const { clamp, lerp } = MathUtils;

export const VOLUME = {
  shape: "box",
  size: [8, 8, 8] as Vec3,
  blend: 2,
  priority: 0,
  fog: "",
  fog_distance: 0,
  ambience: "",
  gain: 1,
  muffle: 0,
  echo: 0,
};
export type Volume = typeof VOLUME;

/** What is done to all sounds that have a place. */
export interface Acoustics {
  gain: number;
  muffle: number;
  echo: number;
}

export interface Air extends Acoustics {
  /** Only what a volume has changed. */
  fog: { fog?: Rgb; fogDistance?: number };
  /** The loudness of each ambience, by its asset. */
  ambiences: Map<string, number>;
}

/** How much a volume counts at a point: 1 inside it, and 0 from `blend` outside it on. */
export function weightAt(point: Vec3, { shape, size, blend }: Volume, frame: Transform): number {
  const local = new Vector3(...point)
    .sub(new Vector3(...frame.position))
    .applyQuaternion(new Quaternion(...frame.rotation).invert());
  const half = new Vector3(...size.map((side) => Math.max(Math.abs(side) / 2, 1e-3)));
  const outside =
    shape === "sphere"
      ? local.length() * (1 - 1 / Math.max(local.clone().divide(half).length(), 1))
      : local.distanceTo(local.clone().clamp(half.clone().negate(), half));
  return outside <= 0 ? 1 : 1 - MathUtils.smoothstep(outside, 0, Math.max(blend, 0));
}

/** Lays volumes over the room's own fog, and over each other by their priorities. */
export function airOf(
  volumes: readonly { volume: Volume; weight: number }[],
  room: { fog: Rgb; fogDistance: number },
): Air {
  const air: Air = { gain: 1, muffle: 0, echo: 0, fog: {}, ambiences: new Map() };
  const present = volumes.filter(({ weight }) => weight > 0);
  for (const { volume, weight } of present.sort((a, b) => a.volume.priority - b.volume.priority)) {
    air.gain = lerp(air.gain, clamp(volume.gain, 0, 4), weight);
    air.muffle = lerp(air.muffle, clamp(volume.muffle, 0, 1), weight);
    air.echo = lerp(air.echo, clamp(volume.echo, 0, 1), weight);
    const color = parseColor(volume.fog);
    if (color) {
      const under = air.fog.fog ?? room.fog;
      const mixed = (at: 0 | 1 | 2) => lerp(under[at], 255 * color[at], weight * color[3]);
      air.fog.fog = [mixed(0), mixed(1), mixed(2)];
    }
    if (volume.fog_distance > 0) {
      // It is the thickness that mixes, since a distance of 0 stands for no fog at all.
      const under = air.fog.fogDistance ?? room.fogDistance;
      air.fog.fogDistance = 1 / lerp(under && 1 / under, 1 / volume.fog_distance, weight);
    }
    if (volume.ambience) {
      for (const [asset, gain] of air.ambiences) air.ambiences.set(asset, gain * (1 - weight));
      air.ambiences.set(volume.ambience, (air.ambiences.get(volume.ambience) ?? 0) + weight);
    }
  }
  return air;
}
