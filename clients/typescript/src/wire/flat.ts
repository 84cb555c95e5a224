// FlatBuffers by layout: a reader that checks every offset as it goes, and a driver for the library's builder.
import { Builder } from "flatbuffers";
import { broken } from "../errors.js";
import { STRUCTS, TABLES, UNIONS, type Field } from "../generated/wire.js";
import { decodeText } from "./bytes.js";

export type Table = Record<string, unknown>;

/** A union's value. `type` is `undefined` for a member from a later version. */
export interface Variant {
  type: string | undefined;
  fields: Table;
}

/** Offsets may share their targets, so a small buffer can pose as a huge one. Sharing may add this much. */
const MAX_SHARED_BYTES = 4 << 20;

/** Reads a size-prefixed buffer whole. Absent fields are 0, false or `undefined`, and bytes are views of `bytes`. */
export function readRoot(root: string, bytes: Uint8Array): Table {
  if (bytes.length < 8) broken("a frame is cut short");
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (view.getUint32(0, true) !== bytes.length - 4) broken("a frame's length is not what it says");
  const budget = 4 * bytes.length + MAX_SHARED_BYTES;
  return codec(root).read({ bytes, view, budget, seen: new Map() }, 4) as Table;
}

export function buildRoot(root: string, table: Table): Uint8Array<ArrayBuffer> {
  const builder = new Builder(128);
  builder.finishSizePrefixed(codec(root).build!(builder, table));
  return builder.asUint8Array() as Uint8Array<ArrayBuffer>;
}

interface Source {
  bytes: Uint8Array;
  view: DataView;
  budget: number;
  /** What each shared offset has turned out to be, so that it is decoded and held once. */
  seen: Map<number, { by: unknown; value: unknown; cost: number }>;
}

/** How one type is read and written. Its caller has checked that `size` bytes lie at `at`. */
interface Codec {
  size: number;
  read(source: Source, at: number): unknown;
  /** Writes a scalar or a struct in place. */
  put?(builder: Builder, value: unknown): void;
  /** Writes anything else, and returns its offset. */
  build?(builder: Builder, value: unknown): number;
}

const scalar = (
  size: number,
  read: (view: DataView, at: number) => unknown,
  put: (builder: Builder, value: number) => void,
): Codec => ({
  size,
  read: ({ view }, at) => read(view, at),
  put: (builder, it) => put(builder, Number(it)),
});

// prettier-ignore
const codecs = new Map<string, Codec>(Object.entries({
  bool: scalar(1, (view, at) => view.getUint8(at) !== 0, (builder, it) => builder.addInt8(it)),
  ubyte: scalar(1, (view, at) => view.getUint8(at), (builder, it) => builder.addInt8(it)),
  ushort: scalar(2, (view, at) => view.getUint16(at, true), (builder, it) => builder.addInt16(it)),
  uint: scalar(4, (view, at) => view.getUint32(at, true), (builder, it) => builder.addInt32(it)),
  int: scalar(4, (view, at) => view.getInt32(at, true), (builder, it) => builder.addInt32(it)),
  ulong: scalar(8, readLong, (builder, it) => builder.addInt64(BigInt(it))),
  float: scalar(4, (view, at) => view.getFloat32(at, true), (builder, it) => builder.addFloat32(it)),
  double: scalar(8, (view, at) => view.getFloat64(at, true), (builder, it) => builder.addFloat64(it)),
}));
const SCALARS = new Set(codecs.keys());

function codec(type: string): Codec {
  let made = codecs.get(type);
  if (!made) codecs.set(type, (made = compile(type)));
  return made;
}

function compile(type: string): Codec {
  if (type === "string") return indirect(readString, (builder, text: string) => builder.createString(text));
  if (type === "[ubyte]")
    return indirect(readBytes, (builder, it: Uint8Array) => builder.createByteVector(it));
  if (type.startsWith("[ubyte:")) return byteArray(parseInt(type.slice(7)));
  if (type.startsWith("[")) return vector(codec(type.slice(1, -1)));
  return type in STRUCTS ? struct(STRUCTS[type]!) : table(type, TABLES[type]!);
}

function readLong(view: DataView, at: number): number {
  const high = view.getUint32(at + 4, true);
  return high < 2 ** 21 ? high * 2 ** 32 + view.getUint32(at, true) : broken("a number is not under 2^53");
}

function claim(source: Source, at: number, length: number): void {
  if (at < 0 || at + length > source.bytes.length) broken("an offset points outside its frame");
  spend(source, length);
}

function spend(source: Source, bytes: number): void {
  if ((source.budget -= bytes) < 0) broken("a frame is too large with its shared parts counted at each use");
}

function readCount(source: Source, at: number, itemBytes: number): number {
  claim(source, at, 4);
  const count = source.view.getUint32(at, true);
  claim(source, at + 4, count * itemBytes);
  return count;
}

function readBytes(source: Source, at: number): Uint8Array {
  return source.bytes.subarray(at + 4, at + 4 + readCount(source, at, 1));
}

function readString(source: Source, at: number): string {
  const bytes = readBytes(source, at);
  if (source.bytes[at + 4 + bytes.length] !== 0) broken("a string lacks its final zero");
  return decodeText(bytes);
}

/** A type that lies at the end of an offset. */
function indirect<T>(
  read: (source: Source, at: number) => T,
  build: (builder: Builder, it: T) => number,
): Codec {
  return {
    size: 4,
    build,
    read(source, from) {
      const at = from + source.view.getUint32(from, true);
      const seen = source.seen.get(at);
      if (seen?.by === read) {
        spend(source, seen.cost);
        return seen.value;
      }
      const before = source.budget;
      const value = read(source, at);
      source.seen.set(at, { by: read, value, cost: before - source.budget });
      return value;
    },
  };
}

function byteArray(size: number): Codec {
  return {
    size,
    read: ({ bytes }, at) => bytes.subarray(at, at + size),
    put(builder, bytes: Uint8Array) {
      for (let index = size; index--;) builder.addInt8(bytes[index]!);
    },
  };
}

/** No struct of the schema has padding. */
function struct(fields: Field[]): Codec {
  const parts = fields.map(([name, type]) => ({ name, of: codec(type) }));
  return {
    size: parts.reduce((sum, part) => sum + part.of.size, 0),
    read(source, at) {
      const value: Table = {};
      for (const { name, of } of parts) {
        value[name] = of.read(source, at);
        at += of.size;
      }
      return value;
    },
    put: (builder, value: Table) =>
      [...parts].reverse().forEach(({ name, of }) => of.put!(builder, value[name])),
  };
}

function vector(of: Codec): Codec {
  return indirect(
    (source, at) => {
      const count = readCount(source, at, of.size);
      const items = [];
      for (let index = 0; index < count; index++) items.push(of.read(source, at + 4 + index * of.size));
      return items;
    },
    (builder, items) => {
      const offsets = of.build && items.map((item) => of.build!(builder, item));
      builder.startVector(of.size, items.length, 4);
      for (let index = items.length; index--;) {
        if (offsets) builder.addOffset(offsets[index]!);
        else of.put!(builder, items[index]);
      }
      return builder.endVector();
    },
  );
}

function table(tableName: string, fields: Field[]): Codec {
  // A union takes two slots: its member's number, and then the member.
  let slots = 0;
  const parts = fields.map(([name, type, presence]) => {
    const members = UNIONS[type];
    const absent = !SCALARS.has(type) || presence ? undefined : type === "bool" ? false : 0;
    slots += members ? 2 : 1;
    return { name, presence, members, absent, slot: slots - 1, of: members ? undefined : codec(type) };
  });

  function read(source: Source, at: number): Table {
    const { view } = source;
    claim(source, at, 4);
    const vtable = at - view.getInt32(at, true);
    claim(source, vtable, 2);
    const length = view.getUint16(vtable, true);
    if (length & 1 || vtable + length > view.byteLength) broken("a table's layout is malformed");
    const field = (slot: number, of: Codec) => {
      const offset = 4 + 2 * slot < length ? view.getUint16(vtable + 4 + 2 * slot, true) : 0;
      if (offset === 0) return undefined;
      claim(source, at + offset, of.size);
      return of.read(source, at + offset);
    };
    const value: Table = {};
    for (const { name, presence, members, absent, slot, of } of parts) {
      if (members) {
        const type = members[((field(slot - 1, codec("ubyte")) ?? 0) as number) - 1];
        const fields = type ? (field(slot, codec(type)) ?? broken(`a frame lacks its ${type}`)) : {};
        value[name] = { type, fields };
      } else if ((value[name] = field(slot, of!) ?? absent) === undefined && presence === "required") {
        broken(`a ${tableName} lacks its field ${name}`);
      }
    }
    return value;
  }

  function build(builder: Builder, value: Table): number {
    const given = parts.filter(({ name, absent }) => value[name] !== undefined && value[name] !== absent);
    const offsets = given.map(({ name, of }) => {
      const variant = value[name] as Variant;
      return of ? of.build?.(builder, value[name]) : codec(variant.type!).build!(builder, variant.fields);
    });
    builder.startObject(slots);
    given.forEach(({ name, members, slot, of }, index) => {
      if (of?.put) of.put(builder, value[name]);
      else builder.addOffset(offsets[index]!);
      builder.slot(slot);
      if (members) builder.addFieldInt8(slot - 1, members.indexOf((value[name] as Variant).type!) + 1, 0);
    });
    return builder.endObject();
  }

  return indirect(read, build);
}
