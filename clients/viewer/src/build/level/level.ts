/** Reads a level's file. The daemon judges whether it is valid, so this takes what it can. */

import type { Node } from "jsonc-parser";
import type { Cell } from "../box";
import { type Json, keyOf, memberOf, plainKey, treeOf, valueOf } from "./json";
import { itemsOf, tripleOf, wordOf } from "./spelling";

/** Its names and keys are in lower case, as the game has them. */
export interface Actor {
  readonly name: string;
  readonly class: string;
  /** In the parent's frame. */
  readonly at: Cell;
  /** Yaw, pitch and roll in degrees. */
  readonly turn: Cell;
  readonly parent?: string;
  readonly tags: readonly string[];
  /** Those that the file gives. */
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
  const [turn, tags, properties] = [read("turn"), read("tags"), memberOf(node, "properties")];
  const members = properties?.type === "object" ? properties.children! : [];
  return {
    name: wordOf(read("name")),
    class: wordOf(read("class")),
    at: tripleOf(read("at")),
    turn: tripleOf(typeof turn === "object" ? turn : [turn ?? 0]),
    parent: wordOf(read("parent")) || undefined,
    tags: itemsOf(tags).map(String),
    properties: new Map(members.map((each) => [plainKey(keyOf(each)), valueOf(each.children![1]!)])),
  };
}

/** A name like `wanted` that is not taken: `coin`, then `coin_2`, and after `coin_7` comes `coin_8`. */
export function freeName(taken: ReadonlySet<string>, wanted: string): string {
  let name = wordOf(wanted)
    .replace(/[^\w.-]/g, "_")
    .slice(0, MAX_NAME_LENGTH);
  const [, stem = `${name}_`, digits = "1"] = /^(.*?)(\d{1,9})$/.exec(name) ?? [];
  for (let count = Number(digits) + 1; taken.has(name); count++) {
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
