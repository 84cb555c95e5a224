// The materials of one node, which share its light and its style.

import * as THREE from "three";
import type { Rgba } from "../../kit/values";
import { openSky, unstyled } from "../materials";
import { ORDER } from "../order";
import type { Finish, Surfaces } from "../surface";

/** An outline is the mesh drawn again towards each corner, which also suits boxes and sprites with holes. */
const SHIFTS = [1, -1].flatMap((x) => [1, -1].map((y) => new THREE.Vector2(x, y)));
const WHITE = new THREE.Vector3(1, 1, 1);

/** How a node looks in this frame. */
export interface Look {
  tint: Rgba | undefined;
  glow: number;
  outline: Rgba | undefined;
  opacity: number;
  /** A colour, and how far it has taken the place of the node's own. */
  flash: THREE.Vector4;
}

/** One mesh's share of a coat. */
export interface Cover {
  /** Multiplies its colours. */
  readonly paint: THREE.Vector4;
  /** The corner and the size of the part of its map that it shows, if it is framed. */
  readonly frame: THREE.Vector4;
  /** Frees its materials. */
  dispose(): void;
}

export class Coat {
  readonly light = openSky();
  readonly style = unstyled();
  /** The colour of what is plain, unless there is a tint. */
  readonly plainColor = WHITE.clone();
  private readonly plainDye = { value: WHITE.clone() };
  private readonly outline = { value: new THREE.Vector4() };
  /** Each brings a mesh's materials in line with the next two. */
  private readonly fitters = new Set<() => void>();
  private isFaded = false;
  private hasOutline = false;

  constructor(private readonly surfaces: Surfaces) {}

  show({ tint, glow, outline, opacity, flash }: Look): void {
    const { style } = this;
    if (tint) this.plainDye.value.copy(style.dye.value.fromArray(tint));
    else {
      style.dye.value.copy(WHITE);
      this.plainDye.value.copy(this.plainColor);
    }
    style.shine.value = glow;
    style.flash.value.copy(flash);
    style.opacity.value = opacity * (tint?.[3] ?? 1);
    if (outline) this.outline.value.fromArray(outline);
    const [isFaded, hasOutline] = [style.opacity.value < 1, !!outline];
    if (isFaded === this.isFaded && hasOutline === this.hasOutline) return;
    [this.isFaded, this.hasOutline] = [isFaded, hasOutline];
    for (const fit of this.fitters) fit();
  }

  /** Gives a mesh its materials. Its geometry stays the caller's to free. */
  cover(mesh: THREE.Mesh, finish: Finish): Cover {
    const { surfaces } = this;
    const [paint, frame] = [new THREE.Vector4(1, 1, 1, 1), new THREE.Vector4(0, 0, 1, 1)];
    const uniforms = {
      ...this.style,
      dye: finish.isPlain ? this.plainDye : this.style.dye,
      surroundings: this.light,
      outline: this.outline,
      paint: { value: paint },
      frame: { value: frame },
    };
    const own = surfaces.make(finish, uniforms);
    const materials = [own];
    const fit = () => {
      const isOutlined = this.hasOutline && !finish.hasNoOutline;
      if (isOutlined && materials.length === 1) {
        materials.push(...SHIFTS.map((shift) => surfaces.make(finish, uniforms, shift)));
        // Groups count only for a list of materials, so others that share the geometry are drawn as before.
        mesh.geometry.groups = materials.map((_, materialIndex) => ({
          start: 0,
          count: Infinity,
          materialIndex,
        }));
      }
      mesh.material = isOutlined ? materials : own;
      // An outline is always in the pass of what blends, so that it comes after the mesh that must hide its middle.
      for (const material of materials) blend(material, material !== own || this.isFaded || !!finish.blends);
      own.depthWrite = !finish.blends || isOutlined;
    };
    mesh.renderOrder = finish.throughWalls ? ORDER.throughWalls : ORDER.nodes;
    fit();
    this.fitters.add(fit);
    const dispose = () => {
      this.fitters.delete(fit);
      for (const material of materials) surfaces.release(material);
    };
    return { paint, frame, dispose };
  }

  /** Lets materials of another kind fade with the node, for as long as the coat lasts. */
  fade(materials: THREE.Material[]): void {
    const solid = materials.filter((material) => !material.transparent);
    const fit = () => solid.forEach((material) => blend(material, this.isFaded));
    fit();
    this.fitters.add(fit);
  }
}

function blend(material: THREE.Material, transparent: boolean): void {
  if (material.transparent !== transparent) Object.assign(material, { transparent, needsUpdate: true });
}
