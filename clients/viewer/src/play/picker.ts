import type { Client } from "worldd-client";
import { el } from "../dom";
import type { Stage } from "../render/index";
import { labelOf, search } from "./catalog";
import { blockIcon } from "./hotbar";
import { sheet } from "./sheet";

/** An imported world can have thousands of blocks. */
const MAX_SHOWN = 300;

/** Lets the player find any block of the world's table. */
export class Picker {
  readonly element: HTMLDialogElement;
  private readonly query = el("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    maxLength: 100,
  });
  private readonly grid = el("div", { className: "blocks" });
  private readonly note = el("p", { className: "muted" });
  private readonly icons = new Map<number, HTMLElement>();

  constructor(
    private readonly client: Client,
    private readonly stage: Stage,
    private readonly take: (key: string) => void,
  ) {
    this.element = sheet("Blocks", this.query, this.grid, this.note);
    this.element.classList.add("picker");
    this.query.oninput = () => this.list();
    this.query.onkeydown = (event) => {
      // The key that opened the list may still be down, and would fill the field.
      if (event.repeat && !this.query.value) event.preventDefault();
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      // Left to itself, a search field takes Escape to clear its text.
      event.preventDefault();
      if (event.key === "Escape") this.element.close();
      else this.grid.querySelector("button")?.click();
    };
    client.on("reset", () => this.icons.clear());
    client.on("blocks", () => this.element.open && this.list());
  }

  /** On a touch screen the keyboard would hide the blocks, so there the search field waits to be tapped. */
  open(isTouch: boolean): void {
    this.query.value = "";
    this.list();
    this.element.showModal();
    if (!isTouch) this.query.focus();
  }

  private list(): void {
    const { keys } = this.client.world;
    const found = search(keys, this.query.value);
    this.grid.replaceChildren(...found.slice(0, MAX_SHOWN).map((id) => this.button(id, keys[id]!)));
    this.note.hidden = found.length > 0 && found.length <= MAX_SHOWN;
    this.note.textContent = found.length
      ? `These are the first ${MAX_SHOWN} of ${found.length}. Search to find the others.`
      : "This world has no such block.";
  }

  private button(id: number, key: string): HTMLElement {
    const icon = this.icons.get(id) ?? blockIcon(this.stage, id);
    this.icons.set(id, icon);
    const onclick = () => {
      this.take(key);
      this.element.close();
    };
    return el("button", { title: key, onclick }, icon, el("span", {}, labelOf(key)));
  }
}
