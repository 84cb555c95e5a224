/** The control for each type of argument. A value that is not given is `null` to them, and shows as an empty field. */

import type { Value } from "worldd-client";
import { el } from "../../dom";
import { perAxis } from "../box";
import { itemsControl } from "../nodes/controls";
import { type Control, type Slot, checkControl, textControl } from "../nodes/leaves";
import { type Notation, notationOf } from "../nodes/values";
import { row } from "../widgets";
import type { Arg } from "./classes";
import { type Json, isSame } from "./json";
import { itemsOf, tripleOf } from "./spelling";

/** What there is to choose from, as of now. */
export type Choices = Record<"actor" | "class" | "asset" | "block", () => readonly string[]>;

export const WORDS: Notation = {
  format: (value) => String(value ?? ""),
  parse: (text) => text.trim() || null,
  help: "",
};

const COLOR: Notation = {
  ...WORDS,
  parse(text) {
    const [, digits] = /^#?([\da-f]{6}|[\da-f]{8}|[\da-f]{3}|)$/.exec(text.trim().toLowerCase()) ?? [];
    if (digits === undefined) throw new Error("Type a colour, such as #ff8800.");
    return digits ? `#${digits.length === 3 ? digits.replace(/./g, "$&$&") : digits}` : null;
  },
  help: "A colour, such as #ff8800",
};

const TABLE: Notation = {
  format: (value) => (value === null ? "" : JSON.stringify(value)),
  parse(text) {
    try {
      return text.trim() ? (JSON.parse(text) as Value) : null;
    } catch (cause) {
      throw new Error('Type JSON, such as {"gold": 3}.', { cause });
    }
  },
  help: "Any JSON",
};

let suggestionLists = 0;

export function inputOf(arg: Arg, slot: Slot, choices: Choices): Control {
  switch (arg.type) {
    case "number":
    case "int":
      return textControl(numberNotation(arg), slot);
    case "bool":
      return checkInput(slot);
    case "text":
      return textControl(textNotation(arg), slot, { hasLines: true });
    case "vec3":
      return tripleInput(["x", "y", "z"], slot, Math.min(Math.max(0, arg.min ?? 0), arg.max ?? Infinity));
    case "color":
      return colorInput(slot);
    case "enum":
    case "actor":
    case "class":
      return menuInput(arg.type === "enum" ? () => arg.choices ?? [] : choices[arg.type], arg.optional, slot);
    case "asset":
    case "block":
      return suggestingInput(choices[arg.type], slot);
    case "list":
      return listInput(
        { ...arg, type: arg.of ?? "table", optional: false, default: undefined },
        slot,
        choices,
      );
    default:
      return textControl(TABLE, slot, { hasLines: true });
  }
}

/** When one part of a value that is not given is typed, the others become `blank`. */
export function tripleInput(names: readonly string[], slot: Slot, blank = 0): Control {
  const notation = { ...notationOf({ type: "f64" }), format: WORDS.format };
  const parts = names.map((name, index) => {
    const change: Slot["change"] = (edit) =>
      slot.change((whole) => {
        const old = tripleOf((whole as Json) ?? [blank, blank, blank]);
        return perAxis((axis) => (axis === index ? (edit(old[axis]) as number) : old[axis]));
      });
    const part = { path: `${slot.path}.${name}`, change, remark: (text?: string) => slot.remark(text) };
    return textControl({ ...notation, help: name }, part);
  });
  const element = row(...parts.map((part) => part.element));
  if (names[0] === "x") element.classList.add("ed-axes");
  return {
    element,
    show: (value) => parts.forEach((part, axis) => part.show((value as Value[] | null)?.[axis] ?? null)),
  };
}

/** A menu whose choices may change. A value that is none of them is listed too, so that it shows. */
export function menuInput(
  names: () => readonly string[],
  mayBeNone: boolean | undefined,
  slot: Slot,
): Control {
  const menu = el("select", {
    "aria-label": slot.path,
    onchange: () => slot.change(() => menu.value || null),
  });
  let listed: string[] = [];
  return {
    element: menu,
    show(value) {
      const [all, given] = [names(), String(value ?? "")];
      const match = all.includes(given)
        ? given
        : all.find((name) => name.toLowerCase() === given.toLowerCase());
      const wanted = [...new Set([...(mayBeNone ? [""] : []), ...(match ? [] : [given]), ...all])];
      if (!isSame(wanted, listed)) {
        listed = wanted;
        const none = mayBeNone ? "none" : "Choose…";
        menu.replaceChildren(...wanted.map((name) => el("option", { value: name }, name || none)));
      }
      if (menu.value !== (match ?? given)) menu.value = match ?? given;
    },
  };
}

function textNotation(arg: Arg): Notation {
  // Only where there is a default does empty text differ from none.
  const parse = (text: string) => (text || arg.default !== undefined ? text : null);
  return { format: WORDS.format, parse, help: "Text. Shift+Enter breaks a line." };
}

function numberNotation({ type, min = -Infinity, max = Infinity }: Arg): Notation {
  const { parse } = notationOf({ type: type === "int" ? "int" : "f64" });
  const bounds = [min > -Infinity && `at least ${min}`, max < Infinity && `at most ${max}`].filter(Boolean);
  const help = `${type === "int" ? "whole " : ""}number${bounds.length ? ` of ${bounds.join(" and ")}` : ""}`;
  return {
    format: WORDS.format,
    parse(text) {
      if (!text.trim()) return null;
      const value = parse(text);
      if (typeof value !== "number") throw new Error("That number is too large.");
      if (value < min || value > max) throw new Error(`Type a ${help}.`);
      return value;
    },
    help: `A ${help}`,
  };
}

function checkInput(slot: Slot): Control {
  const { element, show } = checkControl(slot.path, (isOn) => slot.change(() => isOn));
  return {
    element,
    show(value) {
      show(value);
      (element as HTMLInputElement).indeterminate = value === null;
    },
  };
}

function colorInput(slot: Slot): Control {
  const text = textControl(COLOR, slot);
  const well = el("input", { type: "color", "aria-label": `Pick ${slot.path}` });
  well.onchange = () => {
    slot.change(() => well.value);
    // Or it would keep the keys for walking.
    well.blur();
  };
  return {
    element: el("div", { className: "ed-item" }, well, text.element),
    show(value) {
      text.show(value);
      well.value = /^#[\da-f]{6}/i.exec(String(value))?.[0] ?? "#000000";
    },
  };
}

/** Free text, since a block's key may have a state, and the world's table has only the blocks that it has met. */
function suggestingInput(names: () => readonly string[], slot: Slot): Control {
  const { element, show } = textControl(WORDS, slot);
  const list = el("datalist", { id: `ed-suggestions-${++suggestionLists}` });
  element.setAttribute("list", list.id);
  element.onfocus = () => list.replaceChildren(...names().map((value) => el("option", { value })));
  return { element: el("div", { className: "ed-item" }, element, list), show };
}

/** A new item is an empty row until it has a value, since the game might refuse any that was made up for it. */
function listInput(item: Arg, slot: Slot, choices: Choices): Control {
  let emptyRows = 0;
  const rowsOf = (value: Value) => [...itemsOf(value as Json), ...Array<null>(emptyRows).fill(null)];
  const whole: Slot = {
    path: slot.path,
    change: (edit) =>
      slot.change((old) => {
        const rows = edit(rowsOf(old)) as Json[];
        const given = rows.filter((each) => each !== null);
        emptyRows = rows.length - given.length;
        return isSame(given, itemsOf(old as Json)) ? old : given;
      }),
    remark: (text) => slot.remark(text),
  };
  const items = { control: (part: Slot) => inputOf(item, part, choices), blank: () => null };
  const { element, show } = itemsControl(items, Infinity, whole);
  return { element, isTall: true, show: (value) => show(rowsOf(value)) };
}
