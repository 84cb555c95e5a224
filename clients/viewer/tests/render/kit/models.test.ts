import { expect, test } from "vitest";
import { beside } from "../../../src/render/assets/gltf";
import { parse as parseVox } from "../../../src/render/assets/vox";
import { Clips } from "../../../src/render/nodes/rig/clips";
import { glb, gltf, person, type SampleClip, type SampleNode, vox } from "./files";
import { extentOf, puppetOf, read } from "./puppets";

const CUBE: SampleNode = { name: "cube", box: { size: [1, 1, 1] } };
const slide = (name: string, to: number[], node = "cube"): SampleClip => ({
  name,
  node,
  path: "translation",
  values: [[0, 0, 0], to],
});

test("a glTF model is turned to face north, and its parts are merged", async () => {
  const nose: SampleNode = { at: [0, 0, 1], box: { size: [1, 1, 1], color: [0.214, 0, 1] } };
  const model = await read(glb({ ...CUBE, children: [nose] }));
  expect(extentOf(puppetOf(model))).toEqual([-0.5, -0.5, -1.5, 0.5, 0.5, 0.5]);
  expect([model.pieces.length, model.bones.length]).toEqual([1, 0]);
  expect([...model.pieces[0]!.geometry.getAttribute("color").array.slice(-4)]).toEqual([127, 0, 255, 255]);
});

test("a rig is one piece, of which only the materials named for it take a tint", async () => {
  const shareTinted = async (top: SampleNode) => {
    const { pieces } = await read(glb(top));
    const tinted = [...pieces[0]!.geometry.getAttribute("trim").array].filter((_, at) => at % 4 === 3);
    return [pieces.length, tinted.filter(Boolean).length / tinted.length];
  };
  expect(await shareTinted(person())).toEqual([1, 1 / 6]);
  expect(await shareTinted(CUBE)).toEqual([1, 1]);
});

test("a skin follows its bone beside a rigid part, and each puppet moves alone", async () => {
  const top = { children: [CUBE, { name: "bone" }, { box: { size: [1, 1, 1] as const }, follows: "bone" }] };
  const model = await read(glb(top, [slide("rise", [0, 8, 0], "bone")]));
  const [moved, still] = [puppetOf(model), puppetOf(model)];
  const clips = new Clips(moved.object, model.clips);
  clips.play(clips.find("rise"), { speed: 1, loops: false, fade: 0 }, 5);
  clips.update(0.1);
  expect(extentOf(moved)).toEqual([-0.5, -0.5, -0.5, 0.5, 8.5, 0.5]);
  expect(extentOf(still)[4]).toBe(0.5);
  expect(model.reach).toBeGreaterThan(8.5);
});

test("clips loop, hold, run backwards, fade into each other and give way to the rest pose", async () => {
  const model = await read(glb(CUBE, [slide("up", [0, 4, 0]), slide("down", [0, -4, 0])]));
  const puppet = puppetOf(model);
  const clips = new Clips(puppet.object, model.clips);
  const after = (seconds: number) => {
    clips.update(seconds);
    return extentOf(puppet)[1]! + 0.5;
  };
  clips.play(clips.find("up"), { speed: 1, loops: true, fade: 0 }, 7.25);
  expect([after(0.1), after(0.5), after(0.5)]).toEqual([1, 3, 1]);
  clips.play(clips.find("up"), { speed: -1, loops: false, fade: 0 }, 0);
  expect([after(0.1), after(0.25), after(9)]).toEqual([4, 3, 0]);
  clips.play(clips.find("up"), { speed: 1, loops: false, fade: 0 });
  expect(after(9)).toBe(4);
  clips.play(clips.find("down"), { speed: 1, loops: false, fade: 1 }, 9);
  expect([after(0.25), after(0.25), after(0.5)]).toEqual([2, 0, -4]);
  clips.play(undefined, { speed: 1, loops: true, fade: 1 });
  expect([after(0.5), after(0.5)]).toEqual([-2, 0]);
});

test("a .gltf takes its buffer from beside it or from within, and is left out without it", async () => {
  const { text, buffer } = gltf(CUBE);
  const naming = (uri: string) => read(Buffer.from(text(uri)), { "assets/my cube.bin": buffer });
  expect((await naming("../my%20cube.bin")).bounds.max.y).toBe(0.5);
  expect((await naming(`data:;base64,${buffer.toString("base64")}`)).bounds.max.y).toBe(0.5);
  expect(await naming("other.bin")).toBeUndefined();
});

test("no address in a model leads out of the game", () => {
  expect(beside("assets/a/m.gltf", "./b/../c.png")).toBe("assets/a/c.png");
  for (const uri of ["https://example.invalid/a", "//example.invalid/a", "/a", "blob:a", "../../../a"])
    expect(() => beside("assets/a/m.gltf", uri)).toThrow("not a file of the game");
});

test("a .vox stands on the middle of its base, at 16 voxels to a block", () => {
  const model = parseVox(vox([8, 16, 32], [10, 128, 250], [40, 40, 40]));
  expect(extentOf(puppetOf(model))).toEqual([-0.25, 0, -0.5, 0.25, 2, 0.5]);
  expect([...model.pieces[0]!.geometry.getAttribute("color").array.slice(0, 3)]).toEqual([10, 128, 250]);
});

test("files that are broken, empty or too large are refused", async () => {
  expect(() => parseVox(new Uint8Array(3))).toThrow("not a .vox");
  expect(() => parseVox(vox([1, 1, 1], [0, 0, 0], [4000, 4000, 4000]))).toThrow("cells");
  expect(() => parseVox(vox([2, 2, 2], [0, 0, 0]).slice(0, 60))).toThrow(RangeError);
  await expect(read(glb({ name: "empty" }))).rejects.toThrow("no triangles");
  await expect(read(glb(CUBE).slice(0, 100))).rejects.toThrow();
});
