/** The classes that the game's script offers, and what their arguments make of an actor's properties. */

import type { Cell } from "../box";
import { type Json, isList, isSame } from "./json";
import type { Actor } from "./level";
import { tripleOf, usual } from "./spelling";

export interface Arg {
  readonly name: string;
  /** One that this version does not know is edited as JSON. */
  readonly type: string;
  readonly default?: Json;
  readonly optional?: boolean;
  readonly help?: string;
  readonly min?: number;
  readonly max?: number;
  readonly choices?: readonly string[];
  /** The type of a list's items. */
  readonly of?: string;
}

export interface ActorClass {
  readonly name: string;
  readonly help?: string;
  readonly args: readonly Arg[];
}

/** By their names in lower case. */
export type Classes = ReadonlyMap<string, ActorClass>;

/** Reads the field `classes` of the trait `kit:editing`. It throws if that is not JSON. */
export function readClasses(text: string): Classes {
  const classes = listOf<ActorClass>(JSON.parse(text)).map((each) => ({
    ...each,
    args: listOf<Arg>(each.args).map((arg) => ({
      ...arg,
      choices: listOf<string>(arg.choices),
      default: arg.type === "list" && arg.default ? listOf<Json>(arg.default) : (arg.default ?? undefined),
    })),
  }));
  return new Map(classes.map((each) => [each.name.toLowerCase(), each]));
}

export function argsOf(classes: Classes, actor: Pick<Actor, "class">): readonly Arg[] {
  return classes.get(actor.class)?.args ?? [];
}

export function isRequired(arg: Arg): boolean {
  return arg.default === undefined && !arg.optional;
}

/** What the actor gets: the file's value, or else the default. */
export function propertyOf(actor: Pick<Actor, "properties">, arg: Arg): Json | undefined {
  const value = actor.properties.get(arg.name.toLowerCase()) ?? arg.default;
  return value === undefined ? undefined : usual(arg.type, value, arg.of);
}

/** Its property `size`, if that is a vector. */
export function sizeIn(classes: Classes, actor: Actor): Cell | undefined {
  const arg = argsOf(classes, actor).find(({ name, type }) => name === "size" && type === "vec3");
  const size = arg && propertyOf(actor, arg);
  return size ? tripleOf(size) : undefined;
}

/** What the file should have for a value, which is nothing for the default. */
export function stored(arg: Arg, value: Json | undefined): Json | undefined {
  if (value === undefined || value === null) return undefined;
  const plain = (each: Json) => (isSame(each, {}) ? [] : usual(arg.type, each, arg.of));
  return arg.default !== undefined && isSame(plain(value), plain(arg.default)) ? undefined : value;
}

/** The arguments whose values are names of actors, or lists of them. */
export function linksOf(classes: Classes, actor: Actor): Arg[] {
  return argsOf(classes, actor).filter(({ type, of }) => (type === "list" ? of : type) === "actor");
}

/** The names that an actor has for one of those. */
export function namesIn(actor: Actor, arg: Arg): string[] {
  const value = propertyOf(actor, arg);
  return (isList(value) ? value : [value]).filter((name) => typeof name === "string");
}

/** An empty table of Luau's comes as `{}`. */
function listOf<T>(value: unknown): T[] {
  return Array.isArray(value) ? (value as T[]) : [];
}
