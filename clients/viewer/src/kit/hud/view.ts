// The elements of one widget, for each of the six kinds.

import { MathUtils } from "three";
import { el, setText } from "../../dom";
import { parseColor } from "../values";
import { setStyle, withChildren } from "./patch";
import type { Pictures } from "./pictures";
import type { Pressing } from "./pressing";
import { fullnessAt, type Widget, wordsAt } from "./widget";

const MAX_PIXELS = 4096;
const SCALES = [0.25, 12] as const;
const USUAL_COLUMNS = 9;
/** Such a cell stands to the right, so that digits line up. */
const FIGURE = /^[-+−$€£]?\d[\d.,:/ ]*(%|ms|s|m)?$/;

export interface ViewContext {
  pictures: Pictures;
  pressing: Pressing;
  press(widget: number, slot: number): void;
}

/** What a kind is made from. `words` holds the widget's text, and `picture` its asset. */
interface Parts extends ViewContext {
  node: number;
  words: HTMLElement;
  picture: HTMLImageElement;
}

interface Body {
  children: HTMLElement[];
  show?(widget: Widget): void;
  tick?(widget: Widget, time: number): void;
}

export class WidgetView {
  readonly element: HTMLElement;
  private readonly parts: Parts;
  private readonly body: Body;
  private widget: Widget | undefined;

  constructor(
    node: number,
    readonly kind: Widget["kind"],
    context: ViewContext,
  ) {
    const words = el("span", { className: "kit-words" });
    this.parts = { ...context, node, words, picture: context.pictures.make() };
    this.body = BODIES[kind](this.parts);
    this.element = el("div", { className: `kit-widget kit-${kind}` }, ...this.body.children);
  }

  /** It is called in each frame, with the room's time. */
  show(widget: Widget, time: number): void {
    if (widget !== this.widget) this.restyle((this.widget = widget));
    setText(this.parts.words, wordsAt(widget, time));
    this.body.tick?.(widget, time);
  }

  private restyle(widget: Widget): void {
    const { element, parts } = this;
    const { offset, size, scale } = widget;
    element.dataset.id = widget.id;
    element.classList.toggle("framed", widget.panel);
    element.classList.toggle("opened", widget.key !== "");
    setStyle(element, "--color", cssColor(widget.color));
    setStyle(element, "--scale", String(MathUtils.clamp(scale || 1, ...SCALES)));
    setStyle(element, "--width", size[0] > 0 ? length(size[0]) : "");
    setStyle(element, "--height", size[1] > 0 ? length(size[1]) : "");
    setStyle(element, "translate", offset.some(Boolean) ? offset.map(length).join(" ") : "");
    if (parts.picture.parentElement) parts.pictures.show(parts.picture, widget.asset);
    this.body.show?.(widget);
  }
}

const BODIES: Record<Widget["kind"], (parts: Parts) => Body> = {
  text: ({ picture, words }) => ({ children: [picture, words] }),

  image: ({ picture, words }) => ({ children: [words, picture] }),

  bar({ picture, words }) {
    const fills = ["kit-trail", "kit-fill"].map((className) => el("div", { className }));
    const track = el("div", { className: "kit-track", role: "progressbar" }, ...fills, words);
    return {
      children: [picture, track],
      show: ({ ends }) => void track.classList.toggle("timed", ends > 0),
      tick(widget, time) {
        const percent = (100 * fullnessAt(widget, time)).toFixed(1);
        if (track.ariaValueNow === percent) return;
        track.ariaValueNow = percent;
        setStyle(track, "--full", `${percent}%`);
      },
    };
  },

  button({ node, picture, words, pressing, press }) {
    const button = pressing.add(el("button", { type: "button" }, picture, words), () => press(node, 0));
    return {
      children: [button],
      show({ disabled, text, label, id }) {
        button.ariaDisabled = String(disabled);
        button.ariaLabel = text ? null : label || id;
      },
    };
  },

  list({ words }) {
    const body = el("tbody");
    return {
      children: [words, el("div", { className: "kit-rows" }, el("table", {}, body))],
      show({ rows }) {
        const columns = Math.max(0, ...rows.map(({ cells }) => cells.length));
        // The first row may name the columns, so the last tells what they hold.
        const figures = rows
          .findLast(({ cells }) => cells.length === columns)
          ?.cells.map((it) => FIGURE.test(it));
        withChildren(body, rows.length, () => el("tr")).forEach((line, at) => {
          const { cells, color } = rows[at]!;
          setStyle(line, "color", cssColor(color));
          withChildren(line, cells.length, () => el("td")).forEach((cell, column) => {
            const span = column === cells.length - 1 ? columns - column : 1;
            setText(cell, cells[column]!);
            (cell as HTMLTableCellElement).colSpan = span;
            cell.classList.toggle("figure", span === 1 && figures?.[column] === true);
          });
        });
      },
    };
  },

  grid({ node, words, pictures, pressing, press }) {
    const grid = el("div", { className: "kit-slots" });
    const makeSlot = (at: number) => {
      const texts = ["kit-label", "kit-count"].map((className) => el("span", { className }));
      const button = el("button", { type: "button", className: "kit-slot" }, pictures.make(), ...texts);
      return pressing.add(button, () => press(node, at + 1), { widget: node, slot: at + 1 });
    };
    return {
      children: [words, grid],
      show({ slots, columns, selected, disabled }) {
        setStyle(grid, "--columns", String(columns || MathUtils.clamp(slots.length, 1, USUAL_COLUMNS)));
        withChildren(grid, slots.length, makeSlot).forEach((button, at) => {
          const { icon, label, count } = slots[at]!;
          const [image, name, figure] = button.children as unknown as [
            HTMLImageElement,
            HTMLElement,
            HTMLElement,
          ];
          pictures.show(image, icon);
          setText(name, label);
          setText(figure, count >= 2 ? String(count) : "");
          button.classList.toggle("filled", Boolean(icon || label || count));
          Object.assign(button, {
            ariaDisabled: String(disabled),
            ariaLabel: label || `Slot ${at + 1}`,
            ariaCurrent: String(at + 1 === selected),
          });
        });
      },
    };
  },
};

/** `--px` is less than a pixel on a small screen. */
function length(pixels: number): string {
  return `calc(${MathUtils.clamp(pixels, -MAX_PIXELS, MAX_PIXELS)} * var(--px))`;
}

function cssColor(text: string): string {
  return parseColor(text) ? text : "";
}
