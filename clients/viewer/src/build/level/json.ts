/** Changes to JSON text that touch only what they must, and write what is new as its surroundings are written. */

import { type Node, type ParseError, getNodeValue, parseTree } from "jsonc-parser";

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

/** Puts `text` in place of the characters from `start` up to `end`. */
export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The spaces of JSON that is on one line. */
export interface Spacing {
  readonly afterColon: string;
  readonly object: Gaps;
  readonly array: Gaps;
}

interface Gaps {
  readonly inside: string;
  readonly afterComma: string;
}

/** Throws if the text is not JSON. The offsets count a byte order mark. */
export function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text.replace(/^\uFEFF/, " "), errors, { disallowComments: true });
  if (root && !errors[0]) return root;
  throw new Error(`line ${text.slice(0, errors[0]?.offset).split("\n").length} is not valid JSON`);
}

export function valueOf(node: Node): Json {
  return getNodeValue(node) as Json;
}

export function keyOf(member: Node): string {
  return member.children![0]!.value as string;
}

/** The value of an object's member, whose key may be in any letter case, and have spaces or dashes for `_`. */
export function memberOf(object: Node | undefined, key: string): Node | undefined {
  if (object?.type !== "object") return undefined;
  const wanted = plainKey(key);
  return object.children!.find((member) => plainKey(keyOf(member)) === wanted)?.children![1];
}

export function plainKey(key: string): string {
  return key.trim().toLowerCase().replace(/[ -]/g, "_");
}

export function isList(value: Json | undefined): value is readonly Json[] {
  return Array.isArray(value);
}

export function isSame(a: Json | undefined, b: Json | undefined): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const [these, those] = [Object.entries(a), new Map(Object.entries(b))];
  if (isList(a) !== isList(b) || these.length !== those.size) return false;
  return these.every(([key, part]) => isSame(part, those.get(key)));
}

/** The splices must not overlap. */
export function spliced(text: string, splices: readonly Splice[]): string {
  let [result, done] = ["", 0];
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(done, splice.start) + splice.text;
    done = splice.end;
  }
  return result + text.slice(done);
}

/** The spacing of the first examples that these nodes hold. */
export function spacingOf(text: string, examples: readonly Node[]): Spacing {
  const spaceAt = (offset: number) => (/[ \t]/.test(text[offset]!) ? " " : "");
  const gapsOf = (type: Node["type"], otherwise: string): Gaps => {
    const node = search(
      examples,
      (each) => each.type === type && each.children!.length > 1 && !textOf(text, each).includes("\n"),
    );
    if (!node) return { inside: "", afterComma: otherwise };
    const afterComma = spaceAt(text.indexOf(",", endOf(node.children![0]!)) + 1);
    return { inside: spaceAt(node.offset + 1), afterComma };
  };
  const colon = search(examples, ({ type }) => type === "property")?.colonOffset;
  const afterColon = colon === undefined ? " " : spaceAt(colon + 1);
  return { afterColon, object: gapsOf("object", afterColon), array: gapsOf("array", afterColon) };
}

/** A value on one line. */
export function written(value: Json, spacing: Spacing): string {
  if (typeof value !== "object" || !value) return JSON.stringify(value);
  const [open, close, { inside, afterComma }] = isList(value)
    ? ["[", "]", spacing.array]
    : ["{", "}", spacing.object];
  const parts = isList(value)
    ? value.map((item) => written(item, spacing))
    : Object.entries(value).map(([key, part]) => writtenMember(key, part, spacing));
  return parts.length ? open + inside + parts.join(`,${afterComma}`) + inside + close : open + close;
}

export function writtenMember(key: string, value: Json, spacing: Spacing): string {
  return `${JSON.stringify(key)}:${spacing.afterColon}${written(value, spacing)}`;
}

/** Gives a node another value. The parts that stay keep their text, such as `1.0` and their line breaks. */
export function replacing(text: string, node: Node, value: Json, spacing: Spacing): Splice[] {
  if (isSame(valueOf(node), value)) return [];
  const parts = node.children ?? [];
  if (node.type === "array" && isList(value)) {
    if (parts.length === value.length)
      return parts.flatMap((part, index) => replacing(text, part, value[index]!, spacing));
    const old = parts.map(valueOf);
    const [longer, shorter] = old.length > value.length ? [old, value] : [value, old];
    const index = longer.findIndex((item, at) => !isSame(item, shorter[at]));
    if (isSame(longer.toSpliced(index, 1), shorter)) {
      if (longer === old) return [removing(text, parts[index]!)];
      return [inserting(text, node, index, written(value[index]!, spacing), spacing)];
    }
  } else if (node.type === "object" && typeof value === "object" && value && !isList(value)) {
    const keys = parts.map(keyOf);
    if (isSame(keys.toSorted(), Object.keys(value).sort()))
      return parts.flatMap((part, index) =>
        replacing(text, part.children![1]!, value[keys[index]!]!, spacing),
      );
  }
  return [{ start: node.offset, end: endOf(node), text: written(value, spacing) }];
}

/** Adds an item to an array, or a member to an object. It gets a line of its own if the one before it has. */
export function inserting(
  text: string,
  parent: Node,
  index: number,
  piece: string,
  spacing: Spacing,
): Splice {
  const { inside, afterComma } = parent.type === "array" ? spacing.array : spacing.object;
  const neighbour = parent.children![Math.max(index - 1, 0)];
  if (!neighbour) return { start: parent.offset + 1, end: endOf(parent) - 1, text: inside + piece + inside };
  const gap = `,${breakBefore(text, neighbour) ?? afterComma}`;
  const at = index === 0 ? neighbour.offset : endOf(neighbour);
  return { start: at, end: at, text: index === 0 ? piece + gap : gap + piece };
}

/** Takes an item or a member away, with one of the commas beside it. */
export function removing(text: string, node: Node): Splice {
  const parent = node.parent!;
  const index = parent.children!.indexOf(node);
  const [before, after] = [parent.children![index - 1], parent.children![index + 1]];
  if (!before && !after) return { start: parent.offset + 1, end: endOf(parent) - 1, text: "" };
  // The wider gap stays, since an empty line sets groups apart.
  const lines = (a: Node, b: Node) => text.slice(endOf(a), b.offset).split("\n").length;
  if (after && (!before || lines(before, node) > lines(node, after)))
    return { start: node.offset, end: after.offset, text: "" };
  return { start: endOf(before!), end: endOf(node), text: "" };
}

/** The line break and the indentation before a node, if it starts a line. */
export function breakBefore(text: string, node: Node): string | undefined {
  const start = text.lastIndexOf("\n", node.offset);
  if (start < 0 || text.slice(start, node.offset).trim()) return undefined;
  return text.slice(text[start - 1] === "\r" ? start - 1 : start, node.offset);
}

export function textOf(text: string, node: Node): string {
  return text.slice(node.offset, endOf(node));
}

export function endOf(node: Node): number {
  return node.offset + node.length;
}

function search(nodes: readonly Node[], matches: (node: Node) => boolean): Node | undefined {
  for (const node of nodes) {
    const found = matches(node) ? node : search(node.children ?? [], matches);
    if (found) return found;
  }
  return undefined;
}
