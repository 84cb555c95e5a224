import { expect, test } from "vitest";
import { Clock } from "../../src/motion/index.js";

/** Runs for some sends of a server at 60 and 20 Hz. Gives the slowest and the fastest pace of the shown time. */
function run(clock: Clock, sends: number, tickOf: (send: number) => number) {
  const paces = Array.from({ length: sends }, (_, send) => {
    const before = clock.shown;
    clock.advance(clock.now + 0.05);
    clock.observe(tickOf(send));
    return (clock.shown - before) / 0.05;
  });
  return { slowest: Math.min(...paces), fastest: Math.max(...paces) };
}

function settled(): Clock {
  const clock = new Clock(60, 20, 1e4);
  run(clock, 100, (send) => 600 + 3 * send);
  return clock;
}

test("a steady server is shown two sends behind", () => {
  expect(settled().shownTick).toBeCloseTo(897 - 6, 5);
});

test("jitter lengthens the delay and hardly changes the pace", () => {
  const clock = settled();
  const { slowest, fastest } = run(clock, 200, (send) => 900 + 3 * send - ((send * 5) % 7));
  expect(slowest).toBeGreaterThan(0.85);
  expect(fastest).toBeLessThan(1.05);
  expect(Math.abs(clock.delay - 0.2)).toBeLessThan(0.03);
});

test("one very late frame does not set the clock back", () => {
  expect(run(settled(), 40, (send) => (send === 9 ? 600 : 900 + 3 * send)).slowest).toBeGreaterThan(0.9);
});

test("dropped ticks slow the clock and never turn it back", () => {
  const clock = settled();
  expect(run(clock, 200, (send) => 900 + 3 * Math.max(send - 8, 0)).slowest).toBeGreaterThan(0.49);
  expect(clock.shownTick).toBeCloseTo(1473 - 6, 0);
});

test("the first frame after a silence sets the clock, and an earlier time is ignored", () => {
  const clock = settled();
  clock.advance(clock.now + 3600);
  clock.observe(1000);
  clock.advance(0);
  expect(clock.shownTick).toBeCloseTo(994, 5);
});

test("the present leads by the round trip, until a command has been timed", () => {
  const clock = settled();
  clock.setRoundTrip(0.1);
  run(clock, 200, (send) => 900 + 3 * send);
  expect(clock.present - clock.seconds(1497)).toBeCloseTo(0.125, 5);
  clock.executed(clock.now - 0.3, 1497);
  clock.setRoundTrip(0.1);
  run(clock, 200, (send) => 1500 + 3 * send);
  expect(clock.present - clock.seconds(2097)).toBeCloseTo(0.3, 5);
});
