/** The small controls that the editor's panels are made of. */

import { type Child, el, setText } from "../dom";
import { type Cell, WORLD, perAxis } from "./box";

/** Each is a path on a grid of 24 by 24. */
const ICONS = {
  select: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5l8-4.5M12 12v9",
  brush: "M20 4c-4 1-8 5-10 9l2 2c4-2 7-7 8-11zM9 15c-3 0-2 4-5 5c4 1 7-1 7-3z",
  paste: "M9 3h6v4H9zM9 5H5v16h14V5h-4M9 12h6M9 16h4",
  nodes: "M3 3h7v5H3zM14 10h7v4h-7zM14 17h7v4h-7zM6 8v11h8M6 12h8",
  level: "M6 21V4M6 4h12l-3 4l3 4H6M3 21h8",
  undo: "M9 5L4 10l5 5M4 10h11a5 5 0 010 10h-4",
  redo: "M15 5l5 5l-5 5M20 10H9a5 5 0 000 10h4",
  fold: "M6 15l6-6l6 6",
  close: "M6 6l12 12M18 6L6 18",
  add: "M12 5v14M5 12h14",
  twist: "M9 6l6 6l-6 6",
};

export type IconName = keyof typeof ICONS;

export function icon(name: IconName): SVGSVGElement {
  const space = "http://www.w3.org/2000/svg";
  const [svg, path] = [document.createElementNS(space, "svg"), document.createElementNS(space, "path")];
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function button(label: string, act: () => unknown, title?: string): HTMLButtonElement {
  return el("button", { type: "button", title, onclick: () => void act() }, label);
}

export function iconButton(
  name: IconName,
  label: string,
  act: () => unknown,
  keys?: string,
): HTMLButtonElement {
  const title = keys ? `${label} (${keys})` : label;
  const props = { className: "ed-icon", title, "aria-label": label, onclick: () => void act() };
  return el("button", { type: "button", ...props }, icon(name));
}

/** Controls side by side, in equal shares. */
export function row(...children: Child[]): HTMLElement {
  return el("div", { className: "ed-row" }, ...children);
}

export function labelled(label: Child, ...controls: Child[]): HTMLElement {
  return el("label", { className: "ed-field" }, el("span", {}, label), ...controls);
}

export function hint(text = ""): HTMLElement {
  return el("p", { className: "ed-hint" }, text);
}

/** A line of help, in which each `[Key]` is drawn as a key. */
export function keysHint(text: string): HTMLElement {
  const parts = text.split(/\[(.+?)\]/).map((part, index) => (index % 2 ? el("kbd", {}, part) : part));
  return el("p", { className: "ed-hint" }, ...parts);
}

/** A section that starts folded. */
export function fold(title: string, ...children: Child[]): HTMLDetailsElement {
  return el("details", {}, el("summary", {}, title), el("div", { className: "ed-stack" }, ...children));
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Buttons of which one is pressed. */
export class Choice<T extends string> {
  readonly element: HTMLElement;
  private readonly buttons: Map<T, HTMLButtonElement>;

  constructor(
    label: string,
    options: readonly T[],
    public value: T,
    private readonly changed?: (value: T) => void,
  ) {
    this.buttons = new Map(options.map((one) => [one, button(capitalised(one), () => this.choose(one))]));
    const props = { className: "ed-choice", role: "group", "aria-label": label };
    this.element = el("div", props, ...this.buttons.values());
    this.mark();
  }

  choose(value: T): void {
    this.value = value;
    this.mark();
    this.changed?.(value);
  }

  private mark(): void {
    for (const [option, one] of this.buttons) one.ariaPressed = String(option === this.value);
  }
}

/** A field for a whole number, which it keeps within a range. */
export class Whole {
  readonly element: HTMLInputElement;

  constructor(
    label: string,
    public value: number,
    min: number,
    max: number,
  ) {
    const range = { min: String(min), max: String(max), value: String(value) };
    this.element = el("input", { type: "number", "aria-label": label, ...range });
    this.element.onchange = () => {
      const typed = Math.round(this.element.valueAsNumber);
      if (!Number.isNaN(typed)) this.value = Math.min(Math.max(typed, min), max);
      this.element.value = String(this.value);
    };
  }
}

/** Three fields for a cell of the world. */
export class CellFields {
  readonly element: HTMLElement;
  private readonly inputs: HTMLInputElement[];
  private typingIn?: HTMLInputElement;

  /** `changed` gets a function that puts the typed number in a cell, since the other fields may be a frame behind. */
  constructor(label: string, changed: (edit: (cell: Cell) => Cell) => void) {
    this.inputs = [..."xyz"].map((name, axis) => {
      const input = el("input", { type: "number", placeholder: name, "aria-label": `${label} ${name}` });
      input.oninput = () => (this.typingIn = input);
      // On leaving too, since typing the number that was shown is no change, even if that number was out of date.
      input.onchange = input.onblur = () => {
        if (this.typingIn !== input) return;
        this.typingIn = undefined;
        const typed = Math.min(Math.max(Math.round(input.valueAsNumber), WORLD.min[axis]!), WORLD.max[axis]!);
        if (!Number.isNaN(typed)) changed((cell) => perAxis((at) => (at === axis ? typed : cell[at])));
      };
      return input;
    });
    const inputs = row(...this.inputs);
    inputs.classList.add("ed-axes");
    this.element = el("div", { className: "ed-field" }, el("span", {}, label), inputs);
  }

  show(cell: Cell | undefined): void {
    this.inputs.forEach((input, axis) => {
      const text = String(cell?.[axis] ?? "");
      if (input === this.typingIn || input.value === text) return;
      input.value = text;
      // Whoever has just tabbed here means to replace it.
      if (input === document.activeElement) input.select();
    });
  }
}

/** A slider with its number beside it. */
export class Slider {
  readonly element: HTMLElement;
  private readonly caption = el("span");
  private readonly figure = el("output");
  private readonly input: HTMLInputElement;

  constructor(label: string, value: number, min: number, max: number) {
    this.input = el("input", { type: "range", min: String(min), max: String(max) });
    this.input.oninput = () => setText(this.figure, this.input.value);
    // A slider that kept the focus would keep the keys for walking too.
    this.input.onpointerup = () => this.input.blur();
    this.element = el("label", { className: "ed-field" }, this.caption, this.input, this.figure);
    this.label = label;
    this.value = value;
  }

  get value(): number {
    return this.input.valueAsNumber;
  }

  set value(value: number) {
    this.input.value = String(value);
    setText(this.figure, this.input.value);
  }

  set label(label: string) {
    setText(this.caption, label);
    this.input.ariaLabel = label;
  }
}
