// Brings the mesher's quads and its twin's to one form.

import type { Drawn } from "../../src/render/mesh/looks";
import { Looks } from "../../src/render/mesh/looks";
import { Mesher } from "../../src/render/mesh/mesher";
import { POSITION_STEPS, type Quads, UV_STEPS } from "../../src/render/mesh/quads";
import { type Around, faceOf, type PlainQuad } from "./plain";

/** One for all tests, as a worker has, so that whatever a chunk leaves behind shows in the next. */
const mesher = new Mesher();

export function mesh(blocks: readonly Drawn[], around: Around): PlainQuad[] {
  const looks = new Looks();
  looks.add(blocks);
  mesher.add(looks, around, [0, 0, 0]);
  return unpack(mesher.take());
}

export function unpack({ shorts, words, counts }: Quads): PlainQuad[] {
  const bytes = new Uint8Array(words.buffer);
  const passes = counts.flatMap((count, pass) => new Array<number>(count).fill(pass));
  return passes.map((pass, quad) => ({
    pass,
    layer: shorts[24 * quad + 3]!,
    tint: [...bytes.subarray(48 * quad + 4, 48 * quad + 7)],
    vertices: [0, 1, 2, 3].map((corner) => {
      const [short, byte] = [6 * (4 * quad + corner), 12 * (4 * quad + corner)];
      const place = [0, 1, 2].map((at) => shorts[short + at]! / POSITION_STEPS);
      const uv = [4, 5].map((at) => shorts[short + at]! / UV_STEPS);
      return [...place, ...uv, ...bytes.subarray(byte, byte + 4), bytes[byte + 7]!];
    }),
  }));
}

/** A sorted line for each quad, with merged ones cut into cells as the graphics card would shade them. */
export function cellFaces(quads: readonly PlainQuad[]): string[] {
  return quads.flatMap(cut).map(describe).sort();
}

function cut(quad: PlainQuad): PlainQuad[] {
  const [a, b, c, d] = quad.vertices as [number[], number[], number[], number[]];
  const cells = (to: number[]) => Math.hypot(...[0, 1, 2].map((axis) => to[axis]! - a[axis]!));
  const [across, along] = [cells(b), cells(d)];
  if (faceOf(quad.vertices) === undefined || !Number.isInteger(across) || !Number.isInteger(along))
    return [quad];
  const point = (i: number, j: number) => {
    const [s, t] = [i / across, j / along];
    // The two triangles are a, b, c and a, c, d.
    return a.map((start, at) =>
      s >= t
        ? start + s * (b[at]! - start) + t * (c[at]! - b[at]!)
        : start + t * (d[at]! - start) + s * (c[at]! - d[at]!),
    );
  };
  return Array.from({ length: across * along }, (_, at) => {
    const [i, j] = [at % across, Math.floor(at / across)];
    return { ...quad, vertices: [point(i, j), point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)] };
  });
}

function describe({ pass, layer, tint, vertices }: PlainQuad): string {
  const steps = (at: number) => (at < 3 ? POSITION_STEPS : UV_STEPS);
  const whole = vertices.map((vertex) => vertex.map((value, at) => Math.round(value * steps(at))));
  // Tiles repeat, so only the place within one counts.
  for (const at of [3, 4]) {
    const tiles = Math.floor(Math.min(...whole.map((vertex) => vertex[at]!)) / UV_STEPS);
    for (const vertex of whole) vertex[at]! -= tiles * UV_STEPS;
  }
  const corners = whole.map((vertex) => vertex.map((value, at) => value / steps(at)).join(" "));
  const first = corners.indexOf(corners.toSorted()[0]!);
  return [pass, layer, tint, ...corners.slice(first), ...corners.slice(0, first)].join(" | ");
}
