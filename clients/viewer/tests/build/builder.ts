import type { Browser, Locator, Page } from "playwright-core";
import type { Vec3 } from "worldd-client";
import { expect } from "vitest";
import { type Daemon, type PageOptions, colorAt, frames, picture, play, settled } from "../support";

const [WIDTH, HEIGHT] = [1000, 640];

/** The panels need a window of this size, but drawing in software is slow for each pixel. */
export const WINDOW = { viewport: { width: WIDTH, height: HEIGHT }, deviceScaleFactor: 0.5 };

/** Someone with the editor open, who uses only the mouse and the keys. They look north and down from a glass perch. */
export class Builder {
  readonly panel: Locator;
  readonly inspector: Locator;

  private constructor(readonly page: Page) {
    this.panel = page.getByRole("region", { name: "Editor" });
    this.inspector = page.getByRole("region", { name: "Inspector" });
  }

  static async join(
    browser: Browser,
    daemon: Daemon,
    options: PageOptions = { operator: true },
  ): Promise<Builder> {
    const builder = new Builder(await play(browser, daemon, { context: WINDOW, ...options }));
    await builder.page.keyboard.press("b");
    await builder.panel.waitFor();
    return builder;
  }

  /** Stands 8 above the ground at `x`, with the cells from there to 12 further north in sight. */
  async perch(daemon: Daemon, x: number): Promise<void> {
    await daemon.fill([x, 7, 0], [x, 7, 0], "glass");
    await this.page.evaluate(async (x) => {
      const { client } = window.worldd!;
      await client.teleport([x + 0.5, 8, 0.05]);
      await client.until(() => client.isAtRest && client.body.isOnGround);
      window.worldd!.face(0, -0.8);
    }, x);
    await settled(this.page);
  }

  /** Where a point of the world is in the window. */
  spot(point: Vec3): Promise<[x: number, y: number]> {
    return this.page.evaluate((point) => {
      const { stage } = window.worldd!;
      const { x, y } = stage.toScene(point).project(stage.camera);
      return [((x + 1) / 2) * innerWidth, ((1 - y) / 2) * innerHeight];
    }, point);
  }

  async point(point: Vec3): Promise<void> {
    await this.page.mouse.move(...(await this.spot(point)));
    await frames(this.page);
  }

  /** Clicks the top of a cell. */
  async click(cell: Vec3): Promise<void> {
    await this.point(topOf(cell));
    await this.page.mouse.down();
    await this.page.mouse.up();
  }

  async drag(from: Vec3, to: Vec3): Promise<void> {
    await this.point(from);
    await this.page.mouse.down();
    await this.point(to);
    await this.page.mouse.up();
  }

  async select(min: Vec3, max: Vec3): Promise<void> {
    await this.tab("Select");
    for (const [label, cell] of [
      ["From", min],
      ["To", max],
    ] as const) {
      for (const [axis, name] of [..."xyz"].entries())
        await this.type(`${label} ${name}`, String(cell[axis]));
    }
  }

  field(label: string): Locator {
    return this.page.getByLabel(label, { exact: true });
  }

  async type(label: string, text: string): Promise<void> {
    await this.field(label).fill(text);
    await this.page.keyboard.press("Enter");
  }

  async tab(name: string): Promise<void> {
    await this.panel.getByRole("tab", { name }).click();
  }

  async unfold(title: string): Promise<void> {
    const summary = this.panel.locator("details:not([open]) > summary", { hasText: title });
    if (await summary.count()) await summary.click();
  }

  async press(name: string): Promise<void> {
    await this.page.locator(".ed").getByRole("button", { name, exact: true }).click();
  }

  /** Clicks buttons in one go, so that no answer can come between two of them. */
  async pressAtOnce(...names: string[]): Promise<void> {
    await frames(this.page);
    await this.page.evaluate((names) => {
      const buttons = [...document.querySelectorAll<HTMLElement>(".ed button:not([role=tab])")];
      for (const name of names) buttons.find((one) => (one.ariaLabel ?? one.textContent) === name)!.click();
    }, names);
  }

  async drop(name: string, content: Buffer): Promise<void> {
    const dataTransfer = await this.page.evaluateHandle(
      ({ name, base64 }) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
        return transfer;
      },
      { name, base64: content.toString("base64") },
    );
    await this.page.dispatchEvent("canvas#view", "drop", { dataTransfer });
  }

  async sees(text: string, place = this.panel): Promise<void> {
    await expect.poll(() => place.innerText()).toContain(text);
  }

  /** Waits until the preview of a paste has its blocks. */
  async seesPreview(): Promise<void> {
    await this.page.waitForFunction(
      () => window.worldd!.stage.scene.getObjectByName("preview")?.children.length,
    );
    await frames(this.page);
  }

  /** For each of these cells, the colour that the middle of its top has on the screen. */
  async colors(cells: readonly Vec3[]): Promise<[number, number, number][]> {
    const image = await picture(this.page);
    const spots = await Promise.all(cells.map((cell) => this.spot(topOf(cell))));
    return spots.map(([x, y]) => colorAt(image, x / WIDTH, y / HEIGHT, 3));
  }
}

export function topOf([x, y, z]: Vec3): Vec3 {
  return [x + 0.5, y + 1, z + 0.5];
}

/** A box of the world as a file. */
export async function download(daemon: Daemon, min: Vec3, max: Vec3, format: string): Promise<Buffer> {
  const url = `${daemon.url}/v1/worlds/main/export?min=${min}&max=${max}&format=${format}`;
  const response = await fetch(url, { headers: { authorization: `Bearer ${daemon.token}` } });
  return Buffer.from(await response.arrayBuffer());
}

/** The server's count of each block in a box, and the box around them. */
export function census(daemon: Daemon, min: Vec3, max: Vec3) {
  return daemon.api<{ blocks: Record<string, number>; min: Vec3; max: Vec3 }>(`census?min=${min}&max=${max}`);
}
