import { expect, test } from "vitest";
import { Controls } from "../../src/play/controls";

test("keys and the stick write the same command, and together are no faster", () => {
  const [keys, stick] = [new Controls(), new Controls()];
  keys.push("KeyW", 0, 1);
  keys.push("KeyD", 1, 0);
  stick.push("stick", 1, 1);
  expect(keys.command("first")).toEqual(stick.command("first"));
  keys.push("stick", 1, 1);
  const { right, forward } = keys.command("first");
  expect(Math.hypot(right!, forward!)).toBeCloseTo(1);
});

test("a button stays down until the last key that holds it goes up", () => {
  const controls = new Controls();
  controls.hold("ShiftLeft", "sprint");
  controls.hold("ShiftRight", "sprint");
  controls.endFrame(1);
  controls.release("ShiftLeft");
  expect(controls.command("first").sprint).toBe(true);
  controls.release("ShiftRight");
  expect(controls.command("first").sprint).toBe(false);
});

test.each([5, 60, 240])("a tap between two frames lasts for a step at %i frames a second", (rate) => {
  const controls = new Controls();
  controls.hold("Space", "jump");
  controls.release("Space");
  let frames = 0;
  for (; controls.command("first").jump && frames < rate; frames++) controls.endFrame(1 / rate);
  expect(frames / rate).toBeGreaterThan(1 / 60);
  expect(frames).toBeLessThan(2 + rate / 30);
});

test("from above and from the side, the player faces the way that they walk", () => {
  const controls = new Controls();
  controls.face(1, 0.5);
  controls.push("KeyD", 1, 0);
  expect(controls.command("top")).toMatchObject({ yaw: 1 - Math.PI / 2, pitch: 0, right: 0, forward: 1 });
  controls.release("KeyD");
  expect(controls.command("side")).toMatchObject({ yaw: 1 - Math.PI / 2, forward: 0 });
  expect(controls.command("third")).toMatchObject({ yaw: 1, pitch: 0.5 });
});

test("the view never tips over", () => {
  const controls = new Controls();
  controls.turn(0, 10);
  expect(controls.pitch).toBeCloseTo(-Math.PI / 2);
});
