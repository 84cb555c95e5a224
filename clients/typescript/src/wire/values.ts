// Values to and from the bytes that their kinds give them.
import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Quat } from "../api/geometry.js";
import type { Fields, Kind, Value } from "../api/schemas.js";
import { broken, invalid } from "../errors.js";
import { decodeText, Reader, round, Writer } from "./bytes.js";
import { MAX_VALUE_BYTES, MAX_VALUE_PARTS } from "./schemas.js";
import { putQuaternion, takeQuaternion } from "./transform.js";

/** Empty records take no bytes, so the bytes of a frame alone would not bound the work on all its values. */
const MAX_FRAME_PARTS = 1 << 22;
const MAX_COMPONENT = 2n ** 53n;

/** Decodes the values of one frame. */
export class ValueDecoder {
  #parts = 0;
  #limit = 0;

  /** Bytes after the value are left for later versions. */
  decode(kind: Kind, bytes: Uint8Array): Value {
    this.#limit = Math.min(this.#parts + MAX_VALUE_PARTS, MAX_FRAME_PARTS);
    return this.#take(kind, new Reader(bytes));
  }

  #take(kind: Kind, reader: Reader): Value {
    if (++this.#parts > this.#limit) broken("a value, or a frame of them, has too many parts");
    const count = (most: number) => {
      const found = reader.uint();
      return found <= most ? found : broken(`a value's length of ${found} is over its limit of ${most}`);
    };
    const choice = <T>(choices: readonly T[]) =>
      choices[reader.uint()] ?? broken("a value has no such variant");
    switch (kind.type) {
      case "bool":
        return takeBool(reader);
      case "node":
        return reader.uint();
      case "quaternion":
        return takeQuaternion(reader);
      case "vector":
        return Array.from({ length: kind.length }, () => {
          const part = takeNumber(kind.of, reader);
          return isComponent(part) ? Number(part) : broken("a vector's integer lies beyond 2^53");
        });
      case "text":
        return decodeText(reader.take(count(kind.maxBytes)));
      case "bytes":
        return new Uint8Array(reader.take(count(kind.maxBytes)));
      case "opaque":
        return new Uint8Array(reader.rest());
      case "enum":
        return choice(kind.names);
      case "list": {
        const items = [];
        for (let left = count(kind.maxItems); left > 0; left--) items.push(this.#take(kind.of, reader));
        return items;
      }
      case "record":
        return Object.fromEntries(kind.members.map((field) => [field.name, this.#take(field.kind, reader)]));
      case "union": {
        const variant = choice(kind.members);
        return { variant: variant.name, value: this.#take(variant.kind, reader) };
      }
      case "optional":
        return takeBool(reader) ? this.#take(kind.of, reader) : null;
      default:
        return takeNumber(kind, reader);
    }
  }
}

/** An error names the place that does not fit, starting from `name`. */
export function encodeValue(kind: Kind, value: Value | undefined, name: string): Uint8Array {
  const writer = new Writer();
  let parts = 0;

  function put(kind: Kind, value: unknown, path: string): void {
    const misfit = (why: string) => invalid(`${path} does not fit: ${why}`);
    const expect = (holds: boolean, what: string) => holds || misfit(`it must be ${what}`);
    const count = (found: number, most: number, unit: string) =>
      found <= most ? writer.uint(found) : misfit(`${found} ${unit} are over the limit of ${most}`);
    const choose = (names: readonly string[], name: unknown) => {
      const index = names.indexOf(name as string);
      expect(index >= 0, `one of ${names.slice(0, 20).join(", ")}`);
      writer.uint(index);
      return index;
    };
    if (++parts > MAX_VALUE_PARTS || writer.bytes.length > MAX_VALUE_BYTES) misfit("the value is too large");
    const list = Array.isArray(value) ? (value as unknown[]) : undefined;
    switch (kind.type) {
      case "bool":
        expect(typeof value === "boolean", "true or false");
        return writer.uint(Number(value));
      case "node":
        expect(Number.isSafeInteger(value) && (value as number) >= 0, "a node's id");
        return writer.uint(value as number);
      case "quaternion": {
        const size = list?.length === 4 && list.every(Number.isFinite) ? Math.hypot(...(value as Quat)) : 0;
        expect(size > 1e-150 && size < 1e150, "a rotation [x, y, z, w]");
        return putQuaternion(value as Quat, writer);
      }
      case "vector":
        expect(list?.length === kind.length, `${kind.length} numbers`);
        for (const part of list!) {
          putNumber(kind.of, part, writer, misfit);
          expect(!integerForm(kind.of) || isComponent(BigInt(part as number)), "within ±2^53");
        }
        return;
      case "text":
      case "bytes":
      case "opaque": {
        const isText = kind.type === "text";
        expect(
          isText ? typeof value === "string" : value instanceof Uint8Array,
          isText ? "text" : "a Uint8Array",
        );
        const bytes = isText ? utf8ToBytes(value as string) : (value as Uint8Array);
        if ("maxBytes" in kind) count(bytes.length, kind.maxBytes, "bytes");
        expect(writer.bytes.length + bytes.length <= MAX_VALUE_BYTES, "at most 4 MiB");
        return writer.put(bytes);
      }
      case "enum":
        return void choose(kind.names, value);
      case "list":
        expect(!!list, "an array");
        count(list!.length, kind.maxItems, "items");
        for (const [index, item] of list!.entries()) put(kind.of, item, `${path}.${index}`);
        return;
      case "record": {
        const fields = (value ?? {}) as Fields;
        expect(typeof fields === "object" && !list, "an object");
        return kind.members.forEach(({ name, kind }) => put(kind, fields[name], `${path}.${name}`));
      }
      case "union": {
        const { variant, value: content } = (value ?? {}) as Fields;
        expect(variant !== undefined, "{ variant, value }");
        const names = kind.members.map(({ name }) => name);
        return put(kind.members[choose(names, variant)]!.kind, content, `${path}.${variant as string}`);
      }
      case "optional":
        writer.uint(value === null || value === undefined ? 0 : 1);
        return value === null || value === undefined ? undefined : put(kind.of, value, path);
      default:
        return putNumber(kind, value, writer, misfit);
    }
  }

  put(kind, value, name);
  return writer.finish();
}

export function areSameValue(a: Value | undefined, b: Value | undefined): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  if (Array.isArray(a) || a instanceof Uint8Array) {
    const [these, those] = [a as Value[], b as Value[]];
    return these.length === those.length && these.every((item, index) => areSameValue(item, those[index]));
  }
  const keys = Object.keys(a);
  const isSame = (key: string) => areSameValue((a as Fields)[key], (b as Fields)[key]);
  return keys.length === Object.keys(b).length && keys.every(isSame);
}

function takeBool(reader: Reader): boolean {
  const byte = reader.byte();
  return byte <= 1 ? byte === 1 : broken("a value has a flag that is neither 0 nor 1");
}

function isComponent(part: number | bigint): boolean {
  return typeof part === "number" || (part >= -MAX_COMPONENT && part <= MAX_COMPONENT);
}

function integerForm({ type }: Kind): { isSigned: boolean; bits: number; isVarint: boolean } | undefined {
  if (type[0] !== "u" && type[0] !== "i") return undefined;
  const isVarint = type.endsWith("int");
  return { isSigned: type[0] === "i", bits: isVarint ? 64 : Number(type.slice(1)), isVarint };
}

function takeNumber(kind: Kind, reader: Reader): number | bigint {
  if (kind.type === "quantized") {
    const [step, steps] = [reader.fixed(Math.ceil(kind.bits / 8)), 2 ** kind.bits - 1];
    if (step > steps) broken("a quantized number has too many bits");
    // The sum can miss `max` by a rounding.
    return step === steps ? kind.max : kind.min + (kind.max - kind.min) * (step / steps);
  }
  const form = integerForm(kind);
  if (!form) {
    const value = reader.float(kind.type === "f32" ? 4 : 8);
    return Number.isFinite(value) ? value : broken("a value has a number that is not finite");
  }
  let value = form.isVarint ? reader.wideUint() : BigInt(reader.fixed(Math.min(form.bits / 8, 4)));
  if (!form.isVarint && form.bits === 64) value |= BigInt(reader.fixed(4)) << 32n;
  if (form.isSigned) value = form.isVarint ? (value >> 1n) ^ -(value & 1n) : BigInt.asIntN(form.bits, value);
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function putNumber(kind: Kind, value: unknown, writer: Writer, misfit: (why: string) => never): void {
  const form = integerForm(kind);
  if (form) {
    if (typeof value !== "bigint" && !Number.isInteger(value)) misfit("it must be a whole number");
    const whole = BigInt(value as number);
    const min = form.isSigned ? -(1n << BigInt(form.bits - 1)) : 0n;
    const max = min + (1n << BigInt(form.bits)) - 1n;
    if (whole < min || whole > max) misfit(`${whole} is not from ${min} to ${max}`);
    if (!form.isVarint) return writer.fixed(whole, form.bits / 8);
    return writer.uint(form.isSigned ? (whole << 1n) ^ (whole >> 63n) : whole);
  }
  if (typeof value !== "number" || !Number.isFinite(kind.type === "f32" ? Math.fround(value) : value)) {
    return misfit("it must be a finite number");
  }
  if (kind.type !== "quantized") return writer.float(value, kind.type === "f32" ? 4 : 8);
  const { min, max, bits } = kind;
  const share = (Math.min(Math.max(value, min), max) - min) / (max - min);
  writer.fixed(round(share * (2 ** bits - 1)), Math.ceil(bits / 8));
}
