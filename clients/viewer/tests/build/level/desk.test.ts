import { expect, test } from "vitest";
import { Desk } from "../../../src/build/level/desk";
import { Draft, type Outcome } from "../../../src/build/level/draft";
import { Declined, type Revision, readBlame } from "../../../src/build/level/files";
import { cellsOf, poseOf, tidy } from "../../../src/build/level/poses";
import { CLASSES, fileOf } from "./samples";

const A = '{"name": "a", "class": "point", "at": [0, 0, 0]}';
const DOOR = '{"name": "d", "class": "door", "properties": {"key": "a"}}';

/** A daemon's file, whose version is its text. It refuses a speed of 13. */
class Disk {
  writes = 0;
  /** Whether the next write's answer is lost. */
  isDeaf = false;

  constructor(public text: string) {}

  async read(): Promise<Revision> {
    return { text: this.text, version: this.text };
  }

  async write(_: string, { text, version }: Revision): Promise<string> {
    await new Promise((resolve) => setTimeout(resolve));
    if (version !== this.text) throw new Declined(412, "it has changed");
    if (text.includes('"speed": 13'))
      throw new Declined(400, "levels/arena.json: $.actors[1].properties.speed: unlucky");
    this.text = text;
    this.writes++;
    if (this.isDeaf) throw new Error("the server did not answer");
    return text;
  }
}

async function open(selected: string | undefined, ...actors: string[]) {
  const [disk, told] = [new Disk(fileOf(...actors)), [] as Outcome[]];
  const draft = new Draft("arena", disk, (outcome) => told.push(outcome));
  const desk = Object.assign(new Desk(draft), { classes: CLASSES });
  draft.refresh();
  await draft.settled();
  desk.select(selected);
  return { disk, told, draft, desk };
}

function arg(name: string) {
  return CLASSES.get("door")!.args.find((each) => each.name === name)!;
}

test("edits show at once, are written in order, and are undone and redone to the same text", async () => {
  const { disk, draft, desk, told } = await open("a", A);
  desk.move([1, 0, 0]);
  desk.turnBy(-1);
  expect(desk.selected).toMatchObject({ at: [1, 0, 0], turn: [-45, 0, 0] });
  expect(disk.writes).toBe(0);
  await draft.settled();
  const edited = fileOf('{"name": "a", "class": "point", "at": [1, 0, 0], "turn": -45}');
  expect([disk.text, disk.writes]).toEqual([edited, 2]);
  for (let times = 0; times < 3; times++) draft.history("undo");
  await draft.settled();
  expect(disk.text).toBe(fileOf(A));
  expect(told.map(({ text }) => text)).toContain("There is nothing to undo in arena.");
  for (let times = 0; times < 2; times++) draft.history("redo");
  await draft.settled();
  expect(disk.text).toBe(edited);
});

test("a held key makes few writes, and one step of undo", async () => {
  const { disk, draft, desk } = await open("a", A);
  for (let times = 0; times < 20; times++) desk.move([0.5, 0, 0], times > 0);
  await draft.settled();
  expect([disk.text, disk.writes]).toEqual([fileOf(A.replace("[0", "[10")), 2]);
  draft.history("undo");
  await draft.settled();
  expect(disk.text).toBe(fileOf(A));
});

test("a refused edit goes back with those behind it, names its field, and leaves the history alone", async () => {
  const { disk, draft, desk, told } = await open("d", A, DOOR);
  desk.setProperty(arg("speed"), 3);
  desk.setProperty(arg("speed"), 13);
  desk.move([1, 0, 0]);
  await draft.settled();
  expect([desk.selected!.at, desk.selected!.properties.get("speed")]).toEqual([[0, 0, 0], 3]);
  expect(told.at(-1)!.blame).toEqual({ actor: "d", field: "properties.speed", cause: "unlucky" });
  expect(told.at(-1)!.text).toContain("Dropped 1 edit");
  draft.history("undo");
  await draft.settled();
  expect(disk.text).toBe(fileOf(A, DOOR));
});

test("another's change is overwritten neither by an edit nor by an undo", async () => {
  const { disk, draft, desk, told } = await open("a", A);
  desk.move([1, 0, 0]);
  await draft.settled();
  disk.text = fileOf(A, DOOR);
  desk.move([1, 0, 0]);
  await draft.settled();
  expect(told.at(-1)!.text).toContain("changed elsewhere");
  expect([...desk.level.keys()]).toEqual(["a", "d"]);
  draft.history("undo");
  await draft.settled();
  expect(disk.text).toBe(fileOf(A, DOOR));

  // This edit is made while the new text is on its way.
  disk.text = fileOf(A);
  draft.refresh();
  desk.move([1, 0, 0]);
  await draft.settled();
  expect([disk.text, told.at(-1)!.isError]).toEqual([fileOf(A), true]);
});

test("a write whose answer was lost is found on disk, and can be undone", async () => {
  const { disk, draft, desk, told } = await open("a", A);
  disk.isDeaf = true;
  desk.move([1, 0, 0]);
  await draft.settled();
  expect([desk.selected!.at, told.at(-1)!.text]).toEqual([[1, 0, 0], "Move a: saved."]);
  draft.history("undo");
  await draft.settled();
  expect(disk.text).toBe(fileOf(A));
});

test("a file that is broken elsewhere can't be edited until it is mended", async () => {
  const { disk, draft, desk } = await open("a", A);
  disk.text = "{\n,";
  draft.refresh();
  await draft.settled();
  expect([desk.selected, draft.problem]).toEqual([
    undefined,
    "levels/arena.json can't be edited: line 2 is not valid JSON.",
  ]);
  disk.text = fileOf(A);
  draft.refresh();
  await draft.settled();
  expect([desk.selected?.name, draft.problem]).toEqual(["a", undefined]);
});

test("a class is placed only with its required values, and defaults stay out of the file", async () => {
  const { disk, draft, desk } = await open(undefined, A);
  desk.takeClass("Door");
  expect(() => desk.place([1, 2, 3])).toThrow("Give its key first.");
  for (const [name, value] of Object.entries({ key: "a", speed: 2, tint: "#ff0000", route: [] }))
    desk.setProperty(arg(name), value);
  desk.select(desk.place([1, 2, 3]));
  await draft.settled();
  expect(disk.text).toBe(
    fileOf(A, '{"name": "door", "class": "Door", "at": [1, 2, 3], "properties": {"key": "a"}}'),
  );
  expect(() => desk.setProperty(arg("key"), null)).toThrow("It needs a value.");
});

test("no name is given that another loaded level has", async () => {
  const [own, other] = [await open("a", A), await open(undefined, A.replace('"a"', '"a_2"'))];
  const desk = new Desk(own.draft, () => [other.draft]);
  desk.select("a");
  desk.duplicate();
  expect(desk.selected?.name).toBe("a_3");
  expect(() => desk.rename("A_2")).toThrow("is loaded too");
});

test("the selection follows a renaming and its undo, and comes back with a deleted actor", async () => {
  const { draft, desk } = await open("d", A, DOOR);
  desk.rename("gate");
  expect(desk.selected?.name).toBe("gate");
  draft.history("undo");
  expect(desk.selected?.name).toBe("d");
  desk.remove();
  expect(desk.selected).toBeUndefined();
  draft.history("undo");
  expect(desk.selected?.name).toBe("d");
});

test("a child moves in the world's directions, and stays in place when its parent changes", async () => {
  const parent = '{"name": "p", "class": "point", "at": [10, 0, 0], "turn": 90}';
  const { desk } = await open(
    "c",
    parent,
    '{"name": "c", "class": "point", "parent": "p", "at": [0, 0.123456, -2]}',
  );
  expect(poseOf(desk.level, desk.selected!).position.map(tidy)).toEqual([8, 0.1235, 0]);
  desk.move([-1, 0, 0]);
  expect(desk.selected!.at).toEqual([0, 0.123456, -3]);
  desk.setParent(undefined);
  expect(desk.selected).toMatchObject({ parent: undefined, at: [7, 0.1235, 0], turn: [90, 0, 0] });
  desk.setParent("p");
  expect(desk.selected).toMatchObject({ parent: "p", at: [0, 0.1235, -3], turn: [0, 0, 0] });
});

test("blocks turn by quarters about their first cell, and a copy stands clear of them", async () => {
  const { desk } = await open(
    "w",
    '{"name": "w", "class": "Blocks", "at": [0.5, 1, -0.5], "properties": {"size": [4, 2, 1]}}',
  );
  const cells = () => cellsOf(CLASSES, desk.selected!, poseOf(desk.level, desk.selected!));
  expect(cells()).toEqual({ min: [0, 1, -1], max: [3, 2, -1] });
  desk.duplicate();
  expect([desk.selected!.name, cells().min]).toEqual(["w_2", [4, 1, -1]]);
  desk.turnBy(1);
  expect(cells()).toEqual({ min: [4, 1, -4], max: [4, 2, -1] });
  desk.turnBy(2);
  expect(desk.selected!.turn).toEqual([-90, 0, 0]);
});

test("a message is laid at a field only if it is about one of this level's", () => {
  const blame = (message: string) => readBlame("arena", message);
  expect(blame("levels/Arena.json: $.Actors[12].properties.Route[1]: no: none")).toEqual({
    index: 12,
    field: "properties.route",
    cause: "no: none",
  });
  expect(blame("levels/arena.json: $.actors[0].at[1]: too high")?.field).toBe("at");
  expect(blame("levels/other.json: $.actors[0].at: too high")).toBeUndefined();
  expect(blame("scripts/main.luau:3: oops")).toBeUndefined();
});
