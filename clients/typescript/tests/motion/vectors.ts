// Reads `protocol/vectors/walking.json`, whose format `docs/prediction.md` gives.
import { readFileSync } from "node:fs";
import type {
  BlockHit,
  Form,
  Quat,
  Solid,
  Solids,
  Terrain,
  Vec3,
  WalkCommand,
} from "../../src/motion/index.js";
import { Shapes, colliderOf, takeState } from "../../src/motion/index.js";
import { compose, unitRotation, vector } from "../../src/motion/vector.js";
import { Reader } from "../../src/wire/bytes.js";

type Fill = [x: number, y: number, z: number, toX: number, toY: number, toZ: number, id: number];

interface Blocks {
  name: string;
  fills: Fill[];
  missing: Vec3[];
  border?: number;
}

export interface Walk extends Blocks {
  settings: Record<string, unknown>;
  solids: (Omit<Solid, "id" | "form"> & {
    turn: Quat;
    fills?: Fill[];
    shape?: unknown;
    character?: { width: number; height: number };
  })[];
  tolerance: number;
  runs: [steps: number, command: number, after: string | null][];
}

interface Vectors {
  blocks: (Record<"collision" | "selection", [Vec3, Vec3][]> &
    Record<"friction" | "bounce" | "depth", number> & { climbable: boolean })[];
  commands: { name: string; command: WalkCommand; packed: number }[];
  states: { name: string; bytes: string; state?: unknown }[];
  rays: (Blocks & {
    outline: "collision" | "selection";
    casts: [origin: Vec3, direction: Vec3, reach: number, hit: Omit<BlockHit, "point"> | "unloaded" | null][];
  })[];
  walks: Walk[];
}

export const COMMITTED = new URL("../../../../protocol/vectors/walking.json", import.meta.url);

export const readVectors = (path: string | URL) => JSON.parse(readFileSync(path, "utf8")) as Vectors;

export const bytesOf = (hex: string) => Uint8Array.from(Buffer.from(hex, "hex"));

export const stateOf = (hex: string) => takeState(new Reader(bytesOf(hex)));

const shapes = new Shapes();
for (const { collision, selection, depth, ...rest } of readVectors(COMMITTED).blocks) {
  const boxes = (all: [Vec3, Vec3][]) => all.map(([min, max]) => ({ min, max }));
  const quads = [{ corners: [[0, depth, 0] as const] }];
  shapes.push({
    ...rest,
    collision: boxes(collision),
    selection: boxes(selection),
    liquid: depth > 0,
    quads,
  });
}

export function terrainOf({ fills, missing, border }: Blocks): Terrain {
  const block = (x: number, y: number, z: number) =>
    missing.some((it) => it[0] === x >> 4 && it[1] === y >> 4 && it[2] === z >> 4)
      ? undefined
      : filled(fills, x, y, z);
  return { block, shapes, border };
}

/** A walk's solids, which `move` takes on by one step. */
export function solidsOf(walk: Walk): Solids & { move(): void } {
  const all = walk.solids.map(({ fills, shape, character, ...rest }, index) => {
    let form: Form;
    if (fills) form = { kind: "blocks", block: (x, y, z) => filled(fills, x, y, z) };
    else form = character ? { kind: "character", ...character } : colliderOf(shape)!;
    return { ...rest, id: index + 1, form };
  });
  return {
    near: () => all,
    get: (id) => all[id - 1],
    move() {
      for (const solid of all) {
        solid.position = vector((axis) => solid.position[axis] + solid.velocity[axis] / 60);
        solid.rotation = unitRotation(compose(solid.turn, solid.rotation))!;
      }
    },
  };
}

function filled(fills: Fill[], x: number, y: number, z: number): number {
  const holds = (it: Fill) =>
    x >= it[0] && y >= it[1] && z >= it[2] && x <= it[3] && y <= it[4] && z <= it[5];
  return fills.findLast(holds)?.[6] ?? 0;
}
