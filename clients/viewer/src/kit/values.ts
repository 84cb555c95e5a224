// Reads the kit's traits and commands, which a game may declare with fewer fields, more, or other kinds.

import type { Value, WorldNode } from "worldd-client";

/** Red, green, blue and alpha from 0 to 1, as the screen shows them. */
export type Rgba = readonly [red: number, green: number, blue: number, alpha: number];

/** A node's trait in the shape of `defaults`, or nothing if it has no such trait. */
export function traitOf<T extends object>(
  node: Pick<WorldNode, "traits"> | undefined,
  name: string,
  defaults: T,
): T | undefined {
  const fields = node?.traits[name];
  return fields && withDefaults(fields, defaults);
}

/**
 * A value in the shape of `defaults`, which stand in for all that is absent, of another kind, or not finite.
 * A default of `null` takes anything, and one of `[]` any list. Any other list is a vector of that length.
 */
export function withDefaults<T>(value: Value | undefined, defaults: T): T {
  if (value === undefined || value === null) return defaults;
  if (defaults === null) return value as T;
  if (Array.isArray(defaults)) {
    if (!Array.isArray(value)) return defaults;
    return (defaults.length > 0 ? defaults.map((each, at) => withDefaults(value[at], each)) : value) as T;
  }
  if (typeof value !== typeof defaults) return defaults;
  if (typeof value !== "object")
    return typeof value === "number" && !isFinite(value) ? defaults : (value as T);
  const fields = value as Record<string, Value>;
  const entries = Object.entries(defaults as object);
  return Object.fromEntries(entries.map(([name, each]) => [name, withDefaults(fields[name], each)])) as T;
}

/** Reads `#rrggbb` or `#rrggbbaa`. Anything else gives nothing. */
export function parseColor(text: string): Rgba | undefined {
  if (!/^#([0-9a-f]{2}){3,4}$/i.test(text)) return undefined;
  const channel = (at: number) => parseInt(text.slice(at, at + 2) || "ff", 16) / 255;
  return [channel(1), channel(3), channel(5), channel(7)];
}
