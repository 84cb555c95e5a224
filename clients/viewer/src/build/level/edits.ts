/** The edits of a level, each from the file's text to its next. They throw errors that are for the person who edits. */

import type { Node } from "jsonc-parser";
import { capitalised } from "../widgets";
import { type Classes, isRequired, linksOf, namesIn, propertyOf, stored } from "./classes";
import * as json from "./json";
import type { Json, Spacing } from "./json";
import { type Actor, MAX_NAME_LENGTH, actorNodes, readLevel } from "./level";
import { wordOf } from "./spelling";

/** An actor's keys, in the order in which new ones are written. */
const KEYS = ["name", "class", "at", "turn", "parent", "tags", "properties"] as const;

/** What to change in an actor. A value of `undefined` takes its key out. */
export type Change = { readonly [key in Exclude<(typeof KEYS)[number], "properties">]?: Json } & {
  readonly properties?: Readonly<Record<string, Json | undefined>>;
};

interface Style {
  readonly spacing: Spacing;
  spell(key: string): string;
}

export function changeActor(text: string, name: string, change: Change): string {
  return changeActors(text, new Map([[name, change]]));
}

/** Adds one line at the end of the list. */
export function addActor(text: string, actor: Change & { name: string; class: string }): string {
  const root = json.treeOf(text);
  const nodes = actorNodes(root);
  const style = styleOf(text, [...nodes.toReversed(), root]);
  const piece = changed("{}", actor, style);
  const list = json.memberOf(root, "actors");
  if (!list) {
    const member = json.writtenMember(style.spell("actors"), [], style.spacing);
    const splice = json.inserting(text, root, root.children!.length, member, style.spacing);
    return addActor(json.spliced(text, [splice]), actor);
  }
  const outer = json.breakBefore(text, list.parent!);
  if (nodes.length || outer === undefined)
    return json.spliced(text, [json.inserting(text, list, nodes.length, piece, style.spacing)]);
  // The list is one level deep, so its own indentation is the file's step.
  const lines = `[${outer}${outer.replace(/^\r?\n/, "")}${piece}${outer}]`;
  return json.spliced(text, [{ start: list.offset, end: json.endOf(list), text: lines }]);
}

/** Puts a changed copy right after an actor. */
export function copyActor(text: string, name: string, change: Change & { name: string }): string {
  const root = json.treeOf(text);
  const node = nodeOf(root, name);
  const style = styleOf(text, [node, ...actorNodes(root)]);
  const piece = changed(json.textOf(text, node), change, style);
  const index = actorNodes(root).indexOf(node) + 1;
  return json.spliced(text, [json.inserting(text, node.parent!, index, piece, style.spacing)]);
}

/** The actors that name it follow. */
export function renameActor(text: string, classes: Classes, name: string, next: string): string {
  if (!/^[\w.:-]+$/.test(next) || next.length > MAX_NAME_LENGTH)
    throw new Error(`A name is 1 to ${MAX_NAME_LENGTH} of letters, digits, "_", "-" and ".".`);
  const level = readLevel(text);
  if (wordOf(next) !== name && level.has(wordOf(next)))
    throw new Error(`Another actor is named ${wordOf(next)}.`);
  const changes = new Map<string, Change>();
  for (const actor of level.values()) {
    const change = {
      ...relinked(classes, actor, name, next),
      ...(actor.parent === name && { parent: next }),
    };
    if (Object.keys(change).length) changes.set(actor.name, change);
  }
  return changeActors(text, changes.set(name, { ...changes.get(name), name: next }));
}

/** Takes its name out of others' properties too. It refuses if one of them can't do without. */
export function removeActor(text: string, classes: Classes, name: string): string {
  const changes = new Map<string, Change>();
  const needs: string[] = [];
  for (const actor of readLevel(text).values()) {
    if (actor.name === name) continue;
    if (actor.parent === name) needs.push(`the parent of ${actor.name}`);
    for (const arg of linksOf(classes, actor)) {
      if (propertyOf(actor, arg) === name && (isRequired(arg) || arg.default === name))
        needs.push(`the ${arg.name} of ${actor.name}`);
    }
    const change = relinked(classes, actor, name, undefined);
    if (change) changes.set(actor.name, change);
  }
  if (needs.length) {
    const more = needs.length > 3 ? `, and ${needs.length - 3} more` : "";
    throw new Error(`${name} is ${needs.slice(0, 3).join(", ")}${more}. Change that first.`);
  }
  const cleaned = changeActors(text, changes);
  return json.spliced(cleaned, [json.removing(cleaned, nodeOf(json.treeOf(cleaned), name))]);
}

/** The change that makes an actor's properties name `next` in place of `name`, if they have it. */
function relinked(
  classes: Classes,
  actor: Actor,
  name: string,
  next: string | undefined,
): Change | undefined {
  const links = linksOf(classes, actor).filter((arg) => namesIn(actor, arg).includes(name));
  const entries = links.map((arg) => {
    const names = namesIn(actor, arg).flatMap((each) => (each === name ? (next ?? []) : each));
    return [arg.name, stored(arg, arg.type === "list" ? names : next)] as const;
  });
  return entries.length ? { properties: Object.fromEntries(entries) } : undefined;
}

function changeActors(text: string, changes: ReadonlyMap<string, Change>): string {
  const root = json.treeOf(text);
  const splices = [...changes].map(([name, change]) => {
    const node = nodeOf(root, name);
    const style = styleOf(text, [node, ...actorNodes(root)]);
    return {
      start: node.offset,
      end: json.endOf(node),
      text: changed(json.textOf(text, node), change, style),
    };
  });
  return json.spliced(text, splices);
}

/** Works on one actor's own text, which is short enough to parse again after each step. */
function changed(text: string, change: Change, style: Style): string {
  const set = (object: Node, key: string, value: Json | undefined, index: number) => {
    const old = json.memberOf(object, key);
    const { spacing } = style;
    if (old && value === undefined) text = json.spliced(text, [json.removing(text, old.parent!)]);
    else if (value === undefined) return;
    else if (old) text = json.spliced(text, json.replacing(text, old, value, spacing));
    else {
      const member = json.writtenMember(key, value, spacing);
      text = json.spliced(text, [json.inserting(text, object, index, member, spacing)]);
    }
  };
  const setOwn = (key: (typeof KEYS)[number], value: Json | undefined) => {
    const actor = json.treeOf(text);
    const earlier: readonly string[] = KEYS.slice(0, KEYS.indexOf(key));
    const last = actor.children!.findLastIndex((each) => earlier.includes(json.keyOf(each).toLowerCase()));
    set(actor, style.spell(key), value, last + 1);
  };
  for (const key of KEYS) if (key !== "properties" && key in change) setOwn(key, change[key]);
  for (const [key, value] of Object.entries(change.properties ?? {})) {
    const properties = json.memberOf(json.treeOf(text), "properties");
    const count = properties?.children?.length ?? 0;
    if (value === undefined && !json.memberOf(properties, key)) continue;
    if (value === undefined && count === 1) setOwn("properties", undefined);
    else if (properties?.type === "object") set(properties, key, value, count);
    else setOwn("properties", { [key]: value! });
  }
  return text;
}

function styleOf(text: string, examples: readonly Node[]): Style {
  const member = examples[0]?.children?.find((each) => /^(name|format)$/i.test(json.keyOf(each)));
  const sample = member ? json.keyOf(member) : "name";
  const spell = (key: string) => {
    if (sample === sample.toUpperCase()) return key.toUpperCase();
    return /^[A-Z]/.test(sample) ? capitalised(key) : key;
  };
  return { spacing: json.spacingOf(text, examples), spell };
}

function nodeOf(root: Node, name: string): Node {
  const node = actorNodes(root).find((each) => wordOf(json.memberOf(each, "name")?.value) === name);
  if (!node) throw new Error(`The level no longer has ${name}.`);
  return node;
}
