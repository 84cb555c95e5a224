// A picture among a game's assets, as a texture with sharp pixels.

import * as THREE from "three";
import { colorHoles } from "../tiles";
import type { Loader } from "./library";

/** A larger one is scaled down. Every card takes this size. */
export const MAX_PICTURE_SIDE = 2048;

export interface Picture {
  /** Its first row is the top one, as in glTF. */
  readonly texture: THREE.Texture;
  readonly width: number;
  readonly height: number;
  /** Whether any pixel is neither clear nor solid. */
  readonly isTranslucent: boolean;
  dispose(): void;
}

export const loadPicture: Loader<Picture> = async (path, files) => {
  const url = await files.picture(path);
  if (!url) return undefined;
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const scale = Math.min(MAX_PICTURE_SIDE / Math.max(image.width, image.height), 1);
  const [width, height] = [Math.ceil(image.width * scale), Math.ceil(image.height * scale)];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true })!;
  context.drawImage(image, 0, 0, width, height);
  const pixels = new Uint8Array(context.getImageData(0, 0, width, height).data.buffer);
  colorHoles(pixels);

  const texture = new THREE.DataTexture(pixels, width, height);
  texture.minFilter = THREE.NearestMipmapLinearFilter;
  texture.generateMipmaps = texture.needsUpdate = true;
  let isTranslucent = false;
  for (let at = 3; at < pixels.length && !isTranslucent; at += 4) isTranslucent = pixels[at]! % 255 !== 0;
  return { texture, width, height, isTranslucent, dispose: () => texture.dispose() };
};
