// `kit:text`: words in the world. They are painted on a canvas, so nothing in them can be markup.

import * as THREE from "three";
import { parseColor, traitOf } from "../../../kit/values";
import { MAX_PICTURE_SIDE } from "../../assets/picture";
import type { Frame } from "../../frame";
import type { Cover } from "../coat";
import { drawable, TEXT } from "../traits";
import type { Host, Part } from "./part";
import { card } from "./sprite";

const LINE_PIXELS = 64;
const FONT = "700 50px system-ui, sans-serif";
/** A dark edge keeps it legible against anything. */
const EDGE_PIXELS = 4;
const MAX_LINES = 32;
/** A larger text is painted more coarsely. */
const MAX_PIXELS = 1 << 19;

export class TextPart implements Part {
  readonly object = new THREE.Mesh(card());
  private fields = TEXT;
  private cover?: Cover;
  private painted?: Painted;

  constructor(private readonly host: Host) {}

  dress(): void {
    const last = this.fields;
    const fields = (this.fields = traitOf(this.host.node, "kit:text", TEXT)!);
    if (fields.text !== last.text || fields.through_walls !== last.through_walls) this.clear();
    this.object.position.fromArray(fields.offset);
  }

  update({ camera }: Frame): void {
    const { object, fields } = this;
    const { placement, coat } = this.host;
    object.visible = fields.text !== "" && placement.position.distanceTo(camera.position) <= fields.range;
    if (!object.visible) return;
    // It is painted only once it is in range.
    const { texture, width, height } = (this.painted ??= paint(fields.text));
    this.cover ??= coat.cover(object, {
      map: texture,
      blends: true,
      cutoff: 0.02,
      lighting: "none",
      isFlat: true,
      hasNoOutline: true,
      throughWalls: fields.through_walls,
    });
    this.cover.paint.fromArray(parseColor(fields.color) ?? [1, 1, 1, 1]);
    const size = drawable(fields.size);
    object.scale.set(size * width, size * height, 1);
    if (fields.faces_camera) placement.faceCamera(object, camera);
    else object.rotation.set(0, Math.PI, 0);
  }

  dispose(): void {
    this.clear();
    this.object.geometry.dispose();
  }

  private clear(): void {
    this.cover?.dispose();
    this.painted?.texture.dispose();
    this.cover = this.painted = undefined;
  }
}

/** Its sizes are in lines. */
interface Painted {
  texture: THREE.Texture;
  width: number;
  height: number;
}

function paint(text: string): Painted {
  const lines = text.split("\n", MAX_LINES);
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d", { willReadFrequently: true })!;
  context.font = FONT;
  const width = Math.max(...lines.map((line) => context.measureText(line).width)) + 4 * EDGE_PIXELS;
  const height = lines.length * LINE_PIXELS + 2 * EDGE_PIXELS;
  const scale = Math.min(
    MAX_PICTURE_SIDE / Math.max(width, height),
    Math.sqrt(MAX_PIXELS / (width * height)),
    1,
  );
  [canvas.width, canvas.height] = [Math.ceil(width * scale), Math.ceil(height * scale)];
  context.scale(scale, scale);
  Object.assign(context, { font: FONT, textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(context, { fillStyle: "#fff", strokeStyle: "#11151c", lineWidth: 2 * EDGE_PIXELS });
  lines.forEach((line, at) => {
    const middle = EDGE_PIXELS + (at + 0.53) * LINE_PIXELS;
    context.strokeText(line, width / 2, middle);
    context.fillText(line, width / 2, middle);
  });
  const texture = Object.assign(new THREE.CanvasTexture(canvas), { flipY: false, anisotropy: 4 });
  return { texture, width: width / LINE_PIXELS, height: height / LINE_PIXELS };
}
