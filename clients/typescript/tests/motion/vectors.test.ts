import { describe, expect, test } from "vitest";
import { WorlddError } from "../../src/errors.js";
import {
  WalkState,
  castRay,
  packCommand,
  settingsFrom,
  step,
  unpackCommand,
} from "../../src/motion/index.js";
import { largest, sub } from "../../src/motion/vector.js";
import { COMMITTED, readVectors, solidsOf, stateOf, terrainOf } from "./vectors.js";

const { commands, states, rays, walks } = readVectors(process.env.WORLDD_WALKING_VECTORS ?? COMMITTED);

/** JSON has neither `undefined` nor a negative zero. */
const plain = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value ?? null, (_, it: unknown) => it ?? null));

function roughly(value: unknown): unknown {
  if (typeof value === "number") return expect.closeTo(value, 6);
  if (Array.isArray(value)) return value.map(roughly);
  if (!value || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, roughly(it)]));
}

describe("commands", () => {
  test.each(commands)("$name", ({ command, packed }) => {
    expect(packCommand(command)).toBe(packed);
    expect(packCommand(unpackCommand(packed))).toBe(packed);
  });

  test("numbers that are not finite pack as 0", () => {
    expect(packCommand({ right: NaN, forward: Infinity, yaw: NaN, pitch: -Infinity })).toBe(0);
  });
});

describe("states", () => {
  test.each(states)("$name", ({ bytes, state }) => {
    if (!state) return expect(() => stateOf(bytes)).toThrow(WorlddError);
    const found = stateOf(bytes);
    const { position, velocity, yaw, pitch, stance, underfoot } = found;
    const ride = found.riding();
    const riding = ride && { carrier: ride.carrier, position: ride.position, yaw: ride.yaw };
    const rest = { yaw_offset: found.yawOffset, crouching: found.isCrouching, at_rest: found.isAtRest };
    expect(plain({ position, velocity, yaw, pitch, stance, underfoot, riding, ...rest })).toEqual(
      roughly(state),
    );
  });
});

describe("rays", () => {
  test.each(rays)("$name", (scene) => {
    for (const [origin, direction, reach, expected] of scene.casts) {
      const hit = castRay(terrainOf(scene), origin, direction, reach, scene.outline);
      const found =
        typeof hit === "object"
          ? { cell: hit.cell, face: hit.face, id: hit.id, distance: hit.distance }
          : hit;
      expect(plain(found), `from ${origin} along ${direction}`).toEqual(roughly(expected));
    }
  });
});

describe("walks", () => {
  test.each(walks)("$name", { timeout: 60_000 }, (walk) => {
    const [settings, terrain, solids] = [settingsFrom(walk.settings), terrainOf(walk), solidsOf(walk)];
    let state = WalkState.at([0, 0, 0]);
    walk.runs.forEach(([steps, command, after], index) => {
      let found: WalkState | undefined = state;
      for (let count = 0; found && count < steps; count++) {
        solids.move();
        found = step(found, command, settings, terrain, solids);
      }
      const run = `run ${index}`;
      if (after === null) return expect(found, run).toBeUndefined();
      state = stateOf(after);
      if (!steps) return;
      // With boxes this port does better than the tolerance asks: only its search of other shapes is its own.
      if (walk.tolerance < 1 / 256) return expect(plain(found?.fields), run).toEqual(plain(state.fields));
      expect(largest(sub(found!.position, state.position)), run).toBeLessThanOrEqual(walk.tolerance);
      expect(largest(sub(found!.velocity, state.velocity)), run).toBeLessThanOrEqual(60 * walk.tolerance);
      const kind = ({ stance, onGround, carrier }: WalkState) => ({ stance, onGround, carrier });
      expect(kind(found!), run).toEqual(kind(state));
    });
  });
});
