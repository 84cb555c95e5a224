// The nine places of the screen, and the buttons that stand for widgets' keys.

import { arrange, el, setText } from "../../dom";
import { keyName } from "../../play/keys";
import { publishSize } from "./patch";
import type { Pressing } from "./pressing";
import type { Toggles } from "./toggles";
import { type Placed, rowsOf, SCREEN_ANCHORS, type ScreenAnchor } from "./widget";

export class Screen {
  readonly elements: HTMLElement[];
  private readonly stacks = Object.fromEntries(
    SCREEN_ANCHORS.map((anchor) => [anchor, el("div", { className: "kit-stack", "data-anchor": anchor })]),
  ) as Record<ScreenAnchor, HTMLDivElement>;
  private rows = new Map<string, HTMLElement>();
  private readonly toggleRow = el("div", { className: "kit-row kit-toggles" });
  private buttons = new Map<string, HTMLElement>();

  constructor(
    private readonly toggles: Toggles,
    private readonly pressing: Pressing,
  ) {
    const { top_left, top, top_right, left, center, right, bottom_left, bottom, bottom_right } = this.stacks;
    const head = el("div", { className: "kit-band kit-head" }, top_left, top, top_right);
    const foot = el("div", { className: "kit-band kit-foot" }, bottom_left, bottom, bottom_right);
    this.elements = [left, right, head, foot, center];
    for (const [name, element] of Object.entries({ head, foot, ...this.stacks })) {
      publishSize(element, `kit-${name.replace("_", "-")}`);
    }
  }

  /** `draw` gives a widget's element. */
  arrange(widgets: readonly Placed[], draw: (widget: Placed) => HTMLElement): void {
    const before = this.rows;
    this.rows = new Map();
    this.arrangeToggles();
    for (const anchor of SCREEN_ANCHORS) {
      const rows = [...rowsOf(widgets.filter(({ value }) => value.anchor === anchor))].map(
        ([order, members]) => {
          const name = `${anchor} ${order}`;
          const row = before.get(name) ?? el("div", { className: "kit-row" });
          this.rows.set(name, row);
          arrange(row, members.map(draw));
          return row;
        },
      );
      if (anchor === "top_right" && this.buttons.size > 0) rows.unshift(this.toggleRow);
      arrange(this.stacks[anchor], rows);
    }
  }

  private arrangeToggles(): void {
    const { toggles, buttons: before } = this;
    this.buttons = new Map();
    for (const [key, label] of [...toggles.labels].sort(([a], [b]) => (a < b ? -1 : 1))) {
      if (!label) continue;
      const button = before.get(key) ?? this.toggleButton(key);
      setText(button.lastElementChild as HTMLElement, label);
      button.ariaPressed = String(toggles.isOpen(key));
      this.buttons.set(key, button);
    }
    arrange(this.toggleRow, [...this.buttons.values()]);
  }

  private toggleButton(key: string): HTMLElement {
    const button = el("button", { type: "button" }, el("kbd", {}, keyName(key)), el("span"));
    return this.pressing.add(button, () => this.toggles.toggle(key));
  }
}
