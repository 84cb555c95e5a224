/** Reads a level's file. The daemon judges whether it is valid, so this takes what it can. */

import type { Node } from "jsonc-parser";
import { type Cell, perAxis } from "../box";
import { type Json, isList, keyOf, memberOf, treeOf, valueOf } from "./json";

export interface Actor {
  readonly name: string;
  /** In lower case. */
  readonly class: string;
  /** In the parent's frame. */
  readonly at: Cell;
  /** Yaw, pitch and roll in degrees. */
  readonly turn: Cell;
  readonly parent?: string;
  readonly tags: readonly string[];
  /** Those that the file gives, by their names in lower case. */
  readonly properties: ReadonlyMap<string, Json>;
}

/** The actors by name, in the file's order. */
export type Level = ReadonlyMap<string, Actor>;

export const MAX_NAME_LENGTH = 64;

/** Throws if the text is no level at all. */
export function readLevel(text: string): Level {
  const level = new Map<string, Actor>();
  for (const [index, node] of actorNodes(treeOf(text)).entries()) {
    const actor = actorOf(node);
    if (!actor.name) throw new Error(`$.actors[${index}] has no name`);
    if (level.has(actor.name)) throw new Error(`two actors are named ${actor.name}`);
    level.set(actor.name, actor);
  }
  return level;
}

export function actorNodes(root: Node): Node[] {
  if (root.type !== "object") throw new Error("it is not a JSON object");
  const list = memberOf(root, "actors");
  if (list && list.type !== "array") throw new Error("$.actors is not a list");
  return list?.children ?? [];
}

function actorOf(node: Node): Actor {
  const read = (key: string) => {
    const member = memberOf(node, key);
    return member && valueOf(member);
  };
  const word = (key: string) => [read(key)].find((value) => typeof value === "string");
  const [turn, tags, properties] = [read("turn"), read("tags"), memberOf(node, "properties")];
  const members = properties?.type === "object" ? properties.children! : [];
  return {
    name: word("name") ?? "",
    class: word("class")?.toLowerCase() ?? "",
    at: tripleOf(read("at")),
    turn: tripleOf(typeof turn === "number" ? [turn] : turn),
    parent: word("parent"),
    tags: isList(tags) ? tags.map(String) : [],
    properties: new Map(members.map((each) => [keyOf(each).toLowerCase(), valueOf(each.children![1]!)])),
  };
}

/** Zeros stand in for what is missing. */
export function tripleOf(value: Json | undefined): Cell {
  return perAxis((axis) => (isList(value) && typeof value[axis] === "number" ? value[axis] : 0));
}

/** A name like `wanted` that no actor has: `coin`, then `coin_2`, and after `coin_7` comes `coin_8`. */
export function freeName(level: Level, wanted: string): string {
  const taken = new Set([...level.keys()].map((name) => name.toLowerCase()));
  let name = wanted.replace(/[^\w.-]/g, "_").slice(0, MAX_NAME_LENGTH);
  const [, stem = `${name}_`, digits = "1"] = /^(.*?)(\d{1,9})$/.exec(name) ?? [];
  for (let count = Number(digits) + 1; taken.has(name.toLowerCase()); count++) {
    const number = String(count).padStart(digits.length, "0");
    name = stem.slice(0, MAX_NAME_LENGTH - number.length) + number;
  }
  return name;
}

/** The actor and those above it, nearest first. It ends even if the file has a ring of parents. */
export function lineageOf(level: Level, actor: Actor): Actor[] {
  const line = new Set([actor]);
  for (const { parent } of line) {
    const above = parent === undefined ? undefined : level.get(parent);
    if (above) line.add(above);
  }
  return [...line];
}
