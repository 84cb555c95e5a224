// Tiny assets, made in code.

import { PNG } from "pngjs";
import * as THREE from "three";
import type { Vec3 } from "worldd-client";

export interface SampleNode {
  name?: string;
  at?: Vec3;
  rotation?: number[];
  /** A box of its own. A `color` is linear, as in glTF. */
  box?: { size: Vec3; middle?: Vec3; color?: Vec3; material?: string; picture?: string };
  /** Makes its box a skin that follows the node of this name, whose rest is taken to be the origin. */
  follows?: string;
  children?: SampleNode[];
}

/** It moves one node from the first value to the second in a second. */
export interface SampleClip {
  name: string;
  node: string;
  path: "translation" | "rotation";
  values: [number[], number[]];
}

/** A glTF document and its buffer. */
export function gltf(top: SampleNode, clips: SampleClip[] = []) {
  const lists = [
    "nodes",
    "meshes",
    "materials",
    "images",
    "textures",
    "skins",
    "accessors",
    "bufferViews",
  ] as const;
  const json = Object.fromEntries(lists.map((name) => [name, [] as Record<string, unknown>[]]));
  const add = (list: (typeof lists)[number], entry: Record<string, unknown>) => json[list]!.push(entry) - 1;
  const indexOf = (name: string) => json.nodes!.findIndex((node) => node.name === name);
  let buffer = Buffer.alloc(0);
  const accessor = (values: ArrayLike<number>, size: number, isWhole = false) => {
    const bytes = Buffer.from((isWhole ? Uint16Array : Float32Array).from(values).buffer);
    const bufferView = add("bufferViews", { buffer: 0, byteOffset: buffer.length, byteLength: bytes.length });
    buffer = Buffer.concat([buffer, bytes]);
    const columns = Array.from({ length: size }, (_, axis) =>
      Array.from(values).filter((_, at) => at % size === axis),
    );
    const [min, max] = [Math.min, Math.max].map((pick) => columns.map((column) => pick(...column)));
    const [type, componentType] = [size === 1 ? "SCALAR" : `VEC${size}`, isWhole ? 5123 : 5126];
    return add("accessors", { bufferView, componentType, type, count: values.length / size, min, max });
  };
  const mesh = (
    { size, middle = [0, 0, 0], color = [1, 1, 1], material: name, picture }: SampleNode["box"] & {},
    isSkin: boolean,
  ) => {
    const { attributes: box, index } = new THREE.BoxGeometry(...size).translate(...middle);
    const fours = (...values: number[]) => Array.from({ length: box.position!.count }, () => values).flat();
    const attributes = {
      POSITION: accessor(box.position!.array, 3),
      NORMAL: accessor(box.normal!.array, 3),
      TEXCOORD_0: accessor(box.uv!.array, 2),
      ...(isSkin && {
        JOINTS_0: accessor(fours(0, 0, 0, 0), 4, true),
        WEIGHTS_0: accessor(fours(1, 0, 0, 0), 4),
      }),
    };
    const baseColorTexture = picture && {
      index: add("textures", { source: add("images", { uri: picture }) }),
    };
    const material = add("materials", {
      name,
      pbrMetallicRoughness: { baseColorFactor: [...color, 1], baseColorTexture },
    });
    return add("meshes", {
      primitives: [{ attributes, material, indices: accessor(index!.array, 1, true) }],
    });
  };
  const node = ({ name, at, rotation, box, follows, children }: SampleNode): number =>
    add("nodes", {
      name,
      translation: at,
      rotation,
      children: children?.map(node),
      mesh: box && mesh(box, !!follows),
      skin: follows && add("skins", { joints: [indexOf(follows)] }),
    });
  const scenes = [{ nodes: [node(top)] }];
  const animations = clips.map(({ name, node, path, values }) => ({
    name,
    samplers: [{ input: accessor([0, 1], 1), output: accessor(values.flat(), values[0].length) }],
    channels: [{ sampler: 0, target: { node: indexOf(node), path } }],
  }));
  /** With no `uri`, the buffer is a .glb's own. */
  const text = (uri?: string) =>
    JSON.stringify({
      asset: { version: "2.0" },
      ...json,
      scenes,
      animations,
      buffers: [{ uri, byteLength: buffer.length }],
    });
  return { text, buffer };
}

export function glb(top: SampleNode, clips: SampleClip[] = []): Uint8Array<ArrayBuffer> {
  const { text, buffer } = gltf(top, clips);
  const json = Buffer.from(text().padEnd(4 * Math.ceil(text().length / 4)));
  const body = [words(json.length), "JSON", json, words(buffer.length), "BIN\0", buffer];
  return joined("glTF", words(2, 12 + joined(...body).length), ...body);
}

/** A person 2 high who faces +Z, with a shirt that takes a tint. The right arm's bone has axes of its own. */
export function person(): SampleNode {
  const limb = (name: string, at: Vec3, color: Vec3, ...children: SampleNode[]): SampleNode => ({
    name,
    at,
    box: { size: [0.2, 0.8, 0.2], middle: [0, -0.4, 0], color },
    children,
  });
  const [skin, legs]: [Vec3, Vec3] = [
    [0.7, 0.45, 0.3],
    [0.05, 0.05, 0.05],
  ];
  const rightArm: SampleNode = {
    name: "arm_right",
    at: [-0.4, 0.7, 0],
    rotation: [1, 0, 0, 0],
    box: { size: [0.2, 0.8, 0.2], middle: [0, 0.4, 0], color: skin },
    children: [{ name: "hand_right", at: [0, 0.8, 0] }],
  };
  const spine: SampleNode = {
    name: "spine",
    box: { size: [0.6, 0.8, 0.3], middle: [0, 0.4, 0], material: "tint_shirt" },
    children: [
      { name: "head", at: [0, 0.8, 0], box: { size: [0.4, 0.4, 0.4], middle: [0, 0.2, 0], color: skin } },
      rightArm,
      limb("arm_left", [0.4, 0.7, 0], skin, { name: "hand_left", at: [0, -0.8, 0] }),
      { name: "back", at: [0, 0.4, -0.15] },
    ],
  };
  const children = [spine, limb("leg_right", [-0.15, 0, 0], legs), limb("leg_left", [0.15, 0, 0], legs)];
  return { name: "hips", at: [0, 0.8, 0], children };
}

/** A solid box of voxels in one colour. `size` is in the file's axes, in which Z is up. */
export function vox(size: Vec3, [red, green, blue]: Vec3, declared = size): Uint8Array<ArrayBuffer> {
  const [across, deep, high] = size;
  const cells = Array.from({ length: across * deep * high }, (_, at) => [
    at % across,
    Math.floor(at / across) % deep,
    Math.floor(at / across / deep),
    1,
  ]);
  const chunk = (name: string, content: Uint8Array) => joined(name, words(content.length, 0), content);
  const chunks = joined(
    chunk("SIZE", words(...declared)),
    chunk("XYZI", joined(words(cells.length), Uint8Array.from(cells.flat()))),
    chunk("RGBA", Buffer.alloc(1024, Buffer.from([red, green, blue, 255]))),
  );
  return joined("VOX ", words(150), "MAIN", words(0, chunks.length), chunks);
}

/** A picture with a pixel for each letter: red, green, blue, magenta, white, or else clear. */
export function png(...rows: string[]): Buffer {
  const colors: Record<string, string> = {
    r: "ff0000ff",
    g: "00ff00ff",
    b: "0000ffff",
    m: "ff00ffff",
    w: "ffffffff",
  };
  const picture = new PNG({ width: rows[0]!.length, height: rows.length });
  picture.data = Buffer.from(
    [...rows.join("")].map((letter) => colors[letter] ?? "00000000").join(""),
    "hex",
  );
  return PNG.sync.write(picture);
}

function words(...values: number[]): Uint8Array {
  return new Uint8Array(Uint32Array.from(values).buffer);
}

function joined(...parts: (string | Uint8Array)[]): Uint8Array<ArrayBuffer> {
  return new Uint8Array(Buffer.concat(parts.map((part) => Buffer.from(part))));
}
