import type { Transform, Vec3 } from "../api/geometry.js";
import type { Fields, Schemas } from "../api/schemas.js";
import type { RayHit } from "../api/world.js";
import type { Emitter } from "../emitter.js";
import {
  castRay,
  Predictor,
  settingsFrom,
  type Clock,
  type Scene,
  type Terrain,
  type WalkSettings,
  type WalkState,
} from "../motion/index.js";
import { BORDER, LOWEST } from "../positions.js";
import { distanceTo, inverse, ORIGIN, rotate, toLocal, toWorld, upright } from "../transform.js";
import type { Grid } from "./grid.js";
import { Horizon } from "./horizon.js";
import { Landscape, type Forms } from "./landscape.js";
import { Nodes } from "./nodes.js";
import { Obstacles, OVERHANG } from "./obstacles.js";
import { Shown } from "./shown.js";
import { BlockTable } from "./table.js";

/** What a `Welcome` says of the world. */
export interface Setting {
  ownId: number;
  schemas: Schemas;
  ambient: number | undefined;
  trustedMoves: boolean;
  forms: Forms;
}

/** All that a client holds in one epoch. It is also the scene that the player is predicted in. */
export class Mirror implements Scene {
  readonly table = new BlockTable();
  readonly landscape: Landscape;
  readonly horizon: Horizon;
  readonly nodes: Nodes;
  readonly predictor: Predictor;
  bounds = { border: BORDER, lowest: LOWEST };
  readonly #shown: Shown;
  #walker: { fields: Fields; settings: WalkSettings } | undefined;

  constructor(
    readonly setting: Setting,
    readonly clock: Clock,
    events: Emitter,
  ) {
    this.landscape = new Landscape(this.table, setting.forms, events);
    this.horizon = new Horizon(this.table, events);
    this.nodes = new Nodes(setting.ownId, setting.schemas, this.table, clock, events);
    this.predictor = new Predictor(clock, this, setting.trustedMoves);
    this.#shown = new Shown(this.nodes, this.predictor);
  }

  /** The world's for 0, and else a structure's. */
  grid(id: number): Grid | undefined {
    return id === 0 ? this.landscape.grid : this.nodes.byId.get(id)?.structure?.grid;
  }

  shown(id: number): Transform | undefined {
    return this.#shown.of(id);
  }

  /** Where the player is, by prediction. */
  get ownTransform(): Transform {
    const { own } = this.nodes;
    if (own?.parent) return own.transform;
    const { position, yaw, pitch } = this.predictor.place();
    return upright(position, yaw, pitch);
  }

  /** The settings of the player's body, also while they are seated. */
  get walker(): WalkSettings | undefined {
    const fields = this.nodes.own?.traits.walker;
    if (fields !== this.#walker?.fields) this.#walker = fields && { fields, settings: settingsFrom(fields) };
    return this.#walker?.settings;
  }

  castRay(origin: Vec3, direction: Vec3, reach: number): RayHit | undefined {
    let nearest: RayHit | undefined;
    const cast = (grid: number, frame: Transform) => {
      const terrain = { block: this.grid(grid)!.id, shapes: this.table.shapes };
      const way = rotate(inverse(frame.rotation), direction);
      const hit = castRay(terrain, toLocal(frame, origin), way, nearest?.distance ?? reach);
      if (hit === "unloaded") nearest = undefined;
      if (typeof hit !== "object") return;
      const { cell, face, point, distance } = hit;
      const upperHalf = point[1] - cell[1] > 0.5;
      nearest = {
        cell,
        grid,
        face: face as RayHit["face"],
        upperHalf,
        point: toWorld(frame, point),
        distance,
      };
    };
    for (const { id, structure } of this.nodes.structures) {
      const frame = this.shown(id)!;
      if (distanceTo(structure!.bounds, frame, origin) <= reach + OVERHANG) cast(id, frame);
    }
    cast(0, upright(ORIGIN, 0, 0));
    return nearest;
  }

  terrain(): Terrain | undefined {
    const { shapes } = this.table;
    if (shapes.length === 0 || !this.nodes.own) return undefined;
    return { block: this.landscape.grid.id, shapes, border: this.bounds.border };
  }

  settings(): WalkSettings | undefined {
    return this.nodes.own?.parent ? undefined : this.walker;
  }

  solids(time: number): Obstacles {
    return new Obstacles(this.nodes, time);
  }

  hasBody(id: number): boolean {
    const node = this.nodes.byId.get(id);
    return !!node && node.structure?.isWhole !== false;
  }

  confirm(state: WalkState): void {
    const riding = state.riding();
    const anchor = riding && this.nodes.byId.get(riding.carrier);
    const { position, yaw, pitch } = anchor ? riding : state;
    this.nodes.placeOwn({ anchor, rides: !!anchor, local: upright(position, yaw, pitch) });
  }
}
