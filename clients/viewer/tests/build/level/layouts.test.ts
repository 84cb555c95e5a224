// Random edits of files in random layouts, beside the same edits of plain objects. FUZZ_SEED picks other ones.

import { expect, test } from "vitest";
import { type Change, addActor, changeActor, copyActor, removeActor } from "../../../src/build/level/edits";
import type { Json } from "../../../src/build/level/json";
import { CLASSES } from "./samples";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 300);

type Plain = Record<string, Json | undefined>;

let state = SEED;

function below(limit: number): number {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}

function oneOf<T>(...choices: T[]): T {
  return choices[below(choices.length)]!;
}

function anyValue(depth = 0): Json {
  const some = () => Array.from({ length: below(4) }, () => anyValue(depth + 1));
  const kind = below(depth > 1 ? 2 : 4);
  if (kind === 0) return oneOf(0, 1, -2.5, 1e21);
  if (kind === 1) return oneOf<Json>(true, null, "", 'a "b",\n]}', "$&", "é😀");
  return kind === 2 ? some() : Object.fromEntries(some().map((value, at) => [`k${at}`, value]));
}

function anyChange(): Change {
  const maybe = <T>(value: T) => (below(4) ? value : undefined);
  return oneOf<Change>(
    { at: [below(2), below(2), below(2) / 2] },
    { turn: maybe(oneOf<Json>(90, [0, 45, 0], [90, 45, 0])) },
    { tags: maybe(["a", "b", "c"].filter(() => below(2))) },
    { properties: { [oneOf("p", "q")]: maybe(anyValue()) } },
  );
}

function applied(actor: Plain, { properties: changed, ...own }: Change): Plain {
  const properties = { ...(actor.properties as Plain), ...changed };
  const hasAny = Object.values(properties).some((value) => value !== undefined);
  return JSON.parse(JSON.stringify({ ...actor, ...own, properties: hasAny ? properties : undefined }));
}

/** Writes a value in a layout, with the containers down to `depth` spread over lines. */
function layout() {
  const [end, step, space, inside] = [oneOf("\n", "\r\n"), oneOf("  ", "\t"), oneOf("", " "), oneOf("", " ")];
  const spell = oneOf<(key: string) => string>(String, (key) => key.toUpperCase());
  const write = (value: unknown, depth: number, indent = end): string => {
    if (typeof value !== "object" || !value) return value === 1 ? "1.0" : JSON.stringify(value);
    const isList = Array.isArray(value);
    const parts = Object.entries(value).map(
      ([key, part]) =>
        (isList ? "" : `"${key.startsWith("k") ? key : spell(key)}":${space}`) +
        write(part, depth - 1, indent + step),
    );
    const [first, between, last] =
      depth > 0 ? [indent + step, indent + step, indent] : [inside, space, inside];
    const body = parts.length ? first + parts.join(`,${between}`) + last : "";
    return isList ? `[${body}]` : `{${body}}`;
  };
  return { end, write };
}

function parsed(text: string): unknown {
  return JSON.parse(text.replace("\uFEFF", "").replace(/"[A-Z$]+":/g, (key) => key.toLowerCase()));
}

/** The lines that differ, without a comma at their end, which a neighbour may gain or lose. */
function difference(before: string, after: string): [removed: string[], added: string[]] {
  const [a, b] = [before, after].map((text) => text.split(/,?\r?\n/)) as [string[], string[]];
  while (a.length && a[0] === b[0]) [a, b].forEach((lines) => lines.shift());
  while (a.length && a.at(-1) === b.at(-1)) [a, b].forEach((lines) => lines.pop());
  return [a, b];
}

test(`edits mean what they say, and touch only their actor (seed ${SEED})`, () => {
  for (let round = 0; round < ROUNDS; round++) {
    const [{ end, write }, depth, mark] = [layout(), oneOf(0, 2, 2, 3, 9), oneOf("", "\uFEFF")];
    const actors = Array.from({ length: 1 + below(4) }, (_, at) =>
      applied(applied({ name: `a${at}`, class: "point", note: anyValue() }, anyChange()), anyChange()),
    );
    const level = { $schema: "x", format: 1, actors, extra: anyValue() };
    let text = mark + write(level, depth) + end;
    for (let turn = 0; turn < 8; turn++) {
      const [before, index, change, fresh] = [text, below(actors.length), anyChange(), `n${turn}`];
      const [actor, name] = [actors[index]!, actors[index]!.name as string];
      const edit = oneOf("change", "change", "add", "copy", actors.length > 1 ? "remove" : "add");
      if (edit === "change") {
        text = changeActor(text, name, change);
        actors[index] = applied(actor, change);
      } else if (edit === "add") {
        text = addActor(text, { name: fresh, class: "point", ...change });
        actors.push(applied({ name: fresh, class: "point" }, change));
      } else if (edit === "copy") {
        text = copyActor(text, name, { name: fresh });
        actors.splice(index + 1, 0, { ...actor, name: fresh });
      } else {
        text = removeActor(text, CLASSES, name);
        actors.splice(index, 1);
      }

      const story = `round ${round}, ${edit} ${name} ${JSON.stringify(change)}:\n${before}\n${text}`;
      expect(parsed(text), story).toEqual(level);
      expect(text.startsWith(`${mark}{`) && text.endsWith(`}${end}`), story).toBe(true);
      expect(text.replaceAll(end, ""), story).not.toMatch(/[\r\n]/);
      if (edit === "add" || edit === "copy") expect(removeActor(text, CLASSES, fresh), story).toBe(before);
      if (edit === "change") expect(changeActor(text, name, change), story).toBe(text);
      if (depth === 0) continue;
      const [removed, added] = difference(before, text);
      if (edit === "add") expect([removed.length, added.length], story).toEqual([0, 1]);
      if (edit === "copy") expect(removed, story).toEqual([]);
      if (edit === "remove") expect(added, story).toEqual([]);
      if (edit === "change") {
        expect(removed.join("").match(/"[an]\d"/g) ?? [`"${name}"`], story).toEqual([`"${name}"`]);
        if (depth === 2) expect(Math.max(removed.length, added.length), story).toBeLessThanOrEqual(1);
      }
    }
  }
});
