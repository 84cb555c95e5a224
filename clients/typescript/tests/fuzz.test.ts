import { expect, test } from "vitest";
import { WorlddError } from "../src/index.js";
import { decodeFrame, FrameReader } from "../src/wire/frames.js";
import { dice, ROUNDS, SEED, type Roll } from "./support/dice.js";
import { MemoryCache } from "./support/memory.js";
import { Stage } from "./support/stage.js";
import { CHANNELS, hex, sessions, unhex, vectors, type Json } from "./support/vectors.js";

/** Damages a frame, and keeps its length true so that the damage gets past the first check. */
function damaged(frame: Uint8Array, roll: Roll): Uint8Array {
  const bytes = frame.slice(0, roll(10) ? undefined : 4 + roll(frame.length));
  // Packed data lies towards the end.
  const place = () => bytes.length - 1 - roll(roll(2) ? bytes.length : Math.min(bytes.length, 64));
  for (let left = 1 + roll(3); left > 0; left--) {
    const [at, byte] = [place(), [0, 1, 127, 128, 255, roll(256)][roll(6)]!];
    if (roll(2)) bytes[at]! ^= 1 << roll(8);
    else bytes.fill(byte, at, at + (roll(4) ? 1 : roll(10)));
  }
  new DataView(bytes.buffer).setUint32(0, bytes.length - 4, true);
  return bytes;
}

/** Does what a game would with whatever the server has said. */
function play(stage: Stage): void {
  const { session, world } = stage;
  if (!session.isPlaying) return;
  session.pilot.hold({ forward: 1 });
  stage.advance(stage.now + 0.05);
  world.castRay(session.mirror.ownTransform.position, [1, -1, 0.5], 30);
  for (const node of world.nodes.values()) {
    expect([node.traits, node.children]).not.toContain(undefined);
    expect(session.mirror.shown(node.id)!.position.every(Number.isFinite)).toBe(true);
  }
}

test(`damaged sessions end in nothing worse than a protocol error (seed ${SEED})`, () => {
  const roll = dice(SEED);
  const scripts = sessions().map(({ steps }) =>
    steps
      .filter(({ frame }) => frame)
      .map(({ channel, frame }) => [CHANNELS.indexOf(channel), unhex(frame)] as const),
  );
  const reasons = new Set<string>();
  let survivors = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const script = [...scripts[roll(scripts.length)]!];
    const victim = script.length - 1 - roll(roll(2) ? script.length : Math.min(script.length, 3));
    script[victim] = [script[victim]![0], damaged(script[victim]![1], roll)];
    const stage = new Stage({ cache: new MemoryCache() });
    try {
      for (const [channel, frame] of script) {
        stage.give(channel, frame);
        play(stage);
      }
      survivors++;
    } catch (error) {
      if (!(error instanceof WorlddError))
        throw new Error(`round ${round}: ${hex(script[victim]![1])}`, { cause: error });
      expect(["protocol", "version"]).toContain(error.code);
      reasons.add(error.reason.replace(/\d+|".*"/g, ""));
    }
  }
  // The damage reaches many checks, and much of it none.
  expect(reasons.size).toBeGreaterThan(30);
  expect(survivors).toBeGreaterThan(ROUNDS / 20);
});

const frames: Uint8Array[] = vectors("messages").server.map(({ frame }: Json) => unhex(frame));

test("every frame that is cut short is an error", () => {
  for (const frame of frames) {
    for (let length = 0; length < frame.length; length += 1 + (length >> 5)) {
      expect(() => decodeFrame(frame.subarray(0, length))).toThrow(WorlddError);
    }
  }
});

test("a stream gives the same frames however it is cut, and a huge one fails at its length", () => {
  const [roll, stream] = [dice(SEED), Buffer.concat(frames)];
  for (const longest of [1, 7, 300, 100_000]) {
    const [reader, read] = [new FrameReader(), [] as string[]];
    for (let at = 0; at < stream.length;) {
      reader.push(stream.subarray(at, (at += roll(longest + 1))));
      for (let frame; (frame = reader.next());) read.push(hex(frame));
    }
    expect(read).toEqual(frames.map(hex));
    reader.push(Uint8Array.of(0, 0, 64, 0));
    expect(() => reader.next()).toThrow(/over the limit/);
  }
});
