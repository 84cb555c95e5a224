import { readFileSync } from "node:fs";
import type { Locator, Page } from "playwright-core";
import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { Identity } from "worldd-client";
import { colorAt, type Daemon, visit } from "../support/index";
import { bot, serve, useBrowser } from "./playing";

const browser = useBrowser();
const WIDE = { context: { viewport: { width: 1280, height: 800 } } };
const MARKUP = '<img src=x onerror="window.ran=1">';

async function open(daemon: Daemon, tab?: string): Promise<Page> {
  const page = await visit(browser(), daemon.command("dashboard"), WIDE);
  await page.getByText("Ready", { exact: true }).waitFor();
  if (tab) await turnTo(page, tab);
  return page;
}

const turnTo = (page: Page, name: string) => page.getByRole("link", { name }).click();
const panel = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const row = (page: Page, text: string) => page.getByRole("row").filter({ hasText: text });
const figure = (within: Locator, name: string) => within.locator(`dt:text-is("${name}") + dd`).innerText();

/** Clicks a button, fills in its dialog, and waits until the daemon has taken that. */
async function act(within: Locator, name: string, fields: Record<string, string> = {}): Promise<void> {
  await within.getByRole("button", { name, exact: true }).click();
  const dialog = within.page().getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) {
    const control = dialog.locator(`span:text-is("${label}") + *`);
    const isChoice = await control.evaluate((element) => element.tagName === "SELECT");
    await (isChoice ? control.selectOption(value) : control.fill(value));
  }
  await dialog.locator("button.primary").click();
  await dialog.waitFor({ state: "detached" });
}

test("a link logs in once, a token always, and nothing else does", async () => {
  const daemon = await serve();
  const address = daemon.command("dashboard");
  const page = await visit(browser(), address, WIDE);
  await page.getByText("Ready", { exact: true }).waitFor();
  expect(page.url()).not.toContain("login");
  await page.reload();
  await page.getByRole("button", { name: "Log out" }).click();
  await page.reload();
  await page.getByLabel("Token").waitFor();

  await page.goto(page.url() + new URL(address).hash);
  await page.getByText("This login link has been used or has expired.").waitFor();
  for (const [token, outcome] of [
    ["a-guess", "The daemon does not take this token."],
    [` ${daemon.token} `, "Ready"],
  ]) {
    await page.getByLabel("Token").fill(token!);
    await page.keyboard.press("Enter");
    await page.getByText(outcome!, { exact: true }).waitFor();
  }
});

test("a moderator's token gives players and bans alone, and a builder's gives nothing", async () => {
  const daemon = await serve();
  const enter = (name: string, role: string) => {
    const { token } = JSON.parse(daemon.command("token", name, "--role", role, "--json"));
    return visit(browser(), `${daemon.url}/dashboard#token=${token}`, WIDE);
  };
  const [page, eve] = [await enter("Mo", "moderator"), await bot(daemon, { name: "Eve" })];
  await act(row(page, "Eve"), "Kick");
  expect(await page.locator("nav a:visible").allInnerTexts()).toEqual(["Players", "Moderation"]);
  await expect.poll(() => eve.status.error?.code).toBe("kicked");

  const refused = await enter("Bob", "builder");
  await refused.getByLabel("Token").waitFor();
  expect(await refused.getByRole("alert").innerText()).toContain("moderator");
});

test("it shows a game's players, times, traffic, rooms, log and analytics, all as text", async () => {
  const daemon = await serve({ game: "plots", dev: true });
  const page = await open(daemon);
  const main = readFileSync(`${daemon.dataDir}/../game/scripts/main.luau`, "utf8");
  const greeting = `game.on("join", function(player)
    print("welcome", player:name())
    analytics.funnel(player, "door", 1, { label = player:name() })
  end)`;
  daemon.save("scripts/main.luau", `${greeting}\n${main}`);
  await expect.poll(() => daemon.output).toContain("reloaded");
  const [ada] = [await bot(daemon, { name: "Ada" }), await bot(daemon, { name: MARKUP })];

  await expect.poll(() => figure(page.locator(".cards"), "Players")).toBe("2");
  await expect.poll(() => figure(panel(page, "Time by phase"), "sends")).toMatch(/^[1-9<].* [µm]s$/);
  await expect.poll(() => figure(panel(page, "Bandwidth by kind"), "control")).toMatch(/^[1-9].*B\/s$/);
  await expect.poll(() => row(page, "scripts/main.luau:1join").locator("td").nth(4).innerText()).toBe("2");
  expect(await figure(panel(page, "Queues"), "inbox")).toMatch(/^\d+$/);
  expect(await figure(panel(page, "Cache and store"), "cached chunks")).toMatch(/^[1-9][\d,]* in /);
  const [profile] = await Promise.all([
    page.waitForEvent("download"),
    page.getByText("Record a profile").click(),
  ]);
  const { traceEvents } = JSON.parse(readFileSync(await profile.path(), "utf8"));
  expect(traceEvents).toContainEqual(expect.objectContaining({ cat: "turn", name: ada.room }));

  const expectText = async (tab: string, text: string) => {
    await turnTo(page, tab);
    await expect.poll(() => page.locator("main").innerText()).toContain(text);
    expect(await page.locator("img").count()).toBe(0);
  };
  await expectText("Players", MARKUP);
  await page.getByLabel("Search").fill("ADA");
  expect(await page.locator("tbody tr").allInnerTexts()).toEqual([expect.stringContaining(ada.playerId)]);
  await expectText("Rooms", `${ada.room}\tworld\trunning\t2`);
  await expectText("Analytics", `1. ${MARKUP}`);
  await expectText("Logs", `welcome ${MARKUP}`);
  await page.getByLabel("Lines").selectOption("of the daemon");
  expect(await page.getByRole("log").innerText()).toMatch(/^(?![^]*welcome)[^]*reloaded/);

  await Promise.all([ada.close(), daemon.stop()]);
  await page.getByText("The daemon does not answer. This is how it was at").waitFor();
  await daemon.resume();
  await page.getByLabel("Lines").selectOption("all lines");
  await bot(daemon, { name: "Cy" });
  await expectText("Logs", "welcome Cy");
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("its buttons set a role, mute, announce, kick, ban and lift a ban, and the audit log has it", async () => {
  const [daemon, identity] = [await serve(), Identity.generate()];
  const eve = { name: MARKUP, identity };
  const [page, client] = [await open(daemon, "Players"), await bot(daemon, eve)];
  const bystander = await bot(daemon, { name: "Ada" });
  const heard: string[] = [];
  bystander.on("chat", ({ text }) => heard.push(text));
  const listed = async () => {
    const { players } = await daemon.api<{ players: { id: string }[] }>("/v1/players");
    return players.find(({ id }) => id === identity.playerId);
  };

  await act(row(page, MARKUP), "Role", { Role: "visitor" });
  await act(row(page, MARKUP), "Mute", { Reason: "shouting" });
  expect(await listed()).toMatchObject({ role: "visitor", muted: true });
  await act(row(page, MARKUP), "Unmute");
  expect(await listed()).toMatchObject({ muted: false });
  await act(panel(page, "Players"), "Announce", { Text: "back at noon" });
  await expect.poll(() => heard.join()).toContain("back at noon");
  await act(row(page, MARKUP), "Kick", { Reason: "cool off" });
  await expect.poll(() => client.status.error?.reason).toContain("cool off");

  await bot(daemon, eve);
  await act(row(page, MARKUP), "Ban", { Reason: "<b>griefing</b>", For: "1 hour" });
  await expect(bot(daemon, eve)).rejects.toThrow("griefing");
  const { bans } = await daemon.api<{ bans: { until: string }[] }>("/v1/bans");
  expect(Math.round((Date.parse(bans[0]!.until) - Date.now()) / 3_600_000)).toBe(1);

  await turnTo(page, "Moderation");
  const banned = (text: string) => panel(page, "Bans").getByRole("row").filter({ hasText: text });
  expect(await banned(MARKUP).innerText()).toContain("<b>griefing</b>");
  await act(panel(page, "Bans"), "New ban", { Whom: "203.0.113.0/24", For: "ever" });
  expect(await banned("203.0.113.0/24").innerText()).toContain("for ever");
  for (const target of [MARKUP, "203.0.113.0/24"]) await act(banned(target), "Lift");
  await page.getByText("Nobody is banned.").waitFor();
  await bot(daemon, eve);
  expect(await panel(page, "Audit log").innerText()).toMatch(
    /203\.0\.113\.0[^]*griefing[^]*cool off[^]*visitor/,
  );
  expect([await page.locator("main img, main td b").count(), bystander.status.state]).toEqual([
    0,
    "connected",
  ]);

  // A refusal keeps the dialog, with what was typed.
  await page.getByRole("button", { name: "New ban" }).click();
  await page.getByLabel("Whom").fill("Nobody");
  await page.keyboard.press("Enter");
  await expect.poll(() => page.getByRole("dialog").getByRole("alert").innerText()).toContain("Nobody");
});

test("a single daemon has no Cluster tab, and is not asked for one", async () => {
  const page = await open(await serve());
  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.evaluate(() => (location.hash = "cluster"));
  for (let poll = 0; poll < 2; poll++) await page.waitForResponse("**/v1/status");
  expect(await page.locator("nav a:visible").allInnerTexts()).not.toContain("Cluster");
  expect(asked.join()).not.toContain("v1/cluster");
});

test("a cluster's hosts show as text, another game is marked, and a drain asks first", async () => {
  const page = await open(await serve());
  const usual = { region: "eu", version: "0.1.0", game: "one", http: "http://h", draining: false };
  const other = { ...usual, name: `b/${MARKUP}`, game: "two", players: 3, rooms: [MARKUP] };
  const hosts = [other, { ...usual, name: "a", players: 12, rooms: ["main", "arena-7-1"] }];
  hosts.push({ ...other, name: "c", region: "us" });
  const drains: string[] = [];
  await page.route("**/v1/status", async (route) => {
    const status = await (await route.fetch()).json();
    await route.fulfill({ json: { ...status, host: "a" } });
  });
  await page.route("**/v1/cluster", (route) => route.fulfill({ json: { host: "a", hosts, meta: "a" } }));
  await page.route("**/drain", (route) => {
    drains.push(`${route.request().method()} ${new URL(route.request().url()).pathname}`);
    other.draining = true;
    return route.fulfill({ json: { moved: 1 } });
  });
  await turnTo(page, "Cluster");
  const rows = panel(page, "Cluster").locator("tbody tr");
  const cells = async (place: number) => (await rows.nth(place).locator("td").allInnerTexts()).join("|");
  await expect
    .poll(() => cells(0))
    .toBe("a (this host)|eu|serving, keeps the shared values|0.1.0|http://h|12|2|arena-7-1, main|Drain");
  expect(await cells(1)).toBe(
    `${other.name}|eu|serving, has another game|0.1.0|http://h|3|1|${MARKUP}|Drain`,
  );
  expect([await page.locator("tr.alarming").count(), await page.locator("img").count()]).toEqual([1, 0]);

  await rows.nth(1).getByRole("button").click();
  await page.getByRole("button", { name: "Cancel" }).click();
  expect(drains).toEqual([]);
  await act(rows.nth(1), "Drain");
  expect(drains).toEqual([`POST /v1/cluster/hosts/${encodeURIComponent(other.name)}/drain`]);
  await page.getByText("is drained: 1 world moved.").waitFor();
  await expect.poll(() => cells(1)).toContain("|draining,");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("the map follows players and edits, and asks for only so much of the world", async () => {
  const daemon = await serve();
  const client = await bot(daemon, { name: "Ada" });
  await client.teleport([64.5, 1, 64.5]);
  const page = await open(daemon);
  await page.clock.install();
  const [boxes, waiting] = [new Set<string>(), new Set<unknown>()];
  let mostAtOnce = 0;
  page.on("request", (request) => {
    if (!request.url().includes("/map?")) return;
    boxes.add(request.url());
    mostAtOnce = Math.max(mostAtOnce, waiting.add(request).size);
  });
  page.on("response", (response) => waiting.delete(response.request()));
  await turnTo(page, "Map");

  const canvas = page.locator("canvas");
  /** So many blocks east of where the player stood at first. */
  const hue = async (east: number) => {
    const image = PNG.sync.read(await canvas.screenshot());
    const [red, green, blue] = colorAt(image, 0.5 + (2 * east) / image.width, 0.5, 3);
    return red > 240 && green < 100
      ? "player"
      : ["red", "green", "blue"][[red, green, blue].indexOf(Math.max(red, green, blue))];
  };
  await expect.poll(async () => [await hue(0), await hue(-30)]).toEqual(["player", "green"]);
  await canvas.click();
  expect(await page.getByRole("group", { name: "Chosen player" }).innerText()).toMatch(/Ada[^]*Kick/);
  await canvas.click({ position: { x: 5, y: 5 } });
  await client.teleport([14.5, 1, 64.5]);
  await expect.poll(async () => [await hue(0), await hue(-50)]).toEqual(["green", "player"]);
  await daemon.fill([30, 1, 60], [40, 1, 70], "bricks");
  await page.clock.fastForward(10_000);
  await expect.poll(() => hue(-30)).toBe("red");

  // The view is now over 300 km wide.
  const { chunks } = await daemon.api("stats");
  for (let step = 0; step < 9; step++) await page.getByRole("button", { name: "Zoom out" }).click();
  await expect.poll(() => boxes.size).toBeGreaterThanOrEqual(60);
  for (let poll = 0; poll < 3; poll++) await page.waitForResponse("**/v1/players");
  expect([boxes.size <= 66, mostAtOnce, (await daemon.api("stats")).chunks]).toEqual([true, 1, chunks]);
});
