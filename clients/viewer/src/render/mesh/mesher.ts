// Turns a chunk's cells into quads. It knows nothing of three.js, of workers or of the connection.

import type { Vec3 } from "worldd-client";
import { Cells, type Content, indexOf, STEPS, STRIDES } from "./cells";
import { ALL_FACES, CLOCKWISE, CORNER_U, CORNER_V, SLANTED, U_AXIS, UP, V_AXIS } from "./faces";
import { LIT, type Look, type Looks, type Surface, VISIBLE, WATER_KIN } from "./looks";
import {
  ENCLOSED_BIT,
  INNER,
  LIGHT_STEPS,
  POSITION_STEPS,
  type Quads,
  takeQuads,
  TRANSLUCENT,
  UV_STEPS,
  Vertices,
} from "./quads";

/** A side's mark is its corners' shades in the lowest byte, these bits, and then the index of its surface. */
const IS_INNER = 1 << 8;
const IS_ENCLOSED = 1 << 9;
const SURFACE_SHIFT = 10;
/** Two of three at each corner. */
const INNER_SHADES = 0b10101010;

export class Mesher {
  private readonly cells = new Cells();
  private readonly passes = [new Vertices(), new Vertices(), new Vertices(), new Vertices()];
  /** The sides that wait to be merged, by face, slice, v and u: a bit, a mark, and four corners' light for each. */
  private readonly rows = new Uint16Array(6 * 256);
  private readonly marks = new Int32Array(6 * 4096);
  private readonly lights = new Int32Array(4 * 6 * 4096);
  private readonly partLights = new Int32Array(4);
  private readonly offset = new Int32Array(3);

  /** Adds the quads of a chunk whose lowest corner is at `offset`. `around` gives it and its neighbours. */
  add(looks: Looks, around: (x: number, y: number, z: number) => Content, offset: Vec3): void {
    this.cells.load(looks, around);
    this.offset.set(offset);
    const { flags } = this.cells;
    const [, up, south] = STRIDES;
    for (let y = 0; y < 16; y++) {
      for (let z = 0; z < 16; z++) {
        for (let x = 0, at = indexOf(0, y, z); x < 16; x++, at++) {
          if (!(flags[at]! & VISIBLE)) continue;
          const lower = (flags[at - 1]! & 2) | (flags[at - up]! & 8) | (flags[at - south]! & 32);
          const higher = (flags[at + 1]! & 1) | (flags[at + up]! & 4) | (flags[at + south]! & 16);
          const open = ALL_FACES ^ ((lower >> 1) | (higher << 1));
          if (open) this.addCell(looks, at, open, x, y, z);
        }
      }
    }
    this.merge(looks);
  }

  /** How many quads wait to be taken. */
  get size(): number {
    return this.passes.reduce((sum, pass) => sum + pass.count / 4, 0);
  }

  /** The quads that were added since the last call. */
  take(): Quads {
    return takeQuads(this.passes);
  }

  /** `open` has a bit for each face that no opaque neighbour hides. */
  private addCell(looks: Looks, at: number, open: number, x: number, y: number, z: number): void {
    const { ids } = this.cells;
    const look = looks.byId[ids[at]!]!;
    let shown = 0;
    for (let face = 0; face < 6; face++) {
      if (!(open & (1 << face))) continue;
      const other = looks.byId[ids[at + STEPS[face]!]!];
      const isKin = other !== undefined && other.kin === look.kin && (other.hidesKin >> (face ^ 1)) & 1;
      const hidesWater = other !== undefined && (other.isSoaked || (face === UP && other.isLid));
      const isSeam = other === look && (look.seams >> face) & 1;
      if (!isKin && !isSeam && !(hidesWater && look.kin === WATER_KIN)) {
        shown |= 1 << face;
        const side = look.sides[face]!;
        let inner = 0;
        if (look.isFoliage && other?.isFoliage) {
          const isAlike = looks.sides[side]?.layer === looks.sides[other.sides[face ^ 1]!]?.layer;
          inner = isAlike ? IS_INNER | IS_ENCLOSED : IS_INNER;
        }
        if (side >= 0) this.addSide(side, inner, at, face, x, y, z);
      }
      if (look.isSoaked && !hidesWater && other?.kin !== WATER_KIN && !((look.covers >> face) & 1)) {
        const water = this.waterNear(looks, at);
        if (water) this.addSide(water.sides[face]!, 0, at, face, x, y, z);
      }
    }
    for (const part of look.parts) {
      if (!part.cull || part.cull & shown) this.addPart(part, look, at, x, y, z);
    }
  }

  private waterNear(looks: Looks, at: number): Look | undefined {
    for (let cell = 0; cell < 27; cell++) {
      const step = indexOf(cell % 3, Math.floor(cell / 9), Math.floor(cell / 3) % 3) - indexOf(1, 1, 1);
      const look = looks.byId[this.cells.ids[at + step]!];
      if (look?.isWater) return look;
    }
    return undefined;
  }

  /** `inner` has the bits of the mark for a face between leaves. */
  private addSide(side: number, inner: number, at: number, face: number, x: number, y: number, z: number) {
    const row = 256 * face + (face < 2 ? 16 * x + y : face < 4 ? 16 * y + z : 16 * z + y);
    const u = face < 2 ? z : x;
    const slot = 16 * row + u;
    const front = at + STEPS[face]!;
    const { lights } = this;
    let mark = side << SURFACE_SHIFT;
    if (inner) {
      const light = Math.imul(this.cells.light[front]!, LIGHT_STEPS);
      lights[4 * slot] = lights[4 * slot + 1] = lights[4 * slot + 2] = lights[4 * slot + 3] = light;
      mark |= inner | INNER_SHADES;
    } else mark |= this.cells.shade(front, face, lights, 4 * slot);
    this.marks[slot] = mark;
    this.rows[row]! |= 1 << u;
  }

  /** Joins equal sides into rectangles, but only along an axis on which their light and shade do not change. */
  private merge(looks: Looks): void {
    const { rows, marks, lights } = this;
    for (let row = 0; row < rows.length; row++) {
      while (rows[row]) {
        const u = 31 - Math.clz32(rows[row]! & -rows[row]!);
        const slot = 16 * row + u;
        const mark = marks[slot]!;
        const at = 4 * slot;
        let width = 1;
        let height = 1;
        if (
          !((mark ^ (mark >> 2)) & 0x33) &&
          lights[at] === lights[at + 1] &&
          lights[at + 2] === lights[at + 3]
        ) {
          while ((rows[row]! >> (u + width)) & 1 && this.areEqual(slot, slot + width, 1)) width++;
        }
        const bits = ((1 << width) - 1) << u;
        rows[row]! &= ~bits;
        const isEven = !(((mark ^ (mark >> 6)) & 3) | ((mark ^ (mark >> 2)) & 12));
        if (isEven && lights[at] === lights[at + 3] && lights[at + 1] === lights[at + 2]) {
          while ((row + height) & 15 && (rows[row + height]! & bits) === bits) {
            if (!this.areEqual(slot, slot + 16 * height, width)) break;
            rows[row + height++]! &= ~bits;
          }
        }
        this.addRectangle(looks.sides[mark >> SURFACE_SHIFT]!, slot, width, height);
      }
    }
  }

  /** Whether `count` sides from `first` on are like the one in `slot`. */
  private areEqual(slot: number, first: number, count: number): boolean {
    const { marks, lights } = this;
    for (let other = first; other < first + count; other++) {
      if (marks[other] !== marks[slot]) return false;
      for (let corner = 0; corner < 4; corner++) {
        if (lights[4 * other + corner] !== lights[4 * slot + corner]) return false;
      }
    }
    return true;
  }

  private addRectangle(surface: Surface, slot: number, width: number, height: number): void {
    const { face, uv } = surface;
    const { offset, lights } = this;
    const mark = this.marks[slot]!;
    const pass = this.passes[mark & IS_INNER ? INNER : surface.pass]!;
    const first = pass.addQuad();
    const { shorts, words } = pass;
    const axis = face >> 1;
    const uAxis = U_AXIS[face]!;
    const vAxis = V_AXIS[face]!;
    const plane = (offset[axis]! + ((slot >> 8) & 15) + (face & 1)) * POSITION_STEPS;
    // The quad is cut from its first corner to its third. A cut between the lighter two keeps a shadow round.
    const start = (mark & 3) + ((mark >> 4) & 3) > ((mark >> 2) & 3) + ((mark >> 6) & 3) ? 1 : 0;
    const turn = (CLOCKWISE >> face) & 1 ? 3 : 1;
    // The shader grows a quad a little, but shrinks one between leaves, whose edges would show through the rest.
    const inward = mark & IS_INNER ? 3 : 0;
    const style = surface.style | (mark & IS_ENCLOSED ? ENCLOSED_BIT << 16 : 0) | (inward << 24);
    for (let vertex = 0; vertex < 4; vertex++) {
      const corner = (start + turn * vertex) & 3;
      const u = CORNER_U[corner]! * width;
      const v = CORNER_V[corner]! * height;
      const short = 6 * (first + vertex);
      shorts[short + axis] = plane;
      shorts[short + uAxis] = (offset[uAxis]! + (slot & 15) + u) * POSITION_STEPS;
      shorts[short + vAxis] = (offset[vAxis]! + ((slot >> 4) & 15) + v) * POSITION_STEPS;
      shorts[short + 3] = surface.layer;
      shorts[short + 4] = (uv[0]! + (uv[2]! - uv[0]!) * u + (uv[6]! - uv[0]!) * v) * UV_STEPS;
      shorts[short + 5] = (uv[1]! + (uv[3]! - uv[1]!) * u + (uv[7]! - uv[1]!) * v) * UV_STEPS;
      const outward = (((u ? 1 : 2) ^ inward) << (2 * uAxis)) | (((v ? 1 : 2) ^ inward) << (2 * vAxis));
      const word = 3 * (first + vertex);
      words[word] = lights[4 * slot + corner]!;
      words[word + 1] = surface.tint | (((mark >> (2 * corner)) & 3) << 24);
      words[word + 2] = style | (surface.pass === TRANSLUCENT ? 0 : outward << 16);
    }
  }

  private addPart(surface: Surface, look: Look, at: number, x: number, y: number, z: number): void {
    const { face, corners, uv } = surface;
    const { cells, offset, partLights } = this;
    let shades = 0;
    if (face !== SLANTED) {
      // A slab's own cell is dimmed by the slab, so its top takes the light of the cell above.
      const beyond = at + STEPS[face]!;
      const looksOut = surface.cull || (look.dimsLight && cells.flags[beyond]! & LIT);
      shades = cells.shade(looksOut ? beyond : at, face, partLights, 0);
    }
    const pass = this.passes[surface.pass]!;
    const first = pass.addQuad();
    const { shorts, words } = pass;
    for (let corner = 0; corner < 4; corner++) {
      const short = 6 * (first + corner);
      shorts[short] = Math.round((offset[0]! + x + corners[3 * corner]!) * POSITION_STEPS);
      shorts[short + 1] = Math.round((offset[1]! + y + corners[3 * corner + 1]!) * POSITION_STEPS);
      shorts[short + 2] = Math.round((offset[2]! + z + corners[3 * corner + 2]!) * POSITION_STEPS);
      shorts[short + 3] = surface.layer;
      shorts[short + 4] = Math.round(uv[2 * corner]! * UV_STEPS);
      shorts[short + 5] = Math.round(uv[2 * corner + 1]! * UV_STEPS);
      let light = Math.imul(cells.light[at]!, LIGHT_STEPS);
      // A plant is darker at its root.
      let shade = corners[3 * corner + 1]! <= 0 ? 1 : 0;
      if (face !== SLANTED) {
        const u = Math.min(Math.max(corners[3 * corner + U_AXIS[face]!]!, 0), 1);
        const v = Math.min(Math.max(corners[3 * corner + V_AXIS[face]!]!, 0), 1);
        shade = blend(shades & 3, (shades >> 2) & 3, (shades >> 4) & 3, shades >> 6, u, v);
        light = blendBytes(partLights, u, v);
      }
      const word = 3 * (first + corner);
      words[word] = light;
      words[word + 1] = surface.tint | (shade << 24);
      words[word + 2] = surface.style;
    }
  }
}

/** The whole number nearest to the value at a point of a face, from those at its corners. */
function blend(a: number, b: number, c: number, d: number, u: number, v: number): number {
  return Math.round((a + (b - a) * u) * (1 - v) + (d + (c - d) * u) * v);
}

function blendBytes(corners: Int32Array, u: number, v: number): number {
  let bytes = 0;
  for (let shift = 0; shift < 32; shift += 8) {
    const byte = (corner: number) => (corners[corner]! >>> shift) & 255;
    bytes |= blend(byte(0), byte(1), byte(2), byte(3), u, v) << shift;
  }
  return bytes;
}
