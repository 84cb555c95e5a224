/** Builds the controls for a value from its kind. They change in place, so that typing goes on undisturbed. */

import type { Fields, Kind, Member, Quat, Value } from "worldd-client";
import { el, setText } from "../../dom";
import { iconButton, row } from "../widgets";
import { type Control, type Slot, checkControl, menuControl, typedControl } from "./leaves";
import { anglesOf, blankOf, rotationOf } from "./values";

/** How many items of a list show at first. Each click shows twice as many. */
const PAGE_ITEMS = 32;

export function controlOf(kind: Kind, slot: Slot): Control {
  switch (kind.type) {
    case "bool":
      return checkControl(slot.path, (isOn) => slot.change(() => isOn));
    case "enum":
      return menuControl(slot.path, kind.names, (name) => slot.change(() => name));
    case "vector":
      return vectorControl(
        kind.of,
        Array.from({ length: kind.length }, (_, index) => "xyzw"[index] ?? `${index}`),
        slot,
      );
    case "quaternion":
      return rotationControl(slot);
    case "record":
      return recordControl(kind.members, slot);
    case "union":
      return unionControl(kind.members, slot);
    case "optional":
      return optionalControl(kind.of, slot);
    case "list":
      return listControl(kind.of, kind.maxItems, slot);
    default:
      return typedControl(kind, slot);
  }
}

/** A control beside its name, or under it. */
export function named(name: string, control: Control): HTMLElement {
  const className = control.isTall ? "ed-value ed-tall" : "ed-value";
  return el("div", { className }, el("span", { title: name }, name), control.element);
}

/** The slot of a part of a value. `change` gets the whole, and a function that makes the new part from the old. */
function partOf(
  slot: Slot,
  name: string,
  change: (whole: Value, edit: (part: Value) => Value) => Value,
): Slot {
  const path = name ? `${slot.path}.${name}` : slot.path;
  return {
    path,
    change: (edit) => slot.change((whole) => change(whole, edit)),
    remark: (text) => slot.remark(text),
  };
}

function itemOf(slot: Slot, name: string, index: number): Slot {
  return partOf(slot, name, (list, edit) => {
    const item = (list as Value[])[index];
    if (item === undefined) throw new Error(`It no longer has an item ${index}.`);
    return (list as Value[]).map((old, at) => (at === index ? edit(item) : old));
  });
}

function vectorControl(kind: Kind, names: readonly string[], slot: Slot): Control {
  const parts = names.map((name, index) => typedControl(kind, itemOf(slot, name, index)));
  parts.forEach((part, index) => (part.element.title = names[index]!));
  return {
    element: row(...parts.map((part) => part.element)),
    show: (value) => parts.forEach((part, index) => part.show((value as Value[])[index]!)),
  };
}

function rotationControl(slot: Slot): Control {
  const inDegrees = partOf(slot, "", (old, edit) => rotationOf(edit(anglesOf(old as Quat)) as number[]));
  const angles = vectorControl({ type: "f64" }, ["yaw", "pitch", "roll"], inDegrees);
  angles.element.classList.add("ed-degrees");
  return { element: angles.element, show: (value) => angles.show(anglesOf(value as Quat)) };
}

function recordControl(members: readonly Member[], slot: Slot): Control {
  const parts = members.map(({ name, kind }) => {
    const part = partOf(slot, name, (old, edit) => ({
      ...(old as Fields),
      [name]: edit((old as Fields)[name]!),
    }));
    return { name, control: controlOf(kind, part) };
  });
  return {
    element: el("div", { className: "ed-parts" }, ...parts.map(({ name, control }) => named(name, control))),
    isTall: true,
    show: (value) => parts.forEach(({ name, control }) => control.show((value as Fields)[name]!)),
  };
}

function unionControl(members: readonly Member[], slot: Slot): Control {
  const kindOf = (variant: Value) => members.find(({ name }) => name === variant)!.kind;
  const names = members.map(({ name }) => name);
  const menu = menuControl(slot.path, names, (variant) =>
    slot.change(() => ({ variant, value: blankOf(kindOf(variant)) })),
  );
  const element = el("div", { className: "ed-either" }, menu.element);
  let shown: { variant: string; control: Control } | undefined;
  return {
    element,
    show(whole) {
      const { variant, value } = whole as { variant: string; value: Value };
      if (shown?.variant !== variant) {
        const content = partOf(slot, variant, (old, edit) => {
          if ((old as Fields).variant !== variant) throw new Error(`It is no longer ${variant}.`);
          return { variant, value: edit((old as Fields).value!) };
        });
        shown?.control.element.remove();
        shown = { variant, control: controlOf(kindOf(variant), content) };
        element.append(shown.control.element);
      }
      menu.show(variant);
      shown.control.show(value);
    },
  };
}

function optionalControl(kind: Kind, slot: Slot): Control {
  const check = checkControl(`${slot.path} is given`, (isOn) =>
    slot.change(() => (isOn ? blankOf(kind) : null)),
  );
  const control = controlOf(
    kind,
    partOf(slot, "", (old, edit) => edit(old ?? blankOf(kind))),
  );
  const none = el("span", { className: "muted" }, "none");
  return {
    element: el("div", { className: "ed-item" }, check.element, none, control.element),
    isTall: control.isTall,
    show(value) {
      check.show(value !== null);
      [none.hidden, control.element.hidden] = [value !== null, value === null];
      if (value !== null) control.show(value);
    },
  };
}

function listControl(kind: Kind, maxItems: number, slot: Slot): Control {
  const item = { control: (part: Slot) => controlOf(kind, part), blank: () => blankOf(kind) };
  const isTall = ["record", "union", "list", "vector", "quaternion"].includes(kind.type);
  return { ...itemsControl(item, maxItems, slot), isTall };
}

/** A list, with buttons that add and remove items. */
export function itemsControl(
  item: { control(slot: Slot): Control; blank(): Value },
  maxItems: number,
  slot: Slot,
): Control {
  const items: { control: Control; element: HTMLElement }[] = [];
  let [list, mostShown]: [readonly Value[], number] = [[], PAGE_ITEMS];
  const rows = el("div", { className: "ed-stack" });
  const add = iconButton("add", `Add to ${slot.path}`, () => {
    // Or the new item would be behind "Show more".
    if (list.length === mostShown) mostShown *= 2;
    slot.change((old) => [...(old as Value[]), item.blank()]);
  });
  // It is no button, since a field that may not be written has all its buttons disabled.
  const more = el("a", { className: "ed-more", role: "button", tabIndex: 0 });
  more.onclick = more.onkeydown = (event: Event) => {
    if (event instanceof KeyboardEvent && event.key !== "Enter") return;
    mostShown *= 2;
    show(list);
  };

  function show(value: Value): void {
    list = value as Value[];
    const count = Math.min(list.length, mostShown);
    for (const { element } of items.splice(count)) element.remove();
    for (let index = items.length; index < count; index++) {
      const control = item.control(itemOf(slot, String(index), index));
      const remove = () => slot.change((old) => (old as Value[]).filter((_, at) => at !== index));
      const parts = [control.element, iconButton("close", `Remove ${slot.path}.${index}`, remove)];
      items.push({ control, element: rows.appendChild(el("div", { className: "ed-item" }, ...parts)) });
    }
    items.forEach(({ control }, index) => control.show(list[index]!));
    add.disabled = list.length >= maxItems;
    setText(more, list.length > count ? `Show more of ${list.length.toLocaleString("en")}` : "");
  }
  return { element: el("div", { className: "ed-list" }, rows, more, add), show };
}
