/** The controls for values that have no parts. */

import type { Kind, Value } from "worldd-client";
import { el } from "../../dom";
import { type Notation, notationOf } from "./values";

/** Longer text and bytes would make the page crawl. */
const MAX_TYPED_LENGTH = 16_384;

export interface Control {
  readonly element: HTMLElement;
  /** Whether it needs lines of its own under its label. */
  readonly isTall?: boolean;
  show(value: Value): void;
}

/** Where a control's value lives. */
export interface Slot {
  /** Such as `gadget.range.low`. */
  readonly path: string;
  /**
   * Writes what `edit` makes of the newest value, so that the parts which others have changed meanwhile stay. It
   * gives whether that was sent. If `edit` throws, the message is shown.
   */
  change(edit: (old: Value) => Value): boolean;
  /** Shows a remark under the field, or takes it away. */
  remark(text?: string): void;
}

export function typedControl(kind: Kind, slot: Slot): Control {
  return textControl(notationOf(kind), slot, {
    hasLines: kind.type === "text",
    isFixed: kind.type === "opaque",
  });
}

/** A field that keeps what is being typed in it, whatever the server sends, until it is left. */
export function textControl(
  { format, parse, help }: Notation,
  slot: Slot,
  { hasLines = false, isFixed = false } = {},
): Control {
  const props = { title: help, spellcheck: false, "aria-label": slot.path };
  // An `input` would drop line breaks.
  const input: HTMLInputElement | HTMLTextAreaElement = hasLines
    ? el("textarea", { ...props, rows: 1 })
    : el("input", { ...props, type: "text" });
  let [newest, isTyping] = ["", false];
  const follow = () => {
    isTyping = false;
    input.classList.remove("ed-typing");
    // Setting the same text again would move the caret.
    if (input.value !== newest) input.value = newest;
  };
  input.oninput = () => {
    isTyping = true;
    input.classList.add("ed-typing");
  };
  input.onblur = () => {
    // A field is also blurred when its window is, and then it stays the active one.
    if (!isTyping || document.activeElement === input) return;
    const text = input.value;
    if (!slot.change(() => parse(text))) return;
    newest = format(parse(text));
    follow();
  };
  input.onkeydown = (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    slot.remark();
    follow();
  };
  return {
    element: input,
    show(value) {
      const length = typeof value === "string" || value instanceof Uint8Array ? value.length : 0;
      const isLong = length > MAX_TYPED_LENGTH;
      const text = isLong ? `Too long to show: ${length.toLocaleString("en")}` : format(value);
      if (isTyping && text !== newest)
        slot.remark(`Meanwhile it became ${text.slice(0, 80)}. Esc keeps that.`);
      newest = text;
      input.readOnly = isLong || isFixed;
      if (!isTyping) follow();
    },
  };
}

export function checkControl(path: string, changed: (isOn: boolean) => void): Control {
  const input = el("input", { type: "checkbox", "aria-label": path, onchange: () => changed(input.checked) });
  return { element: input, show: (value) => (input.checked = Boolean(value)) };
}

export function menuControl(path: string, names: readonly string[], chosen: (name: string) => void): Control {
  const options = names.map((value) => el("option", { value }, value));
  const menu = el("select", { "aria-label": path, onchange: () => chosen(menu.value) }, ...options);
  return {
    element: menu,
    show(value) {
      // Not unless it differs, or the open menu would jump under the pointer.
      if (menu.value !== value) menu.value = value as string;
    },
  };
}
