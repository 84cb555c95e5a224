import { expect, test } from "vitest";
import type { Kind, Schemas, Value } from "../../src/index.js";
import { Reader } from "../../src/wire/bytes.js";
import { decodeChunk } from "../../src/wire/chunk.js";
import { AUDIENCES, AUTHORITIES, decodeSchemas, DELIVERIES, SENDERS } from "../../src/wire/schemas.js";
import { encodeTransform, takeTransform } from "../../src/wire/transform.js";
import { encodeValue, ValueDecoder } from "../../src/wire/values.js";
import {
  expectError,
  expectSame,
  hex,
  mapValues,
  named,
  summary,
  unhex,
  vectors,
  type Json,
} from "../support/vectors.js";

const { schemas, values, transforms, dense_chunks } = vectors("values");

function kindJson(kind: Kind): Json {
  const parameters = () => {
    if ("bits" in kind) return { bits: kind.bits, min: kind.min, max: kind.max };
    if ("length" in kind) return { length: kind.length, of: kindJson(kind.of) };
    if ("maxItems" in kind) return { max_items: kind.maxItems, of: kindJson(kind.of) };
    if ("members" in kind) return kind.members.map(({ name, kind }) => [name, kindJson(kind)]);
    if ("of" in kind) return kindJson(kind.of);
    return "names" in kind ? kind.names : "maxBytes" in kind ? kind.maxBytes : undefined;
  };
  const found = parameters();
  return found === undefined ? kind.type : { [kind.type]: found };
}

function schemasJson({ traits, commands }: Schemas): Json {
  return {
    traits: traits.map((trait) => ({
      ...trait,
      fields: trait.fields.map((field) => ({
        ...field,
        audience: AUDIENCES.indexOf(field.audience),
        delivery: DELIVERIES.indexOf(field.delivery),
        authority: AUTHORITIES.indexOf(field.authority),
        kind: kindJson(field.kind),
      })),
    })),
    commands: commands.map(({ name, from, maxBytes, rate, kind }) => {
      return { name, from: SENDERS.indexOf(from), max_bytes: maxBytes, rate, kind: kindJson(kind) };
    }),
  };
}

/** A value that does not fit its kind is left as it is. */
function valueOf(kind: Kind | undefined, json: Json): Value {
  if (!kind || json === null) return json;
  if (typeof json === "string" && /^(bytes|opaque)$/.test(kind.type)) return unhex(json);
  if (typeof json === "string" && /^([iu]\d+|u?int)$/.test(kind.type) && /^-?\d+$/.test(json))
    return BigInt(json);
  if (kind.type === "optional") return valueOf(kind.of, json);
  if ("of" in kind && Array.isArray(json)) return json.map((item) => valueOf(kind.of, item));
  if (!("members" in kind) || typeof json !== "object") return json;
  const member = (wanted: string) => kind.members.find(({ name }) => name === wanted)?.kind;
  if (kind.type === "union") return { ...json, value: valueOf(member(json.variant), json.value) };
  return mapValues(json, (value, name) => valueOf(member(name), value));
}

function check(
  { way, bytes, error }: Json,
  json: Json,
  decode: (bytes: Uint8Array) => unknown,
  encode: () => Uint8Array,
) {
  if (error) return expectError(way === "encode" ? encode : () => decode(unhex(bytes)));
  if (way !== "encode") expectSame(decode(unhex(bytes)), json);
  if (way !== "decode") expect(hex(encode())).toBe(bytes);
}

test.each(named(schemas))("schemas: %s", (_, it) => {
  const decode = () => schemasJson(decodeSchemas(unhex(it.bytes)));
  if (it.error) expectError(decode);
  else expectSame(decode(), it.schemas);
});

test.each(named(values))("value: %s", (_, it) => {
  const { kind } = decodeSchemas(unhex(it.schemas)).commands[0]!;
  const encode = () => encodeValue(kind, valueOf(kind, it.value), "value");
  check(it, it.value, (bytes) => new ValueDecoder().decode(kind, bytes), encode);
});

test.each(named(transforms))("transform: %s", (_, it) => {
  const encode = () => encodeTransform(it.transform);
  check(it, it.transform, (bytes) => takeTransform(new Reader(bytes)), encode);
});

test.each(named(dense_chunks))("dense chunk: %s", (_, { bytes, cells }) => {
  expect(summary(decodeChunk(unhex(bytes), 2 ** 20, true))).toEqual(cells);
});
