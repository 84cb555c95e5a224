import { expect, test } from "vitest";
import { ACTION, Actions } from "../../src/play/actions";
import { gameKeys, keyName, ownKeys } from "../../src/play/keys";

const FIRE = { ...ACTION, name: "fire", key: "Mouse0", repeats: true };
const DUCK = { ...ACTION, name: "duck", key: "KeyX" };

function offered(): [Actions, string[]] {
  const sent: string[] = [];
  const actions = new Actions((name, phase) => sent.push(`${name} ${phase}`));
  actions.offer([FIRE, DUCK, { ...DUCK, key: "KeyZ" }]);
  return [actions, sent];
}

test.each([30, 60, 144])("an action repeats 20 times a second at %i frames a second", (rate) => {
  const [actions, sent] = offered();
  for (const key of ["Mouse0", "KeyX"]) actions.pressKey(key);
  for (let frame = 0; frame <= rate; frame++) actions.update(1 / rate);
  expect(sent).toEqual(["fire down", "duck down", ...Array(20).fill("fire held")]);
});

test("a long frame is not made up for", () => {
  const [actions, sent] = offered();
  actions.pressKey("Mouse0");
  for (const seconds of [5, 0.001, 0.001, 0.001]) actions.update(seconds);
  expect(sent.length).toBeLessThanOrEqual(3);
});

test("an action is down from the first of its keys to the last", () => {
  const [actions, sent] = offered();
  for (const key of ["KeyX", "KeyZ"]) actions.pressKey(key);
  actions.release("KeyX");
  expect(sent).toEqual(["duck down"]);
  actions.release("KeyZ");
  expect(sent).toEqual(["duck down", "duck up"]);
});

test("an action goes up once, when the game takes it away or all keys are let go", () => {
  const [actions, sent] = offered();
  for (const key of ["Mouse0", "KeyX"]) actions.pressKey(key);
  actions.offer([DUCK]);
  actions.releaseAll();
  for (const key of ["Mouse0", "KeyX"]) actions.release(key);
  expect(sent).toEqual(["fire down", "duck down", "fire up", "duck up"]);
});

test("keys have the names that are on them", () => {
  const keys = ["KeyR", "Digit1", "Mouse2", "Tab", "F5", "Numpad7", "PageUp", "constructor"];
  expect(keys.map(keyName)).toEqual([
    "R",
    "1",
    "Right click",
    "Tab",
    "F5",
    "Numpad 7",
    "Page Up",
    "constructor",
  ]);
});

test("the menu lists a game's keys, and of the viewer's only those that work", () => {
  const bindings = ["KeyX", "KeyZ", "KeyM", ""].map((key) => ({ key, label: "Duck" }));
  expect(gameKeys(bindings)).toEqual([[["X", "Z"], "Duck"]]);
  const own = ownKeys({ builds: false, setsCamera: true, takes: (key) => key === "KeyF" }).map(
    ([, does]) => does,
  );
  expect(own).toContain("use");
  for (const gone of ["break", "hotbar", "camera", "fly"]) expect(own).not.toContain(gone);
});
