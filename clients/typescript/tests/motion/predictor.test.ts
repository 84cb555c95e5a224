// The server's words here are the states that the Rust controller put into the vectors.
import { expect, test } from "vitest";
import type { Scene, WalkSettings } from "../../src/motion/index.js";
import { Clock, Predictor, settingsFrom, unpackCommand } from "../../src/motion/index.js";
import { add, length, sub } from "../../src/motion/vector.js";
import { COMMITTED, type Walk, bytesOf, readVectors, solidsOf, stateOf, terrainOf } from "./vectors.js";

const { walks } = readVectors(COMMITTED);
const PLAIN = "walking, sprinting and stopping";

/** A player at the start of a walk, in a copy of its world that the test may spoil. */
class Player {
  readonly walk: Walk;
  readonly clock = new Clock(60, 20, 100);
  readonly solids;
  readonly predictor: Predictor;
  settings: WalkSettings | undefined;
  hasBodies = true;
  private readonly start: number;
  private tick = 0;

  constructor(name: string, isTrusted = false) {
    this.walk = structuredClone(walks.find((walk) => walk.name === name)!);
    this.solids = solidsOf(this.walk);
    this.settings = settingsFrom(this.walk.settings);
    const scene: Scene = {
      terrain: () => terrainOf(this.walk),
      settings: () => this.settings,
      solids: () => this.solids,
      hasBody: () => this.hasBodies,
      shown: (id) => this.solids.get(id),
      confirm: () => {},
    };
    this.predictor = new Predictor(this.clock, scene, isTrusted);
    this.start = this.walk.runs.findIndex(([steps]) => steps) - 1;
    this.hear(0);
  }

  /** Run 0 is the start. */
  run(index: number) {
    return this.walk.runs[this.start + index]!;
  }

  /** Makes the commands of some runs. */
  play(...indices: number[]): void {
    for (const [steps, command] of indices.map((index) => this.run(index))) {
      for (let count = 0; count < steps; count++) {
        this.clock.advance(this.clock.now + 1 / 60);
        this.solids.move();
        expect(this.predictor.walk(unpackCommand(command))).toBe(true);
      }
    }
  }

  /** Hears the state after a run. */
  hear(index: number, { teleports = 0, tick = (this.tick += 15) } = {}): boolean {
    const executed = this.walk.runs.slice(0, this.start + index + 1).reduce((sum, [steps]) => sum + steps, 0);
    const own = [...(executed < 128 ? [executed] : [128 | (executed % 128), executed >> 7]), teleports];
    return this.predictor.reconcile(tick, Uint8Array.from([...own, ...bytesOf(this.run(index)[2]!)]));
  }

  isAfter(index: number): boolean {
    return this.predictor.state.equals(stateOf(this.run(index)[2]!));
  }
}

test("a right prediction is never corrected, and only commands that are not executed are sent", () => {
  const player = new Player(PLAIN);
  player.play(1, 2, 3);
  expect(player.predictor.message()).toMatchObject({ first: 14, commands: { length: 32 } });
  expect([player.hear(1), player.hear(2)]).toEqual([false, false]);
  expect(player.predictor.message()).toEqual({ first: 31, commands: Array(15).fill(player.run(3)[1]) });
  expect(player.isAfter(3)).toBe(true);
});

test("a wrong one is replayed from the server's state, and the error fades without a jump", () => {
  const player = new Player(PLAIN);
  const { predictor, clock, walk } = player;
  player.play(1);
  player.hear(1);
  walk.fills.push([2, 0, -3, 2, 3, 3, 1]);
  player.play(2, 3);
  walk.fills.pop();
  const before = predictor.shown().position;
  expect(player.hear(2)).toBe(true);
  expect(player.isAfter(3)).toBe(true);
  const error = () => length(sub(predictor.shown().position, predictor.state.position));
  const whole = error();
  expect(whole).toBeGreaterThan(1);
  expect(length(sub(predictor.shown().position, before))).toBeLessThan(1e-9);
  clock.advance(clock.now + 0.06);
  expect(error()).toBeCloseTo(whole / 2, 6);
  clock.advance(clock.now + 1);
  expect(error()).toBe(0);
});

test("an error of over four blocks is shown at once", () => {
  const player = new Player(PLAIN);
  player.settings = settingsFrom({ walk_speed: 50 });
  player.play(1);
  player.hear(1);
  expect(player.predictor.shown().position).toEqual(stateOf(player.run(1)[2]!).position);
});

test("the player is drawn between the last two steps, from when the last was due", () => {
  const { predictor, clock } = new Player(PLAIN);
  const from = predictor.state.position;
  predictor.walk({ forward: 1 }, clock.now - 1 / 240);
  const whole = predictor.state.position[2] - from[2];
  expect((predictor.shown().position[2] - from[2]) / whole).toBeCloseTo(0.25, 6);
  clock.advance(clock.now + 1);
  expect(predictor.shown().position).toEqual(predictor.state.position);
});

test("old words are ignored, and one of commands that were never sent is an error", () => {
  const player = new Player(PLAIN);
  player.play(1, 2, 3);
  player.hear(2);
  player.hear(1);
  player.hear(3, { tick: 1 });
  expect(player.predictor.unexecuted).toBe(15);
  expect(() => player.hear(4)).toThrow(/never sent/);
  expect(() => player.predictor.reconcile(99, Uint8Array.of(45, 0, 0))).toThrow(/cut short/);
});

test("after a teleport it waits for the state that has its id", () => {
  const player = new Player(PLAIN);
  const { predictor } = player;
  player.play(1, 2);
  predictor.teleports = 1;
  predictor.put({ position: [9.1, 0, 9], yaw: 0, pitch: 0 });
  player.hear(1);
  expect([predictor.walk({}), predictor.place().position]).toEqual([false, [9.1, 0, 9]]);
  expect(player.hear(1, { teleports: 1 })).toBe(false);
  expect(player.isAfter(2)).toBe(true);
  expect(predictor.shown().position).toEqual(predictor.state.position);
});

test("a replay waits for missing ground, and then goes on", () => {
  const player = new Player(PLAIN);
  player.play(1, 2);
  player.walk.missing.push([0, -1, 0]);
  player.hear(1, { teleports: 1 });
  expect([player.predictor.walk({}), player.isAfter(1)]).toEqual([false, true]);
  player.walk.missing.pop();
  player.play(3);
  expect(player.isAfter(3)).toBe(true);
});

test("at most 64 commands wait, and none is kept where moves are trusted", () => {
  for (const isTrusted of [false, true]) {
    const { predictor } = new Player(PLAIN, isTrusted);
    const walked = Array.from({ length: 70 }, () => predictor.walk({ forward: 1 })).filter(Boolean);
    expect([walked.length, predictor.unexecuted]).toEqual(isTrusted ? [70, 0] : [64, 64]);
  }
});

test("a command is needless only if it repeats the last and changes nothing", () => {
  const { predictor } = new Player(PLAIN);
  expect(predictor.isNeedless({})).toBe(false);
  for (let count = 0; count < 3; count++) predictor.walk({});
  expect([{}, { yaw: 1 }, { crouch: true }].map((it) => predictor.isNeedless(it))).toEqual([
    true,
    false,
    false,
  ]);
  predictor.walk({ crouch: true, forward: 1, yaw: 1 });
  while (!predictor.isNeedless(predictor.idle())) expect(predictor.walk(predictor.idle())).toBe(true);
  expect(predictor.state).toMatchObject({ isCrouching: true, velocity: [0, 0, 0] });
});

test("a seated player's commands are sent, and move nothing", () => {
  const player = new Player(PLAIN);
  player.settings = undefined;
  player.play(1);
  expect([player.isAfter(0), player.predictor.unexecuted]).toEqual([true, 15]);
});

test("a rider is predicted wherever the ship is thought to be, and is drawn on it", () => {
  const player = new Player("a ship that turns, and jumping off it");
  player.play(1, 2, 3);
  player.hear(3);
  const ship = player.solids.get(1)!;
  Object.assign(ship, { position: add(ship.position, [2, 1, 0]) });
  player.play(4, 5);
  expect([player.hear(4), player.hear(5)]).toEqual([false, false]);
  player.clock.advance(player.clock.now + 2);
  const { predictor } = player;
  expect(length(sub(predictor.shown().position, predictor.place().position))).toBeLessThan(1e-4);
  expect(length(sub(predictor.place().position, predictor.state.position))).toBeCloseTo(Math.sqrt(5), 3);
  expect(predictor.shown().yaw).toBeCloseTo(predictor.place().yaw, 3);
  player.hasBodies = false;
  expect(predictor.walk({})).toBe(false);
});
