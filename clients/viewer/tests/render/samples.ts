// Blocks of each kind that the mesher tells apart, and chunks of them.

import type { ChunkLight, Face, Vec3 } from "worldd-client";
import type { Content } from "../../src/render/mesh/cells";
import type { Drawn } from "../../src/render/mesh/looks";
import type { Around } from "./plain";

type Quad = Drawn["quads"][number];

/** Each face's corners, as bits for the high end of x, y and z. */
const CORNERS = [
  [2, 0, 4, 6],
  [7, 5, 1, 3],
  [4, 0, 1, 5],
  [2, 6, 7, 3],
  [3, 1, 0, 2],
  [6, 4, 5, 7],
];
const UV = [
  [0, 0],
  [0, 1],
  [1, 1],
  [1, 0],
] as const;
const PLAIN = { uv: UV, tint: [255, 255, 255], cull: undefined, layer: 0, animation: 0 } as const;

function box(min: Vec3, max: Vec3, more: Partial<Quad> = {}): Quad[] {
  return CORNERS.map((corners, face) => ({
    ...PLAIN,
    corners: corners.map(
      (bits) => min.map((low, axis) => ((bits >> axis) & 1 ? max[axis]! : low)) as unknown as Vec3,
    ),
    cull: (face & 1 ? max : min)[face >> 1] === (face & 1) ? (face as Face) : undefined,
    ...more,
  }));
}

const cube = (more?: Partial<Quad>) => box([0, 0, 0], [1, 1, 1], more);
const layer = (height: number) => box([0, 0, 0], [1, height, 1]);
const sheet: Quad = {
  ...PLAIN,
  corners: [
    [0.125, 1, 0.125],
    [0.125, 0, 0.125],
    [0.875, 0, 0.875],
    [0.875, 1, 0.875],
  ],
};
const clear = { opacity: 0, covers: 0 };
const liquid = { mode: "translucent", hiding: "same", opacity: 1, liquid: true, isSolid: false } as const;
const plant = { ...clear, mode: "cutout", hiding: "never", isSolid: false, quads: [sheet] } as const;

const KINDS: Record<string, Partial<Drawn>> = {
  air: { ...clear, mode: "invisible", quads: [] },
  stone: {},
  water: liquid,
  leaves: { mode: "cutout", hiding: "never", opacity: 1 },
  beam: { quads: cube({ uv: [UV[1], UV[2], UV[3], UV[0]], tint: [200, 150, 90] }) },
  "half a tile": { quads: cube({ uv: UV.map(([u, v]) => [u / 2, v]) }) },
  glass: { mode: "cutout", hiding: "same", opacity: 0 },
  ice: { mode: "translucent", hiding: "same", opacity: 1 },
  "shallows[level=0]": liquid,
  "shallows[level=4]": { ...liquid, covers: 4, quads: layer(0.5) },
  slab: { covers: 4, opacity: 2, quads: layer(0.5) },
  "slab[waterlogged=true]": { covers: 4, opacity: 2, quads: layer(0.5) },
  snow: { covers: 4, opacity: 0, quads: layer(0.125) },
  post: { ...clear, quads: box([0.375, 0, 0.375], [0.625, 1.5, 0.625]) },
  poppy: plant,
  kelp: { ...plant, opacity: 1 },
};

export const BLOCKS = Object.entries(KINDS).map(([key, kind], layer): Drawn => {
  const usual = { mode: "opaque", hiding: "all", covers: 63, emission: [0, 0, 0], opacity: 15 } as const;
  const quads = (kind.quads ?? cube()).map((quad) => ({ ...quad, layer }));
  return { key, ...usual, liquid: false, isSolid: true, ...kind, quads };
});

export function idOf(key: string): number {
  return BLOCKS.findIndex((block) => block.key === key);
}

/** A chunk of air with some blocks in it, alone under the open sky. */
export function alone(...blocks: [key: string, cell: Vec3][]): Around {
  const ids = new Uint16Array(4096);
  for (const [key, [x, y, z]] of blocks) ids[256 * y + 16 * z + x] = idOf(key);
  return (x, y, z) => (x || y || z ? { ids: 0 } : { ids });
}

/** 27 chunks of boxes of the first `kinds` ids, with boxes of light. Some are missing, or the same throughout. */
export function randomChunks(seed: number, kinds: number): Around {
  let state = seed * 7919 + 1;
  const below = (limit: number) => (state = (state * 48271) % 0x7fffffff) % limit;
  const boxes = <Cells extends Uint8Array | Uint16Array | Uint32Array>(
    cells: Cells,
    count: number,
    pick: () => number,
  ) => {
    for (let left = count; left > 0; left--) {
      const [value, most] = [pick(), left > count - 6 ? 16 : 3];
      const [x, y, z] = [0, 1, 2].map(() => {
        const start = below(18) - 2;
        return [Math.max(start, 0), Math.min(start + 1 + below(most), 16)] as const;
      });
      for (let row = 0; row < 256; row++) {
        const isInside = row >> 4 >= y![0] && row >> 4 < y![1] && (row & 15) >= z![0] && (row & 15) < z![1];
        if (isInside && x![1] > 0) cells.fill(value, 16 * row + x![0], 16 * row + x![1]);
      }
    }
    return cells;
  };
  const chunks = Array.from({ length: 27 }, (_, at): Content => {
    const form = at === 13 ? 9 : below(10);
    if (form < 3) return form ? { ids: below(4) } : undefined;
    const cells = (seed % 2 ? new Uint16Array(4096) : new Uint32Array(4096)).fill(seed % 3);
    const channel = () => (below(2) ? below(16) : boxes(new Uint8Array(4096).fill(15), 12, () => below(16)));
    const light: ChunkLight = [channel(), channel(), channel(), channel()];
    return {
      ids: boxes(cells, 150, () => (below(4) ? below(kinds) : 0)),
      light: below(5) ? light : undefined,
    };
  });
  return (x, y, z) => chunks[13 + x + 3 * z + 9 * y];
}
