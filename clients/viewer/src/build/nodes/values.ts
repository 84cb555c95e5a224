/** Values of traits as text, and back. A parser throws an error whose message is for the person who typed. */

import { Euler, MathUtils, Quaternion } from "three";
import type { Kind, Quat, Value } from "worldd-client";

/** A kind that one text field holds. */
export interface Notation {
  format(value: Value): string;
  parse(text: string): Value;
  /** What to type. */
  readonly help: string;
}

export function notationOf(kind: Kind): Notation {
  switch (kind.type) {
    case "text":
      return { format: String, parse: (text) => text, help: `Text of up to ${kind.maxBytes} bytes` };
    case "bytes":
    case "opaque":
      return { format: (value) => hex(value as Uint8Array), parse: parseHex, help: "Bytes, such as 01 ff" };
    case "f32":
      return {
        format: (value) => shortest(value as number, Math.fround),
        parse: parseNumber,
        help: "A number",
      };
    case "f64":
      return { format: String, parse: parseNumber, help: "A number" };
    case "quantized": {
      const { min, max, bits } = kind;
      const step = (value: number) => Math.round(((value - min) / (max - min)) * (2 ** bits - 1));
      const parse = (text: string) => {
        const value = parseNumber(text);
        // The library would clamp it, and hide the slip.
        if (value < min || value > max) throw new Error(`Type a number from ${min} to ${max}.`);
        return value;
      };
      return {
        format: (value) => shortest(value as number, step),
        parse,
        help: `A number from ${min} to ${max}`,
      };
    }
    case "node":
      return { format: String, parse: parseWhole, help: "A node's id" };
    default:
      return { format: String, parse: parseWhole, help: `A whole number (${kind.type})` };
  }
}

/** What a new item of a list, a new variant or a newly given option starts as. */
export function blankOf(kind: Kind): Value {
  switch (kind.type) {
    case "bool":
      return false;
    case "text":
      return "";
    case "bytes":
    case "opaque":
      return new Uint8Array();
    case "quantized":
      return MathUtils.clamp(0, kind.min, kind.max);
    case "quaternion":
      return [0, 0, 0, 1];
    case "vector":
      return Array.from({ length: kind.length }, () => blankOf(kind.of));
    case "enum":
      return kind.names[0]!;
    case "list":
      return [];
    case "record":
      return Object.fromEntries(kind.members.map((member) => [member.name, blankOf(member.kind)]));
    case "union":
      return { variant: kind.members[0]!.name, value: blankOf(kind.members[0]!.kind) };
    case "optional":
      return null;
    default:
      return 0;
  }
}

/** A rotation as yaw, pitch and roll in degrees, to the tenth: the wire keeps about a hundredth. */
export function anglesOf(rotation: Quat): number[] {
  const { x, y, z } = new Euler().setFromQuaternion(new Quaternion(...rotation), "YXZ");
  return [y, x, z].map((angle) => Math.round(MathUtils.radToDeg(angle) * 10) / 10 + 0);
}

export function rotationOf(angles: readonly number[]): Quat {
  const [yaw = 0, pitch = 0, roll = 0] = angles.map(MathUtils.degToRad);
  const { x, y, z, w } = new Quaternion().setFromEuler(new Euler(pitch, yaw, roll, "YXZ"));
  return [x, y, z, w];
}

/** The fewest digits that are stored as the same value. */
function shortest(value: number, stored: (value: number) => number): string {
  for (let digits = 1; digits < 17; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (stored(rounded) === stored(value)) return String(rounded);
  }
  return String(value);
}

/** Takes a typeset minus, and digits in threes with spaces or underscores between them. */
function plain(text: string): string {
  return text
    .trim()
    .replace("−", "-")
    .replace(/(?<=\d)[\s_](?=\d{3}(?!\d))/g, "");
}

function parseNumber(text: string): number {
  // A comma is a decimal point, unless it could be that of thousands.
  const digits = /^[-+]?[1-9]\d{0,2},\d{3}$/.test(plain(text)) ? "" : plain(text).replace(",", ".");
  const value = Number(digits);
  if (!digits || !Number.isFinite(value)) throw new Error("Type a number, such as 1500.25.");
  return value;
}

function parseWhole(text: string): number | bigint {
  const digits = plain(text).replace(/^[-+]?[1-9]\d{0,2}(,\d{3})+$/, (groups) => groups.replaceAll(",", ""));
  const [, whole] = /^([-+]?\d{1,20}|0x[\da-f]{1,16})(\.0{0,2})?$/i.exec(digits) ?? [];
  if (!whole) throw new Error("Type a whole number, of up to 20 digits.");
  const value = BigInt(whole);
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
}

function parseHex(text: string): Uint8Array {
  const groups = text.split(/[\s,:]+/).map((group) => group.replace(/^0x(?=.)/i, ""));
  // Each group by itself, or "1 2" would be the one byte 12.
  if (groups.some((group) => group.length % 2 || /[^\da-f]/i.test(group))) {
    throw new Error("Type pairs of hexadecimal digits.");
  }
  const digits = groups.join("");
  return Uint8Array.from(digits.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}
