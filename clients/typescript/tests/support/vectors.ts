// Reads the conformance vectors, and puts what the library makes into their JSON, as docs/conformance.md specifies.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { WorlddError, type ChunkIds, type LightChannel } from "../../src/index.js";
import { CELLS } from "../../src/positions.js";
import { valueAt } from "../../src/wire/chunk.js";

/** Their shapes are the document's to state. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Json = any;

export function vectors(file: string): Json {
  return JSON.parse(
    readFileSync(new URL(`../../../../protocol/vectors/${file}.json`, import.meta.url), "utf8"),
  );
}

/** A list of cases, as `test.each` takes it. */
export function named(cases: Json[]): [string, Json][] {
  return cases.map((it) => [it.name, it]);
}

export const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
export const unhex = (text: string): Uint8Array => Uint8Array.from(Buffer.from(text, "hex"));

export function mapValues(object: object, change: (value: Json, key: string) => unknown): Json {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

export function summary(cells: ChunkIds | LightChannel): number[] {
  let digest = 0;
  for (let index = 0; index < CELLS; index++) digest = (digest * 31 + valueAt(cells, index)) % 1_000_000_007;
  return [...[0, 1, 16, 256, 4095].map((index) => valueAt(cells, index)), digest];
}

export function expectSame(made: unknown, expected: Json): void {
  expect(toJson(made, expected)).toEqual(expected);
}

export function expectError(work: () => unknown): void {
  expect(work).toThrow(WorlddError);
}

/** What the document counts as equal to `expected` comes out as just that, so a difference shows only real faults. */
function toJson(made: unknown, expected: Json): Json {
  if (made instanceof Uint8Array) made = hex(made);
  if (made === undefined) return expected === "" ? "" : null;
  if (typeof made === "bigint") return String(made);
  if (typeof made === "number")
    return Math.abs(made - expected) <= 1e-6 && expected !== null ? expected : made;
  if (typeof made !== "object" || !made) return made;
  if (Array.isArray(made)) return made.map((item, index) => toJson(item, expected?.[index]));
  return mapValues(made, (value, key) => toJson(value, expected?.[key]));
}

export const CHANNELS = ["control", "updates", "chunks", "datagram"];

/** Each case of `sessions.json`, with its start's steps before its own. */
export function sessions(): { name: string; steps: Json[] }[] {
  const { starts, cases } = vectors("sessions");
  return cases.map(({ name, start, steps }: Json) => ({ name, steps: [...starts[start], ...steps] }));
}
