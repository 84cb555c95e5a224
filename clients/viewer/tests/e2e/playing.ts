// What the end-to-end tests share: a browser for the file, daemons for a test, and a player's moves.

import { spawn } from "node:child_process";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from "vitest";
import { type Client, connect, type ConnectOptions, type Vec3 } from "worldd-client";
import {
  colorAt,
  Daemon,
  type DaemonOptions,
  frames,
  launch,
  pageErrors,
  picture,
  ROOT,
} from "../support/index";

/** Runs a browser for the tests of a file. After each, its pages must have had no error, and are closed. */
export function useBrowser(args?: string[]): () => Browser {
  let browser: Browser;
  beforeAll(async () => void (browser = await launch(args)));
  afterEach(async () => {
    const errors = browser.contexts().flatMap((context) => context.pages().flatMap(pageErrors));
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(errors).toEqual([]);
  });
  afterAll(() => browser?.close());
  return () => browser;
}

/** Starts a daemon that ends with the test. */
export async function serve(options?: DaemonOptions): Promise<Daemon> {
  const daemon = await Daemon.start(options);
  onTestFinished(() => daemon.close());
  return daemon;
}

/** A player without a browser, who leaves when the test ends. */
export async function bot(daemon: Daemon, options: Partial<ConnectOptions> = {}): Promise<Client> {
  const client = await connect({ url: daemon.url, viewRadius: 1, timeoutSeconds: 60, ...options });
  onTestFinished(() => client.close());
  await client.until(() => client.hasView && client.world.player);
  return client;
}

/** Starts a program that ends with the test, and returns a way to read all that it has printed. */
export function run(program: string, args: string[]): () => string {
  const child = spawn(program, args, { cwd: ROOT, env: { ...process.env, PYTHONUNBUFFERED: "1" } });
  let output = "";
  child.on("error", (error) => (output += error.message));
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  onTestFinished(() => void child.kill("SIGKILL"));
  return () => output;
}

export function feet(page: Page): Promise<Vec3> {
  return page.evaluate(() => window.worldd!.client.position);
}

/** Where the server has the player, once they have stopped. */
export async function restingPlace(page: Page): Promise<Vec3> {
  await frames(page);
  await page.waitForFunction(() => window.worldd!.client.isAtRest);
  return feet(page);
}

export async function face(page: Page, yaw: number, pitch: number): Promise<void> {
  await page.evaluate(([yaw, pitch]) => window.worldd!.face(yaw!, pitch!), [yaw, pitch]);
  await frames(page);
}

/** Holds a key until the player's feet are somewhere. */
export async function holdUntil(page: Page, key: string, isThere: (feet: Vec3) => boolean): Promise<void> {
  await page.keyboard.down(key);
  await expect.poll(() => feet(page)).toSatisfy(isThere);
  await page.keyboard.up(key);
}

export async function captureMouse(page: Page): Promise<void> {
  const { width, height } = page.viewportSize()!;
  await page.mouse.click(width / 2, height / 2);
  await page.waitForFunction(() => document.pointerLockElement);
}

/** Clicks once where the mouse is. Both halves are sent together, so a slow machine can't make a hold of it. */
export async function click(page: Page, button: "left" | "right" | "middle"): Promise<void> {
  await Promise.all([page.mouse.down({ button }), page.mouse.up({ button })]);
  await frames(page, 4);
}

/** The cell that the player points at. */
export async function target(page: Page): Promise<Vec3> {
  return (await page.waitForFunction(() => window.worldd!.hands.target?.cell)).jsonValue() as Promise<Vec3>;
}

export function above([x, y, z]: Vec3): Vec3 {
  return [x, y + 1, z];
}

/** Which channel is clearly the strongest at a place of the window, given in shares of its width and height. */
export async function hueAt(page: Page, across: number, down: number): Promise<string> {
  const color = colorAt(await picture(page), across, down, 21);
  const [strongest, second] = color.toSorted((a, b) => b - a);
  return strongest! - second! > 12 ? ["red", "green", "blue"][color.indexOf(strongest!)]! : `grey ${color}`;
}
