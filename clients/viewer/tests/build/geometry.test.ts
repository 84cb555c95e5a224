import { Group, Vector3 } from "three";
import type { RayHit } from "worldd-client";
import { describe, expect, test } from "vitest";
import { handleAt, handlePoint, nudgeOf, slideAlong, targetOf } from "../../src/build/aiming";
import { type Box, type Cell, between, cellCount, grown, inWorld, perAxis, plus } from "../../src/build/box";
import { dabsBetween, discStrips, groundDabs, strokeOps } from "../../src/build/brushes";
import { nearOrigin, snapshot } from "../../src/build/clip";
import { planAction } from "../../src/build/ops";
import { readPointed } from "../../src/build/pointed";
import { NO_TURN, type Turn, pivot, standingOn, thenMirror, thenRotate } from "../../src/build/turn";
import { turnObject, turnPoint, turnedBox } from "../../src/build/turn";

const TURNS: Turn[] = [0, 1, 2, 3].flatMap((quarters) =>
  [false, true].map((mirrored) => ({ quarters, mirrored })),
);
const BOX: Box = { min: [-3, 5, 10], max: [1, 6, 12] };

function cellsOf({ min, max }: Box): Cell[] {
  const cells: Cell[] = [];
  for (let x = min[0]; x <= max[0]; x++) {
    for (let y = min[1]; y <= max[1]; y++) for (let z = min[2]; z <= max[2]; z++) cells.push([x, y, z]);
  }
  return cells;
}

function aimAt(origin: Cell, point: Cell) {
  return { origin, direction: new Vector3(...plus(point, origin, -1)).normalize().toArray() };
}

describe("boxes", () => {
  test("any two opposite corners give the same box", () => {
    expect(between([1, 5, 12], [-3, 6, 10])).toEqual(BOX);
    expect(cellCount(BOX)).toBe(30);
  });

  test("a side moves alone, and stops at the opposite one", () => {
    expect(grown(BOX, "west", 2)).toEqual({ min: [-5, 5, 10], max: BOX.max });
    expect(grown(BOX, "south", -9)).toEqual({ min: BOX.min, max: [1, 6, 10] });
    expect(grown(BOX, "down", -9)).toEqual({ min: [-3, 6, 10], max: BOX.max });
  });

  test("a box is cut at the edge of the world", () => {
    expect(inWorld(grown(BOX, "up", 4096)).max).toEqual([1, 2047, 12]);
  });

  test("the selection follows blocks that move or turn", () => {
    const paint = { pattern: "stone", mask: " " };
    expect(planAction({ kind: "move", direction: "north", amount: 4 }, BOX, paint)).toEqual({
      op: { op: "move", ...BOX, by: [0, 0, -4] },
      after: { min: [-3, 5, 6], max: [1, 6, 8] },
    });
    expect(planAction({ kind: "rotate", degrees: 270 }, BOX, paint).after.max).toEqual([-1, 6, 14]);
  });
});

describe("turns", () => {
  test("a quarter turn takes north to east", () => {
    expect(turnPoint(thenRotate(NO_TURN, 1), [0, 7, -1])).toEqual([1, 7, 0]);
  });

  test.each(TURNS)("what follows %o acts on the world's axes", (turn) => {
    const point: Cell = [2, 3, 5];
    const [x, y, z] = turnPoint(turn, point);
    expect(turnPoint(thenMirror(turn, "x"), point)).toEqual([-x, y, z]);
    expect(turnPoint(thenMirror(turn, "z"), point)).toEqual([x, y, -z]);
    expect(turnPoint(thenRotate(turn, 1), point)).toEqual([-z, y, x]);
  });

  test.each(TURNS)("an object turned by %o fills the turned box, cell for cell", (turn) => {
    const at: Cell = [100, -4, -7];
    const object = new Group();
    turnObject(object, turn);
    object.position.set(...pivot(BOX, turn, at));
    const landed = cellsOf(BOX).map((cell) => {
      const middle = plus(plus(cell, BOX.min, -1), [0.5, 0.5, 0.5]);
      const drawn = object.localToWorld(new Vector3(...middle));
      expect(
        drawn.distanceTo(new Vector3(...plus(pivot(BOX, turn, at), turnPoint(turn, middle)))),
      ).toBeLessThan(1e-9);
      return drawn.floor().toArray().join();
    });
    expect(landed.sort()).toEqual(
      cellsOf(turnedBox(BOX, turn, at))
        .map(String)
        .sort(),
    );
  });

  test("a build stands with the middle of its floor in the cell", () => {
    expect(standingOn(BOX, NO_TURN, [0, 1, 0])).toEqual([-2, 1, -1]);
    expect(standingOn(BOX, thenRotate(NO_TURN, 1), [0, 1, 0])).toEqual([-1, 1, -2]);
  });
});

describe("aiming", () => {
  const eye: Cell = [6, 12, 30];

  test("the cell in front is before the side that was hit", () => {
    const hit: RayHit = {
      cell: [4, 0, 4],
      grid: 0,
      face: 4,
      upperHalf: false,
      point: [4.5, 0.2, 4],
      distance: 3,
    };
    const aim = aimAt([4.5, 0.2, 1], hit.point);
    expect(targetOf(hit, aim)).toEqual({ cell: [4, 0, 4], front: [4, 0, 3] });
    expect(targetOf({ ...hit, face: 3 }, aim).front).toEqual([4, 1, 4]);
    expect(targetOf({ ...hit, cell: [0, 0, 0], grid: 9 }, aim)).toEqual({
      cell: [4, 0, 4],
      front: [4, 0, 3],
    });
  });

  test("a handle is gripped only by a line that passes near it, ahead of the eye", () => {
    expect(handlePoint(BOX, "up")).toEqual([-0.5, 7.5, 11.5]);
    expect(handleAt(BOX, aimAt(eye, handlePoint(BOX, "west")))).toBe("west");
    expect(handleAt(BOX, aimAt(eye, [9, 9, 11]))).toBeUndefined();
    expect(handleAt(BOX, aimAt(eye, plus(eye, plus(eye, handlePoint(BOX, "west"), -1))))).toBeUndefined();
  });

  test("a handle slides to where the cursor points, and stays if that is no place", () => {
    const start = handlePoint(BOX, "west");
    expect(slideAlong(start, "west", aimAt(eye, plus(start, [-7, 0, 0])))).toBeCloseTo(7);
    expect(slideAlong(start, "west", { origin: eye, direction: [-1, 0, 0] })).toBeUndefined();
    expect(slideAlong(start, "west", aimAt(eye, [0, 20, 60]))).toBeUndefined();
  });

  test("arrows go by the view", () => {
    const east: Cell = [0.7, -0.6, 0.3];
    expect(["ArrowUp", "ArrowRight", "PageDown", "KeyW"].map((code) => nudgeOf(code, east))).toEqual([
      [1, 0, 0],
      [0, 0, 1],
      [0, -1, 0],
      undefined,
    ]);
  });
});

describe("brushes", () => {
  test("the strips of a disc never overlap, fit one edit, and cover about a disc", () => {
    for (let radius = 0; radius <= 32; radius++) {
      const strips = discStrips(radius);
      const cells = strips.flatMap(cellsOf);
      const inside = ([x, , z]: Cell) => Math.hypot(x, z) < radius + 0.5;
      const disc = cellsOf({ min: [-radius, 0, -radius], max: [radius, 0, radius] }).filter(inside);
      expect(strips.length).toBeLessThanOrEqual(8);
      expect(new Set(cells.map(String)).size).toBe(cells.length);
      const wrong = cells.length + disc.length - 2 * cells.filter(inside).length;
      expect(wrong / disc.length).toBeLessThanOrEqual(radius <= 5 ? 0 : 0.1);
    }
  });

  test("a stroke leaves no gap, and makes no beam to something far behind", () => {
    expect(dabsBetween([0, 0, 0], [3, 0, 0], 0)).toEqual([1, 2, 3].map((x) => [x, 0, 0]));
    expect(dabsBetween([0, 0, 0], [1, 0, 0], 8)).toEqual([]);
    expect(dabsBetween([0, 0, 0], [90, 0, 0], 2)).toEqual([[90, 0, 0]]);
  });

  test("a ground brush follows a quick drag, and not the ground that moves under a resting cursor", () => {
    const origin: Cell = [0.5, 5, 20.5];
    const towards = (x: number) => ({
      origin,
      direction: new Vector3(x, -4, -20).normalize().toArray(),
    });
    const from = { cell: [0, 0, 0], aim: towards(0) } as const;
    expect(groundDabs(from, [9, 0, 0], towards(9), 2)).toEqual([3, 6, 9].map((x) => [x, 0, 0]));
    expect(groundDabs(from, [2, 0, 0], towards(2), 2)).toEqual([]);
    expect(groundDabs(from, [0, 1, 4], towards(0), 0)).toEqual([]);
    expect(groundDabs(from, [0, 1, 4], towards(0.2), 2)).toEqual([]);
  });

  test("painting spares the air, whatever the mask", () => {
    const maskOf = (mask: string) =>
      strokeOps({ kind: "paint", radius: 1, depth: 1 }, [[0, 0, 0]], { pattern: "sand", mask }, 7)[0]!.mask;
    expect(maskOf("!grass,dirt")).toBe("!grass,dirt #existing");
    expect(maskOf("grass,")).toBe("grass,");
  });
});

describe("clips", () => {
  test("a snapshot has the cells of the box and no others, far from the origin too", () => {
    const box: Box = { min: [-16_000_003, 14, 5], max: [-15_999_999, 17, 6] };
    const numbered = Uint16Array.from({ length: 4096 }, (_, index) => index + 1);
    const world = {
      keys: ["air"],
      chunk: (position: Cell) => ({ position, ids: position[1] ? 7 : numbered }),
    };
    const taken = snapshot(world, box);
    const { chunks, corner } = nearOrigin(taken.chunks, box);
    expect([taken.isWhole, corner]).toEqual([true, [13, 14, 5]]);

    const found = chunks.flatMap(({ position, ids }) =>
      [...(ids as Uint32Array)].flatMap((id, index) => {
        const local = [index & 15, index >> 8, (index >> 4) & 15];
        return id
          ? [`${perAxis((axis) => 16 * position[axis] + local[axis]! - corner[axis] + box.min[axis])}=${id}`]
          : [];
      }),
    );
    const idAt = ([x, y, z]: Cell) => (y > 15 ? 7 : 256 * y + 16 * z + (x & 15) + 1);
    expect(found.sort()).toEqual(
      cellsOf(box)
        .map((cell) => `${cell}=${idAt(cell)}`)
        .sort(),
    );
  });

  test("a snapshot says when a chunk is not loaded", () => {
    expect(snapshot({ keys: [], chunk: () => undefined }, BOX).isWhole).toBe(false);
  });
});

test("an error that points at a character is read, and no other", () => {
  const reason = 'op 2 (fill): mask, column 3: there is no block named "b"\n  a,b\n    ^';
  const pointed = { field: "mask", column: 3, cause: 'there is no block named "b"', excerpt: "a,b\n  ^" };
  expect(readPointed(reason)).toEqual(pointed);
  expect(readPointed("there is nothing to undo")).toBeUndefined();
});
