// The bytes of a game's schemas.
import type { CommandSchema, FieldSchema, Kind, Member, Schemas, TraitSchema } from "../api/schemas.js";
import { broken } from "../errors.js";
import { Reader } from "./bytes.js";

export const MAX_VALUE_BYTES = 4 << 20;
export const MAX_VALUE_PARTS = 1 << 18;
const MAX_SCHEMAS_BYTES = 256 << 10;
const MAX_DEPTH = 32;
const MAX_MEMBERS = 4096;

/** The kinds without parameters. Each one's tag is its index. */
// prettier-ignore
const PLAIN = [
  "bool", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "uint", "int", "f32", "f64", "quaternion", "node",
] as const;
const OPAQUE: Kind = { type: "opaque" };

export const AUDIENCES = ["everyone", "owner", "server"] as const;
export const DELIVERIES = ["reliable", "newest"] as const;
export const AUTHORITIES = ["server", "owner"] as const;
export const SENDERS = ["client", "server", "both"] as const;

export function decodeSchemas(bytes: Uint8Array): Schemas {
  if (bytes.length > MAX_SCHEMAS_BYTES) broken("the schemas take over 256 KiB");
  const reader = new Reader(bytes);
  return {
    traits: takeEntries(reader, 256, "traits", takeTrait),
    commands: takeEntries(reader, 256, "commands", takeCommand),
  };
}

/** Each entry is sized, so that a later version can add to its end. */
function takeEntries<T>(reader: Reader, most: number, what: string, take: (reader: Reader) => T): T[] {
  const entries = reader.many(() => take(new Reader(reader.sized())));
  return entries.length <= most ? entries : broken(`${entries.length} ${what} are over the limit of ${most}`);
}

function takeTrait(reader: Reader): TraitSchema {
  return {
    name: reader.text(),
    saved: (reader.byte() & 1) === 1,
    fields: takeEntries(reader, 64, "fields", takeField),
  };
}

function takeField(reader: Reader): FieldSchema {
  return {
    name: reader.text(),
    audience: AUDIENCES[reader.byte()] ?? "everyone",
    delivery: DELIVERIES[reader.byte()] ?? "reliable",
    authority: AUTHORITIES[reader.byte()] ?? "server",
    rate: reader.byte(),
    kind: takeKind(reader, 1),
  };
}

function takeCommand(reader: Reader): CommandSchema {
  return {
    name: reader.text(),
    from: SENDERS[reader.byte()] ?? "both",
    maxBytes: takeLimit(reader),
    rate: Math.min(takeLimit(reader), 0xffff),
    kind: takeKind(reader, 1),
  };
}

/** Nothing tells where a value of an unknown kind ends, so it makes all that is around it opaque. */
function takeKind(outer: Reader, depth: number): Kind {
  const reader = new Reader(outer.sized());
  if (reader.isEmpty || depth > MAX_DEPTH) return OPAQUE;
  const inner = () => takeKind(reader, depth + 1);
  const usable = (kind: Kind, isUsable: boolean) => (isUsable ? kind : OPAQUE);
  const tag = reader.byte();
  switch (tag) {
    case 15: {
      const [bits, min, max] = [reader.byte(), reader.float(8), reader.float(8)];
      const isRange = min < max && Number.isFinite(max - min);
      return usable({ type: "quantized", bits, min, max }, bits >= 1 && bits <= 32 && isRange);
    }
    case 16: {
      const [length, of] = [reader.byte(), inner()];
      const isNumber = /^([uif]\d+|u?int|quantized)$/.test(of.type);
      return usable({ type: "vector", length, of }, length >= 2 && length <= 4 && isNumber);
    }
    case 17:
    case 18: {
      const maxBytes = takeLimit(reader);
      return usable({ type: tag === 17 ? "text" : "bytes", maxBytes }, maxBytes <= MAX_VALUE_BYTES);
    }
    case 19: {
      const names = reader.many(() => reader.text());
      return usable({ type: "enum", names }, names.length > 0 && areNames(names));
    }
    case 20: {
      const [maxItems, of] = [takeLimit(reader), inner()];
      return usable({ type: "list", maxItems, of }, maxItems <= MAX_VALUE_PARTS && of !== OPAQUE);
    }
    case 21:
    case 22: {
      const members = reader.many((): Member => ({ name: reader.text(), kind: inner() }));
      const areKnown =
        members.every(({ kind }) => kind !== OPAQUE) && areNames(members.map(({ name }) => name));
      return usable(
        { type: tag === 21 ? "record" : "union", members },
        areKnown && (tag === 21 || members.length > 0),
      );
    }
    case 23: {
      const of = inner();
      return usable({ type: "optional", of }, of !== OPAQUE && of.type !== "optional");
    }
    default:
      return PLAIN[tag] ? { type: PLAIN[tag] } : OPAQUE;
  }
}

function areNames(names: string[]): boolean {
  const areFew = names.length <= MAX_MEMBERS && new Set(names).size === names.length;
  return areFew && names.every((name) => /^[\w\-.:]{1,64}$/.test(name));
}

function takeLimit(reader: Reader): number {
  return Math.min(Number(reader.wideUint()), 0xffff_ffff);
}
