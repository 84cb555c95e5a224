// Keeps the land beyond the view in step with the client.

import type * as THREE from "three";
import type { Client, Vec3 } from "worldd-client";
import type { Atmosphere } from "../atmosphere";
import type { Terrain } from "../terrain";
import type { Tiles } from "../tiles";
import { Land } from "./land";
import { landMaterial } from "./material";

/** New patches get this share of a frame for their meshes, within these bounds. */
const MESHING_SHARE = 0.2;
const MESHING_MILLIS = [2, 50] as const;
/** In software each triangle costs, so each level is drawn about half as far as the server sends it. */
const SOFTWARE_DETAIL = 1.3;

export class Horizon {
  readonly land: Land;
  /** How far from the player the land is drawn with no gap, in blocks. */
  reach = 0;
  private distance = 0;
  private readonly material: THREE.ShaderMaterial;
  private readonly stops: (() => void)[];

  constructor(
    private readonly client: Client,
    { paints, cover }: Terrain,
    atmosphere: Atmosphere,
    tiles: Tiles,
    isSoftware: boolean,
  ) {
    const { world } = client;
    this.material = landMaterial(atmosphere, tiles);
    const isLit = (cell: Vec3) => world.light(cell)?.[0] !== 0;
    const detail = isSoftware ? SOFTWARE_DETAIL : Infinity;
    const land = (this.land = new Land({ paints, cover, isLit }, this.material, detail));
    const load = () => {
      land.clear();
      for (const patch of world.patches()) land.add(patch);
    };
    this.stops = [
      client.on("reset", load),
      client.on("patchLoaded", (patch) => land.add(patch)),
      client.on("patchUnloaded", (place) => land.drop(place)),
    ];
    load();
  }

  /** Asks the server for the land out to a distance in blocks, or for none with 0. */
  setDistance(blocks: number): void {
    if (blocks !== this.distance) this.client.setHorizon((this.distance = blocks));
  }

  /** `seconds` is the time since the last frame. */
  update(seconds: number): void {
    const { client, land } = this;
    const distance = Math.min(this.distance, client.rules.maxHorizon);
    const millis = Math.min(Math.max(1000 * seconds * MESHING_SHARE, MESHING_MILLIS[0]), MESHING_MILLIS[1]);
    land.update(client.eyes, Math.min(distance, client.environment.fogDistance || Infinity), millis);
    this.material.uniforms.landFloor!.value = land.floor;
    this.reach = land.reach(client.eyes, distance);
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    this.land.clear();
    this.material.dispose();
  }
}
