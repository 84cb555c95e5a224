// Small pictures of blocks. They are painted on a 2D canvas, since reading pixels back from WebGL stalls it.

import type { BlockDefinition, Quad, Vec3 } from "worldd-client";
import { TILE_SIDE } from "./tiles";

const ICON_PIXELS = 64;
/** The block is seen from above its north-east corner, so that a door or an oven shows its front. */
const RIGHT: Vec3 = [-Math.SQRT1_2, 0, -Math.SQRT1_2];
const DOWN: Vec3 = [Math.SQRT1_2 / 2, -Math.sqrt(0.75), -Math.SQRT1_2 / 2];
const NEAR: Vec3 = [Math.sqrt(0.375), 0.5, -Math.sqrt(0.375)];
const SCALE = 0.61 * ICON_PIXELS;

/** `tiles` are pixels by their hash. */
export function paintIcon(
  block: BlockDefinition | undefined,
  tiles: Map<string, Uint8Array>,
): HTMLCanvasElement {
  const context = canvasOf(ICON_PIXELS);
  context.imageSmoothingEnabled = false;
  const quads = block?.quads ?? [];
  if (!block || !quads[0]) return context.canvas;
  const picture = (quad: Quad, light: number) => pictureOf(block, quad, tiles.get(quad.tile), light);

  // A plant's crossed sheets would be seen edge on, and its tile alone is the better picture.
  if (quads.every((quad) => normalOf(quad).filter((part) => Math.abs(part) > 1e-6).length > 1)) {
    context.drawImage(picture(quads[0], 1), 0, 0, ICON_PIXELS, ICON_PIXELS);
    return context.canvas;
  }
  const depth = (quad: Quad) => quad.corners.reduce((sum, corner) => sum + dot(corner, NEAR), 0);
  for (const quad of quads
    .filter((quad) => dot(normalOf(quad), NEAR) > 0)
    .sort((a, b) => depth(a) - depth(b))) {
    const [x, y, z] = normalOf(quad);
    paintQuad(context, quad, picture(quad, (0.64 * x * x + y * y + 0.82 * z * z) / (x * x + y * y + z * z)));
  }
  return context.canvas;
}

function paintQuad(context: CanvasRenderingContext2D, quad: Quad, picture: HTMLCanvasElement): void {
  const points = quad.corners.map(([x, y, z]) => {
    const centered: Vec3 = [x - 0.5, y - 0.5, z - 0.5];
    return [RIGHT, DOWN].map((axis) => ICON_PIXELS / 2 + SCALE * dot(centered, axis));
  });
  const frame = ([a, b, , d]: readonly (readonly number[])[]) =>
    new DOMMatrix([b![0]! - a![0]!, b![1]! - a![1]!, d![0]! - a![0]!, d![1]! - a![1]!, a![0]!, a![1]!]);
  const pattern = context.createPattern(picture, "repeat")!;
  const placing = frame(points)
    .multiply(frame(quad.uv).inverse())
    .scale(1 / TILE_SIDE);
  if (placing.is2D) pattern.setTransform(placing);
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x!, y!);
  context.fillStyle = pattern;
  context.fill();
}

/** The first frame of a quad's tile, tinted and dimmed. */
function pictureOf(block: BlockDefinition, quad: Quad, tile: Uint8Array | undefined, light: number) {
  const image = new ImageData(TILE_SIDE, TILE_SIDE);
  const { data } = image;
  for (let at = 0; at < data.length; at++) {
    const channel = at % 4;
    if (channel === 3) data[at] = tile && block.mode !== "opaque" ? tile[at]! : 255;
    else data[at] = light * (tile ? (tile[at]! * quad.tint[channel]!) / 255 : block.color[channel]!);
  }
  const context = canvasOf(TILE_SIDE);
  context.putImageData(image, 0, 0);
  return context.canvas;
}

function canvasOf(side: number): CanvasRenderingContext2D {
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  // The hint keeps hundreds of tiny canvases off the graphics card.
  return canvas.getContext("2d", { willReadFrequently: true })!;
}

function normalOf({ corners: [a, b, c, d] }: Quad): Vec3 {
  const part = (i: number, j: number) =>
    (c![i]! - a![i]!) * (d![j]! - b![j]!) - (c![j]! - a![j]!) * (d![i]! - b![i]!);
  return [part(1, 2), part(2, 0), part(0, 1)];
}

function dot(a: Vec3, b: Vec3): number {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
