import { bytesToHex } from "@noble/hashes/utils.js";
import type { BlockDefinition, Quad, Rgb } from "../api/blocks.js";
import type { Box, Face, Vec3 } from "../api/geometry.js";
import { broken } from "../errors.js";
import type * as wire from "../generated/wire.js";

export const MODES = ["invisible", "opaque", "cutout", "translucent"] as const;
export const HIDINGS = ["never", "same", "all"] as const;

/** Checks a frame's definitions. The parts that they share there stay shared. */
export function readDefinitions(keys: string[], states: wire.BlockState[]): BlockDefinition[] {
  if (states.length !== keys.length) broken("there must be one definition for each block key");
  const quad = once(readQuad);
  const quads = once((list: wire.Quad[]) => list.map(quad));
  const boxes = once((list: wire.Cuboid[]) => list.map(readBox));
  return states.map((state, index) => {
    const emission = rgb(state.emission);
    if (Math.max(...emission, state.opacity) > 15) broken("a block's emission or opacity is over 15");
    return {
      key: keys[index]!,
      // A mode or a rule from a later version is read as the one that hides no block from view.
      mode: MODES[state.mode] ?? "cutout",
      hiding: HIDINGS[state.hiding] ?? "never",
      covers: state.covers,
      quads: quads(state.quads),
      collision: boxes(state.collision),
      selection: boxes(state.selection),
      emission,
      opacity: state.opacity,
      friction: finite(state.friction),
      bounce: finite(state.bounce),
      climbable: state.climbable,
      liquid: state.liquid,
      usable: state.usable,
      replaceable: state.replaceable,
      sounds: { step: state.step_sound, place: state.place_sound, dig: state.dig_sound },
      color: rgb(state.color),
      placeholder: state.placeholder,
    };
  });
}

function readQuad({ corners, tile, tint, frame_millis, cull }: wire.Quad): Quad {
  if (corners.length !== 4) broken("a quad must have four corners");
  if (cull !== undefined && cull > 5) broken("a face must be one of the six");
  return {
    corners: corners.map(({ at }) => point(at)),
    uv: corners.map(({ u, v }) => [finite(u), finite(v)]),
    tile: bytesToHex(tile.bytes),
    tint: rgb(tint),
    frameMillis: frame_millis,
    cull: cull as Face | undefined,
  };
}

function readBox({ min, max }: wire.Cuboid): Box {
  return { min: point(min), max: point(max) };
}

function point({ x, y, z }: wire.Point): Vec3 {
  return [finite(x), finite(y), finite(z)];
}

export function rgb({ r, g, b }: wire.Color): Rgb {
  return [r, g, b];
}

function finite(value: number): number {
  return Number.isFinite(value) ? value : broken("a block's definition has a number that is not finite");
}

function once<From, To>(convert: (from: From) => To): (from: From) => To {
  const made = new Map<From, To>();
  return (from) => {
    if (!made.has(from)) made.set(from, convert(from));
    return made.get(from)!;
  };
}
