import type { Browser } from "playwright-core";
import type { Fields } from "worldd-client";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { Daemon, frames, launch, pageErrors } from "../support";
import { Builder, download } from "./builder";

const HOSTILE = "<img src=x onerror=alert(1)>";

let daemon: Daemon;
let browser: Browser;
let ada: Builder;
let ben: Builder;

beforeAll(async () => {
  daemon = await Daemon.start({ example: "playground", config: "[guests]\nundo = true\n" });
  browser = await launch();
  ada = await Builder.join(browser, daemon);
  ben = await Builder.join(browser, daemon, { operator: true, params: { name: `Ben ${HOSTILE}` } });
  for (const builder of [ada, ben]) await builder.tab("Nodes");
});

afterEach(() => {
  const pages = browser.contexts().flatMap((context) => context.pages());
  expect(pages.flatMap(pageErrors)).toEqual([]);
});

afterAll(async () => {
  await browser?.close();
  await daemon?.close();
});

function inspect(builder: Builder, name: string): Promise<void> {
  return builder.panel.getByRole("tree").getByRole("button", { name }).click();
}

/** The gadget's fields as the server has sent them to someone. */
function gadget({ page }: Builder): Promise<Fields> {
  return page.evaluate(() => window.worldd!.client.world.find("gadget")!.traits.gadget!);
}

test("the tree folds and filters, a node can be visited, and a click in the world picks one", async () => {
  const tree = ada.panel.getByRole("tree");
  await ada.sees("lantern", tree);
  await tree.getByRole("treeitem").filter({ hasText: "ship" }).getByLabel("Fold or unfold").click();
  expect(await tree.innerText()).not.toContain("lantern");
  await ada.type("Find nodes", "crate");
  expect(await tree.getByRole("treeitem").allInnerTexts()).toEqual(["crate 0", "crate 1", "crate 2"]);
  await ada.type("Find nodes", "");

  // Both have joined in one spot, so Ben would be in the way of the click.
  await inspect(ben, "crate 0");
  await ben.press("Go there");
  const id = await ben.page.evaluate(() => window.worldd!.client.world.player!.id);
  await ada.page.waitForFunction((id) => window.worldd!.client.shown(id)!.position[0] > 4, id);
  await ada.page.evaluate(() => window.worldd!.face(Math.PI / 4, -0.2));
  await frames(ada.page);
  await ada.click([-3, 0.5, -3]);
  await ada.sees("gadget", ada.inspector.getByRole("heading"));
});

test("every kind of field is edited by its schema, and reaches another player", async () => {
  await inspect(ada, "gadget");
  expect(await ada.field("gadget.serial").inputValue()).toBe("18446744073709551615");
  const typed = {
    level: "200",
    serial: "18446744073709551614",
    weight: "-0.125",
    charge: "0.2",
    label: "Grüße",
    secret: "ff00",
    "target.y": "7.5",
    "facing.yaw": "90",
    "scores.2": "33",
    "range.high": "12",
    "power.battery.volts": "9",
  };
  for (const [path, text] of Object.entries(typed)) await ada.type(`gadget.${path}`, text);
  await ada.field("gadget.enabled").click();
  await ada.field("gadget.color").selectOption("blue");
  await ada.press("Remove gadget.scores.0");
  await ada.press("Add to gadget.scores");
  await expect
    .poll(() => gadget(ben))
    .toMatchObject({
      enabled: false,
      level: 200,
      serial: 2n ** 64n - 2n,
      weight: -0.125,
      charge: 0.2,
      label: "Grüße",
      secret: Uint8Array.of(255, 0),
      color: "blue",
      target: [1, 7.5, 3],
      facing: [0, Math.SQRT1_2, 0, Math.SQRT1_2].map((part) => expect.closeTo(part, 3)),
      scores: [20, 33, 0],
      range: { low: -1, high: 12 },
      power: { variant: "battery", value: { volts: 9 } },
    });

  const id = await ada.page.evaluate(() => window.worldd!.client.world.find("mob")!.id);
  await ada.field("gadget.power").selectOption("off");
  await ada.field("gadget.friend is given").click();
  await ada.type("gadget.friend", String(id));
  await expect.poll(() => gadget(ben)).toMatchObject({ power: { variant: "off" }, friend: id });
});

test("another's change shows at once, but for the field that is being typed in", async () => {
  for (const builder of [ada, ben]) await inspect(builder, "gadget");
  await ada.field("gadget.range.low").fill("-5");
  await ben.type("gadget.range.low", "1");
  await ben.type("gadget.range.high", "77");
  await expect.poll(() => ada.field("gadget.range.high").inputValue()).toBe("77");
  await ada.sees("Meanwhile it became 1.", ada.inspector);
  await ada.page.keyboard.type("0\n");
  await expect.poll(() => ben.field("gadget.range.low").inputValue()).toBe("-50");
  expect((await gadget(ben)).range).toEqual({ low: -50, high: 77 });

  await ada.field("gadget.range.low").fill("3");
  await ada.page.keyboard.press("Escape");
  expect(await ada.field("gadget.range.low").inputValue()).toBe("-50");
  expect((await gadget(ada)).range).toEqual({ low: -50, high: 77 });
});

test("a value that does not fit stays to be mended, and one that the game refuses goes back", async () => {
  await inspect(ada, "gadget");
  await ada.type("gadget.level", "300");
  await ada.sees("300 is not from 0 to 255", ada.inspector);
  expect(await ada.field("gadget.level").inputValue()).toBe("300");

  const before = await ada.field("gadget.label").inputValue();
  await ada.type("gadget.label", "forbidden");
  await ada.sees("the game does not allow that", ada.inspector);
  await expect.poll(() => ada.field("gadget.label").inputValue()).toBe(before);
});

test("markup in a node's name, a player's name and a field stays text", async () => {
  await inspect(ben, "gadget");
  await ben.type("gadget.label", HOSTILE);
  await expect.poll(async () => (await gadget(ada)).label).toBe(HOSTILE);
  await daemon.api("copy", { min: [-3, 1, -3], max: [-3, 1, -3] });
  const { blocks } = await daemon.api<{ blocks: string }>("clipboard");
  await daemon.api("edits", {
    ops: [{ op: "paste", at: [3, 1, 3], blocks: renamed(blocks, "gadget", HOSTILE) }],
  });

  await ada.sees(`Ben ${HOSTILE}`);
  await ada.press(HOSTILE);
  await expect.poll(() => ada.inspector.getByRole("heading").innerText()).toBe(HOSTILE);
  expect(await ada.field("gadget.label").inputValue()).toBe(HOSTILE);
  expect(await ada.page.locator("img[src=x]").count()).toBe(0);
});

test("a guest is told why there are no tools, and may write only their own fields", async () => {
  // Three pages that draw in software would crawl.
  await ben.page.close();
  const guest = await Builder.join(browser, daemon, { params: { name: "Cleo" } });
  await guest.sees("Guests may not make bulk edits on this server.");
  await guest.tab("Nodes");
  await inspect(guest, "gadget");
  expect(await guest.field("gadget.level").isDisabled()).toBe(true);
  await inspect(guest, "Cleo");
  await guest.type("mood.motto", "Onwards");
  await inspect(ada, "Cleo");
  await expect.poll(() => ada.field("mood.motto").inputValue()).toBe("Onwards");
});

test("a dropped .scene brings its nodes, and the filter finds those that a long tree leaves out", async () => {
  for (const page of browser.contexts().flatMap((context) => context.pages())) {
    if (page !== ada.page) await page.close();
  }
  const gadgets = () =>
    ada.page.evaluate(() =>
      [...window.worldd!.client.world.nodes.values()]
        .filter(({ name }) => name === "gadget")
        .map(({ id }) => id),
    );
  const before = (await gadgets()).length;
  await ada.drop("gadget.scene", await download(daemon, [-3, 1, -3], [-3, 1, -3], "scene"));
  await ada.sees("It has 1 node too");
  await ada.type("Corner y", "5");
  await ada.press("Paste");
  await expect.poll(gadgets).toHaveLength(before + 1);
  await ada.sees("Paste: 0 blocks changed.");

  await daemon.api("copy", { min: [-3, 1, -3], max: [-3, 1, -3] });
  const ops = Array.from({ length: 310 }, (_, at) => ({ op: "paste", at: [at % 16, 9, at >> 4] }));
  await daemon.api("edits", { ops });
  await expect.poll(gadgets).toHaveLength(before + 311);
  await ada.tab("Nodes");
  await ada.sees("The first 300 are listed.");
  expect(await ada.panel.locator("[role=treeitem]").count()).toBe(300);
  const newest = Math.max(...(await gadgets()));
  await ada.type("Find nodes", String(newest));
  await inspect(ada, "gadget");
  await ada.sees(`Node ${newest} at`, ada.inspector);
});

test("a long list shows in pages, and an item that is added shows at once", async () => {
  // No game here has a long list, so the page is told of one, whose writes go nowhere.
  await ada.page.evaluate(() => {
    const { client } = window.worldd!;
    const fields = { items: Array.from({ length: 64 }, (_, index) => index) };
    const kind = { type: "list", maxItems: 1000, of: { type: "u8" } };
    const schemas = { traits: [{ name: "bag", fields: [{ name: "items", kind }] }], commands: [] };
    const { transform } = client.world.player!;
    const node = { id: 1, name: "bag", tags: [], transform, traits: { bag: fields } };
    const world = Object.create(client.world, { schemas: { value: schemas }, node: { value: () => node } });
    Object.assign(client, {
      world,
      write: (...[, , , items]: unknown[]) => Object.assign(fields, { items }),
    });
  });
  await ada.press("Show more of 64");
  await ada.press("Add to bag.items");
  await ada.type("bag.items.64", "7");
  await frames(ada.page);
  expect(await ada.field("bag.items.64").inputValue()).toBe("7");
  expect(await ada.inspector.getByRole("textbox").count()).toBe(65);
});

/** Gives another name to the node in a volume of one cell of air near the origin, as no request can do that. */
function renamed(blocks: string, from: string, to: string): string {
  const uint = (value: number): string =>
    value < 128 ? String.fromCharCode(value) : String.fromCharCode(128 | (value & 127)) + uint(value >> 7);
  const sized = (text: string) => uint(text.length) + text;
  // The box and the two counts take eight bytes, and the length of the nodes two.
  const [head, nodes] = [atob(blocks).slice(0, 8), atob(blocks).slice(10)];
  expect(head + sized(nodes)).toBe(atob(blocks));
  return btoa(head + sized(nodes.replace(sized(from), sized(to))));
}
