/** A level's file may spell a value in several ways. These read them as the kit does. */

import { type Cell, perAxis } from "../box";
import { type Json, isList } from "./json";

/** A name as the game has it. */
export function wordOf(value: Json | undefined): string {
  return String(value ?? "")
    .trim()
    .toLowerCase();
}

export function numberOf(value: Json | undefined): number {
  return Number(wordOf(value).replace(",", ".")) || 0;
}

/** Zeros stand in for what is missing. */
export function tripleOf(value: Json | undefined): Cell {
  const parts = typeof value === "string" ? value.trim().split(/[\s,]+/) : value;
  if (!parts || typeof parts !== "object") return [0, 0, 0];
  return perAxis((axis) => numberOf(isList(parts) ? parts[axis] : parts["xyz"[axis]!]));
}

export function itemsOf(value: Json | undefined): readonly Json[] {
  if (typeof value === "string") return value.split("|");
  return isList(value) ? value : [];
}

/** The usual form of a value of an argument's type. */
export function usual(type: string, value: Json, itemType = ""): Json {
  switch (type) {
    case "number":
    case "int":
      return numberOf(value);
    case "bool":
      return ["true", "yes", "1"].includes(wordOf(value));
    case "vec3":
      return tripleOf(value);
    case "color":
      return `#${wordOf(value)
        .replace("#", "")
        .replace(/^(.)(.)(.)$/, "$1$1$2$2$3$3")}`;
    case "actor":
      return wordOf(value);
    case "list":
      return itemsOf(value).map((item) => usual(itemType, item));
    default:
      return value;
  }
}
