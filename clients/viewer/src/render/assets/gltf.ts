// Reads glTF. The loader fetches nothing itself: a model's other files are assets beside it, or are not there.

import * as THREE from "three";
import { GLTFLoader, type GLTFParser } from "three/addons/loaders/GLTFLoader.js";
import { bake } from "./bake";
import type { Files } from "./library";
import type { Model } from "./model";

export async function parse(
  bytes: Uint8Array<ArrayBuffer>,
  path: string,
  files: Files,
): Promise<Model | undefined> {
  let lacksBuffer = false;
  const read = (uri: string) => (uri.startsWith("data:") ? decodeData(uri) : files.bytes(beside(path, uri)));

  // The page's policy lets nothing be fetched from a `blob:` or `data:` address, as the loader's own ways would.
  const loader = new GLTFLoader().register((parser) => {
    const loadOwnBuffer = parser.loadBuffer.bind(parser);
    parser.loadBuffer = async (index) => {
      const { uri } = parser.json.buffers[index];
      if (uri === undefined && index === 0) return loadOwnBuffer(index);
      const buffer = (await read(uri))?.buffer;
      lacksBuffer ||= !buffer;
      return buffer ?? Promise.reject(new Error(`${uri} is missing`));
    };
    // The loader goes on without a picture that fails.
    parser.loadImageSource = async (index) => {
      try {
        const texture = await textureOf(parser, index, read);
        if (texture) return texture;
      } catch (error) {
        files.warn(`${path} (its picture ${index})`, error);
      }
      throw new Error("a picture is left out");
    };
    return { name: "worldd_assets" };
  });

  try {
    const { scene, animations } = await loader.parseAsync(bytes.buffer, "");
    if (!scene) throw new Error("it has no scene");
    return bake(new THREE.Group().add(scene).rotateY(Math.PI), animations);
  } catch (error) {
    // The missing file has had its warning.
    if (lacksBuffer) return undefined;
    throw error;
  }
}

/** The path of the asset that an address in a model stands for. It throws for one that leads out of the game. */
export function beside(path: string, uri: string): string {
  const outside = new Error(`it names ${uri}, which is not a file of the game`);
  if (/^([a-z][a-z0-9+.-]*:|[/\\])/i.test(uri)) throw outside;
  const names = path.split("/").slice(0, -1);
  for (const name of decodeURIComponent(uri).split("/")) {
    if (name === ".." && names.pop() === undefined) throw outside;
    if (!["", ".", ".."].includes(name)) names.push(name);
  }
  return names.join("/");
}

async function textureOf(
  parser: GLTFParser,
  index: number,
  read: (uri: string) => Promise<Uint8Array<ArrayBuffer> | undefined>,
): Promise<THREE.Texture | undefined> {
  const { uri, bufferView } = parser.json.images[index];
  const bytes = await (uri === undefined ? parser.getDependency("bufferView", bufferView) : read(uri));
  if (!bytes) return undefined;
  const options = { premultiplyAlpha: "none", colorSpaceConversion: "none" } as const;
  const texture = new THREE.Texture(await createImageBitmap(new Blob([bytes]), options));
  texture.needsUpdate = true;
  return texture;
}

async function decodeData(uri: string): Promise<Uint8Array<ArrayBuffer>> {
  const text = atob(uri.slice(uri.indexOf(",") + 1));
  return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
}
