import { expect, test } from "vitest";
import { addActor, changeActor, copyActor, removeActor, renameActor } from "../../../src/build/level/edits";
import { freeName, readLevel } from "../../../src/build/level/level";
import { CLASSES, fileOf } from "./samples";

const A = '{ "name": "a", "class": "point", "at": [1.0, 2e0, 3] }';
const NEW = { name: "n", class: "point", at: [0, 1, 0.5] };

test("a move changes one number, and leaves the others as they were written", () => {
  expect(changeActor(fileOf(A), "a", { at: [1, 2, 3.5] })).toBe(fileOf(A.replace("3]", "3.5]")));
  expect(changeActor(fileOf(A), "a", { at: [1, 2, 3] })).toBe(fileOf(A));
});

test("a new key goes to its usual place, and the last property takes its table with it", () => {
  const [bare, full] = [
    '{"name": "a", "class": "door", "note": 1}',
    '{"name": "a", "class": "door", "turn": 90, "properties": {"speed": 3}, "note": 1}',
  ];
  expect(changeActor(fileOf(bare), "a", { properties: { speed: 3 }, turn: 90 })).toBe(fileOf(full));
  expect(changeActor(fileOf(full), "a", { properties: { SPEED: undefined }, turn: undefined })).toBe(
    fileOf(bare),
  );
});

test("a new actor is one line in its neighbours' spacing and letter case", () => {
  expect(addActor(fileOf(A), NEW)).toBe(fileOf(A, '{ "name": "n", "class": "point", "at": [0, 1, 0.5] }'));
  const tight = '{"Name":"a","Class":"point"}';
  expect(addActor(fileOf(tight), NEW)).toBe(fileOf(tight, '{"Name":"n","Class":"point","At":[0,1,0.5]}'));
});

test("the first actor opens the list, with the file's line ends and indentation", () => {
  const line = '{"name": "n", "class": "point", "at": [0, 1, 0.5]}';
  const expected = `\uFEFF{\r\n\t"format": 1,\r\n\t"actors": [\r\n\t\t${line}\r\n\t]\r\n}`;
  const empty = '\uFEFF{\r\n\t"format": 1,\r\n\t"actors": []\r\n}';
  expect(addActor(empty, NEW)).toBe(expected);
  expect(addActor('\uFEFF{\r\n\t"format": 1\r\n}', NEW)).toBe(expected);
  expect(removeActor(expected, CLASSES, "n")).toBe(empty);
});

test("a copy follows its original, and keeps the keys that the editor does not know", () => {
  const [first, last] = [
    '{"name": "a", "class": "point", "x-note": [1,2]}',
    '{"name": "z", "class": "point"}',
  ];
  expect(copyActor(fileOf(first, last), "a", { name: "b" })).toBe(
    fileOf(first, first.replace('"a"', '"b"'), last),
  );
});

test("an empty line between groups outlasts the actor on either side of it", () => {
  const [a, b, c, d] = [..."abcd"].map((name) => `{"name": "${name}"}`);
  const text = `{"actors": [\n ${a},\n ${b},\n\n ${c},\n ${d}\n]}`;
  expect(removeActor(text, CLASSES, "b")).toBe(`{"actors": [\n ${a},\n\n ${c},\n ${d}\n]}`);
  expect(removeActor(text, CLASSES, "c")).toBe(`{"actors": [\n ${a},\n ${b},\n\n ${d}\n]}`);
});

test("a renaming is followed by parents and by properties that name actors, but not by text", () => {
  const file = (name: string) =>
    fileOf(
      `{"name": "${name}", "class": "door", "properties": {"key": "${name}"}}`,
      `{"name": "d", "class": "DOOR", "Parent": "${name}", "properties": {"Key": "${name}", "route": ["d", "${name}"], "label": "a"}}`,
    );
  expect(renameActor(file("a"), CLASSES, "a", "b.2")).toBe(file("b.2"));
  expect(() => renameActor(file("a"), CLASSES, "a", "D")).toThrow("Another actor is named d.");
  for (const name of ["", "a b", "é", "x".repeat(65)])
    expect(() => renameActor(file("a"), CLASSES, "a", name)).toThrow("A name is 1 to 64");
});

test("a deletion cleans up the properties that can do without, and is refused by the others", () => {
  const door = (rest: string) => `{"name": "d", "class": "door", "properties": {"key": "k"${rest}}}`;
  const [key, child] = ['{"name": "k", "class": "point"}', '{"name": "c", "class": "point", "parent": "k"}'];
  const remove = (name: string, ...actors: string[]) => removeActor(fileOf(...actors), CLASSES, name);
  expect(remove("a", A, key, door(', "lamp": "a", "route": ["a", "k"]'))).toBe(
    fileOf(key, door(', "route": ["k"]')),
  );
  expect(remove("a", A, key, door(', "route": ["a", "a"]'))).toBe(fileOf(key, door("")));
  expect(() => remove("k", key, child, door(""))).toThrow("k is the parent of c, the key of d.");
});

test("the other spellings that the kit takes are read, and a name is the same in any letter case", () => {
  const key = '{"name": "Key", "class": "point", "at": "1 2.5, 3", "turn": "90", "tags": "a|b"}';
  const door = (name: string, route: string) =>
    `{"name": "d", "class": "door", "at": {"x": 1, "y": "0,5", "z": 3}, "parent": "${name}", "properties": {"route": ${route}}}`;
  const text = fileOf(key, door("KEY", '"kEy|d"'));
  expect([...readLevel(text).values()]).toMatchObject([
    { name: "key", at: [1, 2.5, 3], turn: [90, 0, 0], tags: ["a", "b"] },
    { at: [1, 0.5, 3], parent: "key" },
  ]);
  expect(renameActor(text, CLASSES, "key", "k")).toBe(
    fileOf(key.replace("Key", "k"), door("k", '["k", "d"]')),
  );
  const spaced = '{"name": "t", "properties": {"Exit Message": "a"}}';
  expect(changeActor(fileOf(spaced), "t", { properties: { exit_message: "b" } })).toBe(
    fileOf(spaced.replace('"a"', '"b"')),
  );
});

test("what is no level says why", () => {
  expect(() => readLevel('{\n"actors": [\n{"name": "a"},\n]}')).toThrow("line 4 is not valid JSON");
  expect(() => readLevel("[]")).toThrow("not a JSON object");
  expect(() => readLevel(fileOf(A, "3"))).toThrow("$.actors[1] has no name");
  expect(() => readLevel(fileOf(A, A))).toThrow("two actors are named a");
  expect(() => changeActor(fileOf(A), "b", {})).toThrow("no longer has b");
});

test("a free name counts on from the one that is taken", () => {
  const long = "x".repeat(64);
  const taken = new Set(["coin", "coin_2", "step09", long]);
  const free = ["Flag", "coin", "coin_2", "step09", "my:class", long].map((name) => freeName(taken, name));
  expect(free).toEqual(["flag", "coin_3", "coin_3", "step10", "my_class", `${"x".repeat(63)}2`]);
});
