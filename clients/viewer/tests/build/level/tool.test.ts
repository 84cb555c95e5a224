import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Locator } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { Daemon, launch, pageErrors } from "../../support";
import { Builder } from "../builder";

const SCRIPT = `
require("@kit/classes")
require("@kit/actors").class("bell", {
	help = "<b>Rings</b>",
	args = { rings_for = "actor", metal = { type = "block", default = "stone" }, loudness = { type = "int", default = 3, max = 9 } },
	begin = function(node) node:add_tag("begun") end,
})
require("@kit/levels").start("arena")
`;

const GOAL = '{ "name": "goal", "class": "target_point", "at": [-2.0, 1, -9] }';
const WALL = '{ "name": "wall", "class": "blocks", "at": [1, 1, -10], "properties": { "size": [3, 1, 1] } }';

let daemon: Daemon;
let browser: Browser;
let ada: Builder;
let form: Locator;

function fileOf(...actors: string[]): string {
  return `\uFEFF{\r\n\t"format": 1,\r\n\t"actors": [\r\n\t\t${actors.join(",\r\n\t\t")}\r\n\t]\r\n}\r\n`;
}

function bell(rest: string, properties = '"rings_for": "goal"'): string {
  return `{ "name": "bell", "class": "bell", ${rest}, "properties": { ${properties} } }`;
}

async function isOnDisk(...actors: string[]): Promise<void> {
  const path = join(daemon.dataDir, "../game/levels/arena.json");
  await expect.poll(() => readFileSync(path, "utf8")).toBe(fileOf(...actors));
}

function bellNode() {
  return ada.page.evaluate(() => {
    const node = window.worldd!.client.world.find("bell");
    return node && { at: node.transform.position, hasBegun: node.tags.includes("begun") };
  });
}

beforeAll(async () => {
  const files = {
    "game.toml": 'format = 1\nname = "Bells"\nkit = true\n[world]\ngenerator = "flat"\n',
    "scripts/main.luau": SCRIPT,
    "levels/arena.json": fileOf(GOAL, WALL),
  };
  daemon = await Daemon.start({ files, dev: true });
  browser = await launch();
  ada = await Builder.join(browser, daemon);
  form = ada.page.getByRole("region", { name: "Actor" });
  await ada.perch(daemon, 0);
  await ada.tab("Level");
  await ada.panel.getByText("2 actors").waitFor();
});

afterEach(() => expect(pageErrors(ada.page)).toEqual([]));

afterAll(async () => {
  await browser?.close();
  await daemon?.close();
});

test("a class is placed once it has its required value, as one new line", async () => {
  await ada.field("Class to place").selectOption("bell");
  await ada.sees("<b>Rings</b>", form);
  await ada.click([0, 0, -7]);
  await ada.sees("It needs a value.", form);
  await ada.field("properties.rings_for").selectOption("goal");
  await ada.click([0, 0, -7]);
  await isOnDisk(GOAL, WALL, bell('"at": [0.5, 1, -6.5]'));
  await expect.poll(bellNode).toEqual({ at: [0.5, 1, -6.5], hasBegun: false });
});

test("it is dragged, nudged and turned, and undo goes back through those", async () => {
  await ada.drag([0.5, 1, -6.5], [2, 1, -7]);
  for (const key of ["PageUp", "ArrowLeft", "Shift+R"]) await ada.page.keyboard.press(key);
  await isOnDisk(GOAL, WALL, bell('"at": [1.5, 1.5, -7], "turn": 45'));
  for (const key of ["Control+z", "Control+z", "Control+z", "Control+z", "Control+y"])
    await ada.page.keyboard.press(key);
  await isOnDisk(GOAL, WALL, bell('"at": [2, 1, -7]'));
  await expect.poll(bellNode).toEqual({ at: [2, 1, -7], hasBegun: false });
});

test("a property is typed and reset, and a refused value says why by its field", async () => {
  await ada.type("properties.loudness", "7");
  await ada.type("properties.metal", "stoen");
  await ada.sees("stoen", form.getByRole("group").filter({ hasText: "metal" }).getByRole("status"));
  await expect.poll(() => ada.field("properties.metal").inputValue()).toBe("stone");
  await isOnDisk(GOAL, WALL, bell('"at": [2, 1, -7]', '"rings_for": "goal", "loudness": 7'));
  await ada.press("Reset loudness");
  await isOnDisk(GOAL, WALL, bell('"at": [2, 1, -7]'));
});

test("blocks are picked by their cells, and turn as the editor shows them", async () => {
  await ada.click([3, 1, -10]);
  await ada.sees("wall", form.getByRole("heading"));
  await ada.page.keyboard.press("r");
  await expect.poll(() => daemon.block([1, 1, -8])).toBe("stone");
  await ada.press("Undo");
  await isOnDisk(GOAL, WALL, bell('"at": [2, 1, -7]'));
});

test("an actor that another needs is not deleted, and is renamed there too", async () => {
  await ada.panel.getByRole("button", { name: "goal" }).click();
  await ada.page.keyboard.press("Delete");
  await ada.sees("goal is the rings_for of bell");
  await ada.type("name", "home");
  await isOnDisk(GOAL.replace("goal", "home"), WALL, bell('"at": [2, 1, -7]', '"rings_for": "home"'));
});

test("a change in a text editor is read, and not undone", async () => {
  daemon.save("levels/arena.json", fileOf(GOAL, bell('"at": [1, 1, -5]')));
  await ada.sees("2 actors");
  await ada.press("Undo");
  await ada.sees("There is nothing to undo");
  await isOnDisk(GOAL, bell('"at": [1, 1, -5]'));
});

test("Play runs the level in a fork, and the way back leads to the tool", async () => {
  const room = () => ada.page.evaluate(() => window.worldd!.client.room);
  const place = () => ada.page.evaluate(() => window.worldd!.client.position.map(Math.round));
  await ada.panel.getByRole("button", { name: "goal" }).click();
  await ada.press("Go there");
  await expect.poll(place).toEqual([-2, 2, -5]);
  await ada.press("Play");
  await expect.poll(room).not.toBe("main");
  await expect.poll(bellNode).toEqual({ at: [1, 1, -5], hasBegun: true });
  expect(await ada.panel.isVisible()).toBe(false);
  await ada.page.getByRole("button", { name: "Back to editing" }).click();
  await ada.sees("2 actors");
  expect(await room()).toBe("main");
  await expect.poll(place).toEqual([-2, 2, -5]);
  await expect.poll(bellNode).toEqual({ at: [1, 1, -5], hasBegun: false });

  await ada.tab("Nodes");
  await expect.poll(bellNode).toEqual({ at: [1, 1, -5], hasBegun: true });
});
