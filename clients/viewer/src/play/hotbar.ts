import type { Client } from "worldd-client";
import { el } from "../dom";
import { publishSize } from "../kit/hud/patch";
import { recall, remember } from "../page/storage";
import type { Stage } from "../render/index";
import { labelOf, resolve } from "./catalog";

const FIRST_BLOCKS = "bricks oak_planks cobblestone glass oak_stairs oak_fence oak_door torch lamp".split(
  " ",
);

/** Nine blocks at hand, of which the player holds one. They are kept by key, since ids last only for a connection. */
export class Hotbar {
  readonly element: HTMLElement;
  private readonly keys: string[];
  private chosen = 0;
  /** Each slot's id in the world's table, if that has its block. */
  private ids: (number | undefined)[] = [];
  private readonly label = el("div", { className: "held" });
  private readonly slots: HTMLButtonElement[];

  constructor(
    private readonly client: Client,
    private readonly stage: Stage,
  ) {
    const kept = recall("localStorage", "hotbar");
    const saved: unknown[] = Array.isArray(kept) ? kept : [];
    this.keys = FIRST_BLOCKS.map((first, slot) => (typeof saved[slot] === "string" ? saved[slot] : first));
    this.slots = this.keys.map((_, slot) =>
      el("button", { className: "slot", "data-key": String(slot + 1), onclick: () => this.choose(slot) }),
    );
    const row = el(
      "div",
      { className: "panel slots", role: "toolbar", "aria-label": "Hotbar" },
      ...this.slots,
    );
    this.element = el("div", { className: "hotbar" }, this.label, row);
    publishSize(this.element, "hotbar");
    client.on("reset", () => (this.ids = []));
    // The table comes in parts, and a slot's own state may be in a later one than its block's first.
    client.on("blocks", () => this.refresh());
    this.refresh();
  }

  /** The held block's key as the table spells it, or `air`. */
  get held(): string {
    if (this.element.hidden) return "air";
    return this.client.world.keys[this.ids[this.chosen] ?? 0] ?? "air";
  }

  /** While it is hidden, the player's hand is empty. */
  show(isShown: boolean): void {
    if (this.element.hidden === !isShown) return;
    this.element.hidden = !isShown;
    this.choose(this.chosen);
  }

  choose(slot: number): void {
    this.chosen = (slot + this.slots.length) % this.slots.length;
    this.slots.forEach((button, at) => (button.ariaCurrent = String(at === this.chosen)));
    this.label.textContent = this.held === "air" ? "" : labelOf(this.held);
    if (this.client.status.state !== "closed") this.client.hold(this.held);
  }

  step(by: number): void {
    this.choose(this.chosen + by);
  }

  /** Puts a block in the chosen slot. */
  take(key: string): void {
    this.keys[this.chosen] = key;
    remember("localStorage", "hotbar", this.keys);
    this.refresh();
  }

  private refresh(): void {
    this.slots.forEach((button, slot) => {
      const key = this.keys[slot]!;
      const id = resolve(this.client.world.keys, key);
      button.title = button.ariaLabel = id === undefined ? "empty" : labelOf(key);
      if (id === undefined) button.replaceChildren();
      else if (id !== this.ids[slot]) button.replaceChildren(blockIcon(this.stage, id));
      this.ids[slot] = id;
    });
    this.choose(this.chosen);
  }
}

/** A block's picture, which fills in once it is drawn. It stays blank if the connection ends first. */
export function blockIcon(stage: Stage, id: number): HTMLCanvasElement {
  const canvas = el("canvas", { className: "icon", width: 0, height: 0 });
  const copy = (icon: HTMLCanvasElement) => {
    [canvas.width, canvas.height] = [icon.width, icon.height];
    canvas.getContext("2d")?.drawImage(icon, 0, 0);
  };
  stage.icon(id).then(copy, () => {});
  return canvas;
}
