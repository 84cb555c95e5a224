import type { Transform, Vec3 } from "../api/geometry.js";
import { COMMAND_RATE, type Solid, type Solids } from "../motion/index.js";
import { add, distanceTo, length, NO_TURN, ORIGIN, scale, sub, turnBetween } from "../transform.js";
import { compose, type Node } from "./node.js";
import type { Nodes } from "./nodes.js";

/** A body that is this many blocks from a walker, as last sent, is not looked at any closer. */
const OUT_OF_REACH = 32;

/** How far a block may reach beyond its cell, and so beyond a structure's bounds. */
export const OVERHANG = 2;

/** What stops the player at a time of the server's, if all goes on as it did. */
export class Obstacles implements Solids {
  constructor(
    private readonly nodes: Nodes,
    private readonly time: number,
  ) {}

  near(min: Vec3, max: Vec3): Solid[] {
    const [middle, radius] = [scale(add(min, max), 0.5), length(sub(max, min)) / 2];
    const found = [];
    for (const node of this.nodes.bodies) {
      const bounds = node.solid()?.bounds;
      if (!bounds || distanceTo(bounds, node.transform, middle) > radius + OUT_OF_REACH) continue;
      const solid = this.get(node.id)!;
      if (distanceTo(bounds, solid, middle) <= radius + OVERHANG) found.push(solid);
    }
    const byId = (a: Solid, b: Solid) => a.id - b.id;
    if (this.nodes.own?.traits.walker?.blocks_characters !== true) return found.sort(byId);
    const characters = [...this.nodes.byId.values()].flatMap((node) => this.#character(node, min, max));
    return [...found.sort(byId), ...characters.sort(byId)];
  }

  get(id: number): Solid | undefined {
    const node = this.nodes.byId.get(id);
    const form = node?.solid()?.form;
    if (!node || !form) return undefined;
    const [before, { position, rotation }] = [
      ahead(node, this.time - 1 / COMMAND_RATE),
      ahead(node, this.time),
    ];
    const velocity = scale(sub(position, before.position), COMMAND_RATE);
    const spin = scale(turnBetween(before.rotation, rotation), COMMAND_RATE);
    return { id, position, rotation, velocity, spin, form };
  }

  /** Another walker, if it blocks characters and touches a box. */
  #character(node: Node, min: Vec3, max: Vec3): Solid[] {
    const { blocks_characters, width, height } = node.traits.walker ?? {};
    if (node.id === this.nodes.ownId || blocks_characters !== true) return [];
    if (typeof width !== "number" || typeof height !== "number") return [];
    const { position } = ahead(node, this.time);
    const [low, high] = [
      sub(position, [width / 2, 0, width / 2]),
      add(position, [width / 2, height, width / 2]),
    ];
    if (!low.every((at, axis) => at <= max[axis]! && high[axis]! >= min[axis]!)) return [];
    const form = { kind: "character", width, height } as const;
    return [{ id: node.id, position, rotation: NO_TURN, velocity: ORIGIN, spin: ORIGIN, form }];
  }
}

function ahead(node: Node, time: number): Transform {
  const placeOf = ({ track, place }: Node) => track?.ahead(time) ?? place;
  return compose(placeOf(node), placeOf);
}
