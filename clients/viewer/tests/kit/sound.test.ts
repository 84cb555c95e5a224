import { expect, test } from "vitest";
import type { Transform, Vec3 } from "worldd-client";
import { soundOfChange } from "../../src/kit/sound/digging";
import { hear } from "../../src/kit/sound/hearing";
import { variantsOf } from "../../src/kit/sound/library";
import type { Tone, Voice } from "../../src/kit/sound/mixer";
import { Gait } from "../../src/kit/sound/steps";
import { type Cue, MAX_LOOPS, MAX_SINGLES, Voices } from "../../src/kit/sound/voices";
import { airOf, VOLUME, type Volume, weightAt } from "../../src/kit/sound/volumes";

test("a sound is on the side that the camera has it, softer behind, and gone at its range", () => {
  const facingWest = { position: [0, 0, 0], yaw: Math.PI / 2 } as const;
  expect(hear(facingWest, [0, 0, -5], 10)).toEqual({ gain: expect.closeTo(0.25), pan: expect.closeTo(0.85) });
  expect(hear(facingWest, [5, 0, 0], 10).gain).toBeLessThan(hear(facingWest, [-5, 0, 0], 10).gain);
  expect(hear(facingWest, [0, 0, 0], 10)).toEqual({ gain: 1, pan: expect.closeTo(0) });
  expect(hear(facingWest, [0, 30, 0], 10).gain).toBe(0);
});

test.each([
  ["box", [10, 0, 7.9], 1],
  ["box", [10, 0, 9], 0.5],
  ["box", [14.1, 0, 0], 0],
  ["box", [11.9, 1.9, 7.9], 1],
  ["sphere", [10, 0, 0], 1],
  ["sphere", [10, 0, 9], 0.5],
  ["sphere", [10, 3, 0], 0.5],
] as const)("a long %s that is turned counts at %j for %d", (shape, point, weight) => {
  const frame: Transform = { position: [10, 0, 0], rotation: [0, Math.SQRT1_2, 0, Math.SQRT1_2], pitch: 0 };
  expect(weightAt(point, { ...VOLUME, shape, size: [16, 4, 4] }, frame)).toBeCloseTo(weight);
});

test("volumes are laid over the room and over each other", () => {
  const at = (weight: number, fields: Partial<Volume>) => ({ weight, volume: { ...VOLUME, ...fields } });
  const room = { fog: [0, 0, 255], fogDistance: 0 } as const;
  const swamp = at(1, { fog: "#00ff00", fog_distance: 10, ambience: "frogs", echo: 1 });
  expect(airOf([{ ...swamp, weight: 0 }], room)).toEqual({
    gain: 1,
    muffle: 0,
    echo: 0,
    fog: {},
    ambiences: new Map(),
  });
  expect(airOf([{ ...swamp, weight: 0.5 }], room).fog).toEqual({ fog: [0, 127.5, 127.5], fogDistance: 20 });
  expect(airOf([at(0.75, { priority: 1, ambience: "fire", muffle: 1 }), swamp], room)).toEqual({
    gain: 1,
    muffle: 0.75,
    echo: 0.25,
    fog: { fog: [0, 255, 0], fogDistance: 10 },
    ambiences: new Map([
      ["frogs", 0.25],
      ["fire", 0.75],
    ]),
  });
});

test("a block's sound is found with any ending, and with its variants", () => {
  const paths = ["wood.step.1.wav", "wood.step.2.ogg", "wood.dig.mp3"].map((name) => `assets/sounds/${name}`);
  expect(Object.fromEntries(variantsOf([...paths, "assets/wood.place.wav"]))).toEqual({
    "wood.step": paths.slice(0, 2),
    "wood.dig": paths.slice(2),
  });
});

test.each([
  ["air", "stone", "stone.place"],
  ["stone", "air", "stone.dig"],
  ["stone", "water", "stone.dig"],
  ["water", "air", ""],
  ["door[open=true]", "door[open=false]", ""],
])("%s that becomes %s sounds as %j", (before, after, sound) => {
  const block = (key: string) => ({
    key,
    liquid: key === "water",
    sounds: { step: "", place: `${key}.place`, dig: `${key}.dig` },
  });
  expect(soundOfChange(block(before), block(after))).toBe(sound);
});

test.each([
  ["walks", 5, true, 10],
  ["creeps", 1.3, true, 0],
  ["flies", 10, false, 0],
  ["is teleported", 500, true, 0],
])("one who %s for four seconds makes the steps for that", (_, speed, isOnGround, count) => {
  const gait = new Gait();
  const frames = Array.from({ length: 240 }, (_, at) =>
    gait.advance([(speed * at) / 60, 0, 0], 0, isOnGround, 1 / 60),
  );
  expect(frames.filter(Boolean)).toHaveLength(count);
});

test("a landing sounds, but not a stair", () => {
  const lands = (seconds: number) => {
    const gait = new Gait();
    gait.advance([0, 1, 0], 0, false, seconds);
    return gait.advance([0, 0, 0], 0, true, 0.01);
  };
  expect([lands(0.5), lands(0.1)]).toEqual([true, false]);
});

/** Voices on a mixer that makes no sound, and all that were started on it. */
function silent(): [Voices, Voice[]] {
  const [started, buffer] = [[] as Voice[], {} as AudioBuffer];
  const start = (_: AudioBuffer, tone: Tone) => {
    const voice = { buffer, tone, hasEnded: false } as Voice;
    voice.adjust = (tone) => void (voice.tone = tone);
    voice.stop = () => void (voice.hasEnded = true);
    started.push(voice);
    return voice;
  };
  return [new Voices({ start }, { peek: () => buffer, load: async () => buffer }), started];
}

const cueAt = (x: number): Cue => ({
  asset: `at ${x}`,
  volume: 1,
  pitch: 1,
  range: 100,
  place: (): Vec3 => [x, 0, 0],
});

test("with no voice free, a loud sound takes the softest one's, and a softer one is left out", async () => {
  const [voices, started] = silent();
  for (let x = 1; x <= MAX_SINGLES; x++) await voices.play(cueAt(x));
  for (const x of [90, 0]) await voices.play(cueAt(x));
  expect(voices.playing.map(({ asset }) => asset).slice(-2)).toEqual([`at ${MAX_SINGLES - 1}`, "at 0"]);
  expect(started.filter(({ hasEnded }) => !hasEnded)).toHaveLength(MAX_SINGLES);
});

test("only the loudest sounds repeat, and one that stays among them does not start again", () => {
  const [voices, started] = silent();
  const all = new Map(Array.from({ length: 40 }, (_, x) => [`node ${x}`, cueAt(x)]));
  voices.update(all);
  all.delete("node 0");
  voices.update(all);
  expect(voices.playing.map(({ asset }) => asset)).toEqual(
    Array.from({ length: MAX_LOOPS }, (_, x) => `at ${x + 1}`),
  );
  expect(started.map(({ hasEnded }) => hasEnded)).toEqual([true, ...Array(MAX_LOOPS).fill(false)]);
});
