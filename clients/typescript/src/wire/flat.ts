// FlatBuffers by layout: a reader that checks every offset as it goes, and a writer.
import { utf8ToBytes } from "@noble/hashes/utils.js";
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
  const sink = new Sink();
  codec(root).write(sink, sink.reserve(8, 4) + 4, table);
  sink.view.setUint32(0, sink.length - 4, true);
  return sink.bytes.subarray(0, sink.length);
}

/** A buffer that is written from the front, so each table comes before all that it points to. */
class Sink {
  bytes = new Uint8Array(128);
  view = new DataView(this.bytes.buffer);
  length = 0;

  /** Returns the place of that many zeros. It may replace `bytes` and `view`. */
  reserve(size: number, alignment: number): number {
    const at = Math.ceil(this.length / alignment) * alignment;
    if ((this.length = at + size) > this.bytes.length) {
      const grown = new Uint8Array(2 * this.length);
      grown.set(this.bytes);
      [this.bytes, this.view] = [grown, new DataView(grown.buffer)];
    }
    return at;
  }

  /** Returns the place of a count, which room for its items follows. */
  counted(count: number, size: number): number {
    const at = this.reserve(4 + size, 4);
    this.view.setUint32(at, count, true);
    return at;
  }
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
  write(sink: Sink, at: number, value: unknown): void;
}

function scalar(size: number, type: `${"Uint" | "Int"}${8 | 16 | 32}` | `Float${32 | 64}`): Codec {
  const [get, set] = [`get${type}`, `set${type}`] as const;
  return {
    size,
    read: ({ view }, at) => view[get](at, true),
    write: ({ view }, at, value) => view[set](at, Number(value), true),
  };
}

// prettier-ignore
const codecs = new Map<string, Codec>(Object.entries({
  bool: { ...scalar(1, "Uint8"), read: ({ bytes }, at) => bytes[at] !== 0 },
  ubyte: scalar(1, "Uint8"),
  ushort: scalar(2, "Uint16"),
  uint: scalar(4, "Uint32"),
  int: scalar(4, "Int32"),
  ulong: { size: 8, read: readLong, write: ({ view }, at, it) => view.setBigUint64(at, BigInt(Number(it)), true) },
  float: scalar(4, "Float32"),
  double: scalar(8, "Float64"),
} satisfies Record<string, Codec>));
const SCALARS = new Set(codecs.keys());

function codec(type: string): Codec {
  let made = codecs.get(type);
  if (!made) codecs.set(type, (made = compile(type)));
  return made;
}

function compile(type: string): Codec {
  if (type === "string")
    return indirect(readString, (sink, text: string) => buildBytes(sink, utf8ToBytes(text), 1));
  if (type === "[ubyte]") return indirect(readBytes, buildBytes);
  if (type.startsWith("[ubyte:")) return byteArray(parseInt(type.slice(7)));
  if (type.startsWith("[")) return vector(codec(type.slice(1, -1)));
  return type in STRUCTS ? struct(STRUCTS[type]!) : table(type, TABLES[type]!);
}

function readLong({ view }: Source, at: number): number {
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

function buildBytes(sink: Sink, bytes: Uint8Array, finalZeros = 0): number {
  const at = sink.counted(bytes.length, bytes.length + finalZeros);
  sink.bytes.set(bytes, at + 4);
  return at;
}

/** A type that lies at the end of an offset. */
function indirect<T>(read: (source: Source, at: number) => T, build: (sink: Sink, it: T) => number): Codec {
  return {
    size: 4,
    write(sink, from, value: T) {
      const at = build(sink, value);
      sink.view.setUint32(from, at - from, true);
    },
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
    write: ({ bytes }, at, value: Uint8Array) => bytes.set(value, at),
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
    write(sink, at, value: Table) {
      for (const { name, of } of parts) {
        of.write(sink, at, value[name]);
        at += of.size;
      }
    },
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
    (sink, items) => {
      const at = sink.counted(items.length, items.length * of.size);
      items.forEach((item, index) => of.write(sink, at + 4 + index * of.size, item));
      return at;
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

  function build(sink: Sink, value: Table): number {
    const given: [slot: number, of: Codec, value: unknown][] = [];
    for (const { name, members, absent, slot, of } of parts) {
      if (value[name] === undefined || value[name] === absent) continue;
      if (members) {
        const { type, fields } = value[name] as Variant;
        given.push([slot - 1, codec("ubyte"), members.indexOf(type!) + 1], [slot, codec(type!), fields]);
      } else {
        given.push([slot, of!, value[name]]);
      }
    }
    const length = 6 + 2 * (given.at(-1)?.[0] ?? -1);
    const [vtable, at] = [sink.reserve(length, 2), sink.reserve(4, 4)];
    // A type's alignment is a power of two that divides its size.
    const places = given.map(([, { size }]) => sink.reserve(size, Math.min(size & -size, 8)));
    sink.view.setUint16(vtable, length, true);
    sink.view.setUint16(vtable + 2, sink.length - at, true);
    sink.view.setInt32(at, at - vtable, true);
    given.forEach(([slot, of, it], index) => {
      sink.view.setUint16(vtable + 4 + 2 * slot, places[index]! - at, true);
      of.write(sink, places[index]!, it);
    });
    return at;
  }

  return indirect(read, build);
}
