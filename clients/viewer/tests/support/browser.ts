import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import {
  type Browser,
  type BrowserContext,
  type BrowserContextOptions,
  chromium,
  type Page,
} from "playwright-core";
import { PNG } from "pngjs";
import { type Daemon, PATIENCE_MS } from "./daemon";

export interface PageOptions {
  /** The page's URL parameters. By default `radius` is 2 and `horizon` is 0, since drawing in software is slow. */
  params?: Record<string, string | number>;
  /** Whether to come by a login link. */
  operator?: boolean;
  /** A context to share with other pages, or the options of a new one. By default its window is 640 by 400. */
  context?: BrowserContext | BrowserContextOptions;
  /** Runs in the page before its own scripts. */
  before?: () => void;
}

const errors = new WeakMap<Page, string[]>();

/** Starts `$CHROMIUM`, or the `chromium` on the path, drawing in software. */
export function launch(args: string[] = []): Promise<Browser> {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => [join(folder, "chromium"), join(folder, "chromium-browser")]);
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("chromium is missing: install it, or set CHROMIUM");
  return chromium.launch({
    executablePath,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--no-first-run",
      "--use-angle=swiftshader-webgl",
      "--enable-unsafe-swiftshader",
      ...args,
    ],
  });
}

/** Opens the viewer, and waits until the player stands in the world with all of the view drawn. */
export async function play(browser: Browser, daemon: Daemon, options: PageOptions = {}): Promise<Page> {
  const page = await visit(browser, options.operator ? await daemon.loginLink() : daemon.url, options);
  await settled(page);
  return page;
}

/** Opens an address, and waits for nothing but the document. */
export async function visit(browser: Browser, address: string, options: PageOptions = {}): Promise<Page> {
  const { context = {}, params, before } = options;
  const page = await ("newPage" in context
    ? context.newPage()
    : browser.newPage({ viewport: { width: 640, height: 400 }, ...context }));
  page.setDefaultTimeout(PATIENCE_MS);
  const seen: string[] = [];
  errors.set(page, seen);
  page.on("pageerror", (error) => seen.push(error.stack ?? error.message));
  page.on("console", (line) => {
    if (/Content Security Policy|THREE\./.test(line.text())) seen.push(line.text());
  });
  if (before) await page.addInitScript(before);
  const url = new URL(address);
  for (const [name, value] of Object.entries({ radius: 2, horizon: 0, ...params })) {
    url.searchParams.set(name, String(value));
  }
  await page.goto(url.href);
  return page;
}

/** Waits until the page is connected and has drawn every chunk of its view. */
export async function settled(page: Page): Promise<void> {
  try {
    await page.waitForFunction(() => {
      if (!window.worldd?.isSettled()) return false;
      if (window.worldd.stage.stats.drawCalls === 0) throw new Error("it claims to, but has drawn nothing");
      return true;
    });
  } catch (cause) {
    const text = await page.locator("body").innerText();
    throw new Error(`the page never settled. It says:\n${text}\n${pageErrors(page).join("\n")}`, { cause });
  }
  await frames(page);
}

/** Waits until the page has drawn that many more frames. */
export async function frames(page: Page, count = 2): Promise<void> {
  await page.evaluate(async (count) => {
    for (let frame = 0; frame < count; frame++) await new Promise(requestAnimationFrame);
  }, count);
}

/** The page's uncaught errors so far, with complaints of three.js and of the content security policy. */
export function pageErrors(page: Page): string[] {
  return errors.get(page) ?? [];
}

/** What the page shows. */
export async function picture(page: Page): Promise<PNG> {
  return PNG.sync.read(await page.screenshot());
}

/** The mean red, green and blue of a small square, whose middle is given in shares of the width and height. */
export function colorAt(image: PNG, across: number, down: number, side = 9): [number, number, number] {
  const left = Math.round(across * image.width - side / 2);
  const top = Math.round(down * image.height - side / 2);
  const mean = (channel: number) => {
    let sum = 0;
    for (let y = top; y < top + side; y++) {
      for (let x = left; x < left + side; x++) sum += image.data[4 * (y * image.width + x) + channel]!;
    }
    return sum / side ** 2;
  };
  return [mean(0), mean(1), mean(2)];
}
