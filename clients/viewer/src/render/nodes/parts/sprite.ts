// `kit:sprite`: a frame of a picture, flat or one pixel thick.

import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { traitOf } from "../../../kit/values";
import type { Lease } from "../../assets/library";
import { loadPicture, type Picture } from "../../assets/picture";
import type { Frame } from "../../frame";
import type { Cover } from "../coat";
import { Cue } from "../cue";
import { distanceToMeshes } from "../picking";
import { drawable, SPRITE } from "../traits";
import type { Host, Part } from "./part";

/** A frame with more pixels along a side stays flat. */
const MAX_EXTRUDED_PIXELS = 128;

export class SpritePart implements Part {
  readonly object = new THREE.Mesh();
  private readonly picture: Lease<Picture>;
  private readonly cue = new Cue();
  private fields = SPRITE;
  private cover?: Cover;
  /** What the geometry and the cover were made from. */
  private made: { picture?: Picture; form?: string } = {};
  private form = "";

  constructor(private readonly host: Host) {
    this.picture = host.library.lease(loadPicture);
  }

  get isPending(): boolean {
    return this.picture.isPending;
  }

  get isMissing(): boolean {
    return !this.picture.value && !this.isPending;
  }

  dress(): void {
    const fields = traitOf(this.host.node, "kit:sprite", SPRITE)!;
    const whole = (count: number) => Math.max(Math.floor(count), 1);
    this.fields = {
      ...fields,
      columns: whole(fields.columns),
      rows: whole(fields.rows),
      frames: whole(fields.frames),
    };
    this.form = [fields.mode, fields.columns, fields.rows].join();
    this.picture.hold(fields.asset);
    const [width, height] = [drawable(fields.size[0]), drawable(fields.size[1])];
    this.object.scale.set(width, height, width);
    this.object.position.fromArray(fields.offset);
  }

  update({ camera, time }: Frame): void {
    const { object, fields } = this;
    const picture = this.picture.value;
    object.visible = !!picture;
    if (!picture) return;
    if (picture !== this.made.picture || this.form !== this.made.form) this.make(picture);
    if (liesFlat(fields.mode)) object.quaternion.identity();
    else this.host.placement.faceCamera(object, camera, fields.mode === "upright");

    this.cue.set(fields.started, time);
    const { columns, rows } = fields;
    const frame = frameAt(fields, this.cue.elapsed(time));
    this.cover!.frame.set(
      (frame % columns) / columns,
      Math.floor(frame / columns) / rows,
      1 / columns,
      1 / rows,
    );
  }

  distanceOn(ray: THREE.Raycaster): number {
    return this.object.visible ? distanceToMeshes(ray, [this.object]) : Infinity;
  }

  dispose(): void {
    this.cover?.dispose();
    this.object.geometry.dispose();
    this.picture.release();
  }

  private make(picture: Picture): void {
    const { object } = this;
    const { mode, columns, rows } = this.fields;
    const [across, down] = [Math.ceil(picture.width / columns), Math.ceil(picture.height / rows)];
    const isThick = mode === "extruded" && Math.max(across, down) <= MAX_EXTRUDED_PIXELS;
    const blends = picture.isTranslucent && !isThick;
    object.geometry.dispose();
    object.geometry = isThick ? extrusion(across, down) : card();
    this.cover?.dispose();
    this.cover = this.host.coat.cover(object, {
      map: picture.texture,
      blends,
      cutoff: blends ? 0.02 : 0.5,
      lighting: liesFlat(mode) ? undefined : "even",
      isDoubleSided: !isThick,
      isFlat: !isThick,
      isFramed: true,
    });
    this.made = { picture, form: this.form };
  }
}

/** The frame of the grid that shows some seconds after the start. */
export function frameAt(
  { frame, frames, rate, loops, columns, rows }: typeof SPRITE,
  seconds: number,
): number {
  const step = Math.floor(seconds * Math.max(rate, 0));
  return (frame + (loops ? step % frames : Math.min(step, frames - 1))) % (columns * rows);
}

/** A square of side 1 that faces +Z, with a picture's first row at its top. */
export function card(): THREE.BufferGeometry {
  return mapped(new THREE.PlaneGeometry());
}

function liesFlat(mode: string): boolean {
  return mode === "flat" || mode === "extruded";
}

/** Two faces, and walls on both sides of each row and column. The picture's holes cut those, so it suits any frame. */
function extrusion(across: number, down: number): THREE.BufferGeometry {
  const depth = 1 / across;
  // Walls that reached the faces would show through them as seams.
  const wall = 0.96 * depth;
  const quads = [1, -1].flatMap((side) => {
    const quarter = (side * Math.PI) / 2;
    const strips = (count: number, make: (middle: number) => THREE.BufferGeometry) =>
      Array.from({ length: count }, (_, at) => make((at + 0.5) / count - 0.5));
    return [
      mapped(new THREE.PlaneGeometry().rotateY(Math.PI / 2 - quarter)).translate(0, 0, (side * depth) / 2),
      ...strips(across, (x) =>
        mapped(new THREE.PlaneGeometry(wall, 1).rotateY(quarter).translate(x, 0, 0)).translate(
          side / across / 2,
          0,
          0,
        ),
      ),
      ...strips(down, (y) =>
        mapped(new THREE.PlaneGeometry(1, wall).rotateX(-quarter).translate(0, y, 0)).translate(
          0,
          side / down / 2,
          0,
        ),
      ),
    ];
  });
  return mergeGeometries(quads);
}

/** Gives each vertex the point of the picture that it lies on, as seen from +Z. */
function mapped(geometry: THREE.BufferGeometry): THREE.BufferGeometry {
  const { position, uv } = geometry.attributes;
  for (let at = 0; at < uv!.count; at++) uv!.setXY(at, 0.5 + position!.getX(at), 0.5 - position!.getY(at));
  return geometry;
}
