import type { Browser } from "playwright-core";
import type { Vec3 } from "worldd-client";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { Daemon, launch, pageErrors, settled } from "../support";
import { Builder, WINDOW, census, download, topOf } from "./builder";

const [RED, BLUE] = ["color:ff0000", "color:0000ff"];

let daemon: Daemon;
let browser: Browser;
let ada: Builder;

beforeAll(async () => {
  daemon = await Daemon.start({ config: "[guests]\nbulk_edits = true\nundo = true\nteleport = true\n" });
  browser = await launch();
  ada = await Builder.join(browser, daemon);
});

afterEach(() => expect(pageErrors(ada.page)).toEqual([]));

afterAll(async () => {
  await browser?.close();
  await daemon?.close();
});

/** What stands on the ground before the perch at `x`. Each test has a perch of its own. */
function built(x: number) {
  return census(daemon, [x - 15, 1, -20], [x + 15, 6, -1]);
}

/** Builds a flat L with a red corner and a blue tip, which no turn or mirroring leaves the same. */
async function buildEll(x: number, z: number): Promise<[Vec3, Vec3]> {
  await daemon.fill([x, 1, z], [x + 3, 1, z], "stone");
  await daemon.fill([x, 1, z], [x, 1, z], RED);
  await daemon.fill([x, 1, z + 1], [x, 1, z + 1], BLUE);
  return [
    [x, 1, z],
    [x + 3, 1, z + 1],
  ];
}

/** Pastes with Enter, and checks that the red and the blue block land in the only cells that were shown so. */
async function pasteAsPreviewed(builder: Builder, [x, , z]: Vec3): Promise<void> {
  await builder.seesPreview();
  const cells = Array.from({ length: 49 }, (_, index): Vec3 => [
    x - 3 + (index % 7),
    1,
    z - 3 + Math.floor(index / 7),
  ]);
  const colors = await builder.colors(cells);
  const most = (score: (color: number[]) => number) => {
    const scores = colors.map(score);
    expect(Math.max(...scores)).toBeGreaterThan(40);
    return cells[scores.indexOf(Math.max(...scores))]!;
  };
  const shown = [most(([r, g, b]) => r! - Math.max(g!, b!)), most(([r, g, b]) => b! - Math.max(r!, g!))];
  await builder.page.keyboard.press("Enter");
  await builder.sees("Paste: 5 blocks changed.");
  expect(await Promise.all(shown.map((cell) => daemon.block(cell)))).toEqual([RED, BLUE]);
}

test("a box is clicked, stretched by its knob and filled, and the fill is undone and redone", async () => {
  await ada.perch(daemon, 0);
  await ada.click([0, 0, -10]);
  await ada.click([3, 0, -8]);
  await ada.sees("4 × 1 × 3 = 12 cells");
  await ada.drag([2, 1.5, -8.5], [2, 3.5, -8.5]);
  await ada.sees("4 × 3 × 3 = 36 cells");
  await ada.type("Pattern", "50%stone,50%sand");
  await ada.type("Mask", "air");
  await ada.press("Fill");
  await ada.sees("Fill: 24 blocks changed.");
  const filled = await built(0);
  expect(filled).toMatchObject({ min: [0, 1, -10], max: [3, 2, -8] });
  expect(Object.keys(filled.blocks).sort()).toEqual(["sand", "stone"]);

  await ada.page.keyboard.press("Control+z");
  await ada.sees("Undo: 24 blocks changed.");
  expect((await built(0)).blocks).toEqual({});
  await ada.press("Redo");
  await ada.sees("Redo: 24 blocks changed.");
  expect(await built(0)).toEqual(filled);
  await ada.press("Redo");
  await ada.sees("nothing to redo");
  await ada.type("Mask", "");
});

test("a bad pattern gets the server's words and its caret, under the field", async () => {
  await ada.select([0, 20, 0], [1, 20, 1]);
  await ada.type("Pattern", "10%stone, 90%drit");
  await ada.press("Fill");
  await ada.sees('there is no block named "drit"; did you mean "dirt"?');
  expect(await ada.panel.locator("pre").textContent()).toBe("10%stone, 90%drit\n             ^");
});

test("blocks move, turn and stack with the selection following them, and a cut leaves air", async () => {
  await ada.select(...(await buildEll(500, -10)));
  await ada.unfold("Move and turn");
  await ada.field("Direction").selectOption("east");
  await ada.type("Amount", "2");
  await ada.press("Move");
  await ada.press("Turn right");
  await ada.press("Stack");
  await ada.sees("Stack: 10 blocks changed.");
  expect(await built(500)).toMatchObject({ min: [502, 1, -10], max: [507, 1, -7] });
  await ada.press("Cut");
  await ada.sees("Cut: 5 blocks changed.");
  expect(await built(500)).toMatchObject({ min: [504, 1, -10], blocks: { [RED]: 2 } });
});

test("corners are typed in any order, and Grow and Shrink move one side", async () => {
  await ada.select([1105, 9, -2], [1102, 8, -6]);
  await ada.sees("4 × 2 × 5 = 40 cells");
  await ada.unfold("Move and turn");
  await ada.field("Direction").selectOption("west");
  await ada.type("Amount", "3");
  await ada.press("Grow");
  await ada.sees("7 × 2 × 5");
  expect(await ada.field("From x").inputValue()).toBe("1099");
  await ada.pressAtOnce("Shrink", "Shrink", "Shrink");
  await ada.sees("1 × 2 × 5");
  expect(await ada.field("From x").inputValue()).toBe("1105");
});

test("an undo right after a cut undoes the cut, and a double press of Paste pastes once", async () => {
  await ada.select([1200, 1, -5], [1201, 1, -5]);
  await ada.type("Pattern", "sand");
  await ada.pressAtOnce("Fill", "Cut", "Undo");
  await ada.sees("Undo: 2 blocks changed.");
  expect((await built(1200)).blocks).toEqual({ sand: 2 });

  await ada.tab("Paste");
  await ada.press("Where copied");
  await ada.page.keyboard.press("PageUp");
  await ada.pressAtOnce("Paste", "Paste");
  await ada.sees("Paste: 2 blocks changed.");
  expect(await built(1200)).toMatchObject({ min: [1200, 1, -5], max: [1201, 2, -5] });
  // Z, on a Russian keyboard.
  await ada.page.dispatchEvent("canvas#view", "keydown", { key: "я", code: "KeyZ", ctrlKey: true });
  await ada.sees("Undo: 2 blocks changed.");
});

test("after a move that is refused, the next is not sent and the selection goes back", async () => {
  await ada.select([1300, 2046, 0], [1300, 2047, 0]);
  await ada.unfold("Move and turn");
  await ada.field("Direction").selectOption("up");
  await ada.type("Amount", "1");
  await ada.pressAtOnce("Move", "Turn left");
  await ada.sees("the move before it failed");
  await ada.sees("1 × 2 × 1");
});

test("each of the other buttons makes the edit that it names", async () => {
  await ada.select([800, -6, -8], [803, 5, -5]);
  await ada.unfold("Shape the ground");
  const step = async (name: string, done: string, blocks: object, top: number) => {
    await ada.press(name);
    await ada.sees(`${done}: `, ada.panel.getByRole("status"));
    expect(await built(800), name).toMatchObject({ blocks, max: [803, top, -5] });
  };
  await ada.type("Height", "3");
  await step("Flatten", "Flatten", { grass: 16, dirt: 32 }, 3);
  await step("Lower", "Lower", { grass: 16, dirt: 16 }, 2);
  await step("Raise", "Raise", { grass: 16, dirt: 32 }, 3);
  await daemon.fill([801, 4, -7], [801, 4, -7], "dirt");
  await step("Smooth", "Smooth", {}, 3);
  await ada.type("Pattern", "sand");
  await step("Replace", "Replace", { sand: 48 }, 3);
  await ada.type("Pattern", "stone");
  await step("Walls", "Walls", { sand: 12, stone: 60 }, 5);
  await ada.type("Mask", "sand");
  await step("Clear", "Clear", { stone: 60 }, 5);
  expect((await built(800)).blocks.sand).toBeUndefined();
  await ada.type("Mask", "");
  await daemon.fill([800, 1, -8], [800, 1, -8], RED);
  await ada.unfold("Move and turn");
  await step("Mirror z", "Mirror", { stone: 59 }, 5);
  expect(await daemon.block([800, 1, -5])).toBe(RED);
});

test("a long edit shows its progress, and changes nothing once cancelled", async () => {
  await ada.select([10_000, 1, 0], [11_999, 128, 1999]);
  await ada.type("Pattern", "stone,dirt,sand");
  await ada.press("Fill");
  await ada.page.waitForFunction(() => document.querySelector("progress")!.position > 0);
  await ada.press("Cancel");
  await ada.sees("Fill: cancelled.");
  expect(await daemon.block([10_000, 1, 0])).toBe("air");
  await ada.page.getByRole("progressbar").waitFor({ state: "hidden" });
});

test("a brush's stroke has no gaps and is one undo, and the ground can be raised", async () => {
  await ada.perch(daemon, 100);
  await ada.tab("Brush");
  await ada.type("Pattern", "sand");
  await ada.page.keyboard.press("[");
  await ada.drag(topOf([99, 0, -9]), topOf([105, 0, -9]));
  await ada.sees("Sphere: ");
  // The top layer of a ball of radius 1 is a cross.
  expect(await built(100)).toMatchObject({ blocks: { sand: 23 }, min: [98, 1, -10], max: [106, 1, -8] });
  await ada.page.keyboard.press("Control+z");
  await ada.sees("Undo: ");
  expect((await built(100)).blocks).toEqual({});

  await ada.press("Raise");
  await ada.click([102, 0, -9]);
  await ada.sees("Raise: ");
  expect(await built(100)).toMatchObject({ blocks: { grass: 9 }, min: [101, 1, -10], max: [103, 1, -8] });
});

test("a dragged ground brush leaves a ridge with no gap, and stops when the cursor does", async () => {
  await ada.perch(daemon, 1400);
  await ada.tab("Brush");
  await ada.press("Raise");
  await ada.field("Radius").fill("1");
  await ada.field("By").fill("2");
  await ada.drag(topOf([1396, 0, -9]), topOf([1404, 0, -9]));
  await expect.poll(() => built(1400)).toMatchObject({ min: [1395, 1, -10], max: [1405, 4, -8] });
  expect((await built(1400)).blocks.grass).toBe(33);
  await ada.field("By").fill("1");
});

test("each of the other brushes makes the edit that it names", async () => {
  await ada.perch(daemon, 900);
  await ada.tab("Brush");
  await ada.field("Radius").fill("1");
  await ada.type("Pattern", "sand");
  const changes = { Cylinder: 9, Paint: 14, Erase: 14, Lower: 27 };
  for (const [name, count] of Object.entries(changes)) {
    await ada.press(name);
    await ada.click([902, 0, -9]);
    await ada.sees(`${name}: ${count} blocks changed.`);
    await ada.press("Undo");
    await ada.sees(`Undo: ${count} blocks changed.`);
    await settled(ada.page);
  }
  await ada.page.evaluate(() => window.worldd!.client.setBlock([902, 1, -9], "dirt"));
  await ada.press("Smooth");
  await ada.click([902, 1, -9]);
  await ada.sees("Smooth: ");
  expect(await daemon.block([902, 1, -9])).toBe("air");
});

test("a copy that is turned and mirrored lands where its preview was, far from the origin", async () => {
  const x = -20_000_003;
  const ell = await buildEll(x - 9, -17);
  await ada.perch(daemon, x);
  await ada.select(...ell);
  await ada.page.keyboard.press("Control+c");
  await ada.sees("Copied 4 × 1 × 2.");
  await ada.page.keyboard.press("Control+v");
  await ada.click([x + 2, 0, -7]);
  for (const key of ["r", "x", "ArrowRight"]) await ada.page.keyboard.press(key);
  await ada.sees("2 × 1 × 4");
  await pasteAsPreviewed(ada, [x + 3, 1, -7]);
  // A quarter turn puts the red corner in the north-east, and the mirror in the north-west.
  expect(await daemon.block([x + 2, 1, -9])).toBe(RED);
});

test("a dropped .vox is previewed and placed, and its name stays text", async () => {
  const file = await download(daemon, ...(await buildEll(600, 0)), "vox");
  const name = "<img src=x onerror=alert(1)>.vox";
  await ada.perch(daemon, 200);
  await ada.press("Close the editor");
  await ada.drop(name, file);
  await ada.sees(`${name} is in your clipboard.`);
  expect(await ada.page.locator(".ed img").count()).toBe(0);
  await ada.click([202, 0, -7]);
  await ada.press("Turn left");
  await ada.sees("2 × 1 × 4");
  expect((await built(200)).blocks).toEqual({});
  await pasteAsPreviewed(ada, [202, 1, -7]);
});

test("a picked .schem is placed by two clicks, and a file of another kind leaves the clipboard alone", async () => {
  const pick = async (name: string, buffer: Buffer) => {
    const [chooser] = await Promise.all([ada.page.waitForEvent("filechooser"), ada.press("Open a file…")]);
    await chooser.setFiles({ name, mimeType: "application/octet-stream", buffer });
  };
  await ada.perch(daemon, 300);
  await ada.tab("Paste");
  await pick("ell.schem", await download(daemon, ...(await buildEll(700, 0)), "schem"));
  await ada.sees("ell.schem is in your clipboard.");
  await pick("notes.schem", Buffer.from("These are no blocks at all."));
  await ada.sees("notes.schem: the file is in no format that a clipboard takes");
  await ada.click([302, 0, -7]);
  await ada.click([302, 0, -7]);
  await ada.sees("Paste: 5 blocks changed.");
  expect(await built(300)).toMatchObject({ min: [300, 1, -8], max: [303, 1, -7] });
});

test("cancelling an upload gives up what waits behind it, and nothing is shown as the clipboard", async () => {
  const file = await download(daemon, ...(await buildEll(1500, -9)), "schem");
  await ada.page.route("**/clipboard?*", (route) => route.request().method() === "PUT" || route.continue());
  await ada.drop("slow.schem", file);
  await ada.select([1500, 1, -9], [1503, 1, -8]);
  await ada.press("Cut");
  await ada.press("Cancel");
  await ada.page.getByRole("progressbar").waitFor({ state: "hidden" });
  await ada.sees("slow.schem: cancelled.");
  await ada.page.unrouteAll();
  expect(await daemon.block([1500, 1, -9])).toBe(RED);
  await ada.tab("Paste");
  await ada.sees("Nothing to paste");
});

test("the operator's clipboard outlasts a reload, and a huge one is only outlined", async () => {
  await ada.select([0, -20, 0], [3, -19, 4]);
  await ada.press("Copy");
  await ada.sees("Copied 4 × 2 × 5.");
  await ada.page.evaluate(() => window.worldd!.client.close());
  await ada.page.reload();
  await settled(ada.page);
  for (const key of ["b", "t", "t"]) await ada.page.keyboard.press(key);
  await ada.sees("4 × 2 × 5");

  await ada.select([0, -176, 0], [159, -1, 159]);
  await ada.press("Copy");
  await ada.tab("Paste");
  await ada.sees("only its outline is shown");
});

test("a finger selects with two taps", async () => {
  const guest = await Builder.join(browser, daemon, { context: { ...WINDOW, hasTouch: true } });
  await guest.perch(daemon, 1000);
  await guest.page.touchscreen.tap(...(await guest.spot(topOf([1000, 0, -10]))));
  await guest.sees("Now click the opposite corner.");
  await guest.page.touchscreen.tap(...(await guest.spot(topOf([1002, 0, -9]))));
  await guest.sees("3 × 1 × 2 = 6 cells");
  await guest.panel.getByRole("button", { name: "Fill" }).tap();
  await guest.sees("Fill: 6 blocks changed.");
  await guest.page.close();
});

test("two builders each have their own selection, clipboard and undo", async () => {
  const ell = await buildEll(391, -17);
  await daemon.fill([408, 1, -17], [409, 1, -17], "sand");
  const guest = await Builder.join(browser, daemon, {});
  await Promise.all([ada.perch(daemon, 410), guest.perch(daemon, 400)]);
  await Promise.all([ada.select([408, 1, -17], [409, 1, -17]), guest.select(...ell)]);
  await Promise.all([ada.press("Copy"), guest.press("Copy")]);
  await Promise.all([ada.sees("Copied 2 × 1 × 1."), guest.sees("Copied 4 × 1 × 2.")]);

  // A guest's preview comes from the chunks in view, as the HTTP API is not theirs.
  await guest.tab("Paste");
  await guest.sees("Only the operator can place files.");
  await guest.click([402, 0, -7]);
  await guest.page.keyboard.press("Shift+R");
  await pasteAsPreviewed(guest, [402, 1, -7]);
  await ada.tab("Paste");
  await ada.click([413, 0, -7]);
  await ada.press("Paste");
  await ada.sees("Paste: 2 blocks changed.");

  await guest.press("Undo");
  await guest.sees("Undo: 5 blocks changed.");
  expect((await census(daemon, [395, 1, -12], [420, 1, -2])).blocks).toEqual({ sand: 2 });
  expect(pageErrors(guest.page)).toEqual([]);
  await guest.page.close();
});
