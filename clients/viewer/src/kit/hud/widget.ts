// What a `kit:widget` says, and what follows from that without a page.

import type { Fields, Value } from "worldd-client";
import { withDefaults } from "../values";
import type { Watched } from "../watch";

const KINDS = ["text", "bar", "image", "list", "button", "grid"] as const;
export const SCREEN_ANCHORS = [
  "top_left",
  "top",
  "top_right",
  "left",
  "center",
  "right",
  "bottom_left",
  "bottom",
  "bottom_right",
] as const;
export type ScreenAnchor = (typeof SCREEN_ANCHORS)[number];

const ROW = { cells: [] as Value[], color: "" };
const SLOT = { icon: "", label: "", count: 0 };
const WIDGET = {
  id: "",
  kind: "text",
  anchor: "top_left",
  order: 0,
  offset: [0, 0] as [number, number],
  size: [0, 0] as [number, number],
  text: "",
  color: "",
  scale: 1,
  panel: false,
  value: 0,
  max: 1,
  ends: 0,
  asset: "",
  rows: [] as Value[],
  slots: [] as Value[],
  columns: 0,
  selected: 0,
  key: "",
  label: "",
  pinned: false,
  disabled: false,
  hidden: false,
};
const MAX_ITEMS = 256;
const MAX_CELLS = 16;
/** So that `slot2` comes before `slot10`. */
const IDS = new Intl.Collator("en", { numeric: true });

export type Widget = ReturnType<typeof readWidget>;
export type Slot = typeof SLOT;
/** A widget with its node. */
export type Placed = Watched<Widget>;

export function readWidget(fields: Fields) {
  const read = withDefaults(fields, WIDGET);
  const rows = read.rows.slice(0, MAX_ITEMS).map((row) => withDefaults(row, ROW));
  return {
    ...read,
    kind: KINDS.find((kind) => kind === read.kind) ?? "text",
    anchor: [...SCREEN_ANCHORS, "node" as const].find((anchor) => anchor === read.anchor) ?? "top_left",
    rows: rows.map(({ cells, color }) => ({ cells: cells.slice(0, MAX_CELLS).map(String), color })),
    slots: read.slots.slice(0, MAX_ITEMS).map((slot) => withDefaults(slot, SLOT)),
  };
}

/** The widgets of one anchor as rows by their order, from the top down and each from left to right. */
export function rowsOf(widgets: readonly Placed[]): Map<number, Placed[]> {
  const rows = new Map<number, Placed[]>();
  const sorted = widgets.toSorted(
    (a, b) => a.value.order - b.value.order || IDS.compare(a.value.id, b.value.id) || a.node.id - b.node.id,
  );
  for (const each of sorted) rows.set(each.value.order, [...(rows.get(each.value.order) ?? []), each]);
  return rows;
}

/** A widget's text at a moment of the room's. A countdown shows 0 only once it has ended. */
export function wordsAt({ text, ends }: Pick<Widget, "text" | "ends">, time: number): string {
  if (!text.includes("{")) return text;
  const seconds = Math.max(Math.ceil(ends - time), 0);
  const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return text.replaceAll("{time}", clock).replaceAll("{seconds}", String(seconds));
}

/** How full a bar is at a moment, from 0 to 1. */
export function fullnessAt(
  { value, max, ends }: Pick<Widget, "value" | "max" | "ends">,
  time: number,
): number {
  if (max <= 0) return Number(ends > 0 && time >= ends);
  return Math.min(Math.max(ends > 0 ? 1 - (ends - time) / max : value / max, 0), 1);
}

export function isPressable({ kind }: Widget): boolean {
  return kind === "button" || kind === "grid";
}
