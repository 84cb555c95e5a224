// Models and their puppets, with no graphics card.

import * as THREE from "three";
import { parse } from "../../../src/render/assets/gltf";
import type { Model } from "../../../src/render/assets/model";
import { Atmosphere } from "../../../src/render/atmosphere";
import { Coat } from "../../../src/render/nodes/coat";
import { Puppet } from "../../../src/render/nodes/rig/puppet";
import { Surfaces } from "../../../src/render/surface";

/** Reads the file `assets/a/model`, with others beside it. */
export async function read(bytes: Uint8Array, others: Record<string, Uint8Array> = {}): Promise<Model> {
  const files = {
    bytes: async (path: string) => others[path] && new Uint8Array(others[path]),
    picture: async () => undefined,
    warn: () => undefined,
  };
  return (await parse(new Uint8Array(bytes), "assets/a/model", files))!;
}

export function puppetOf(model: Model): Puppet {
  return new Puppet(model, new Coat(new Surfaces(new Atmosphere())));
}

/** The least and the most corner of its vertices, as they are posed. */
export function extentOf({ object }: Puppet): number[] {
  object.updateMatrixWorld(true);
  const { min, max } = new THREE.Box3().setFromObject(object, true);
  return rounded(...min, ...max);
}

export function rounded(...values: number[]): number[] {
  return values.map((value) => Math.round(100 * value) / 100 + 0);
}
