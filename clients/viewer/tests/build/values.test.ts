import type { Kind, WorldNode } from "worldd-client";
import { expect, test } from "vitest";
import { encodeValue } from "../../../typescript/src/wire/values";
import { rowsOf } from "../../src/build/nodes/rows";
import { anglesOf, blankOf, notationOf, rotationOf } from "../../src/build/nodes/values";

const SHARE: Kind = { type: "quantized", bits: 8, min: 0, max: 1 };

test("numbers are shown with the digits that they need, and read back exactly", () => {
  expect(notationOf({ type: "f32" }).format(Math.fround(0.1))).toBe("0.1");
  expect(notationOf(SHARE).format(128 / 255)).toBe("0.5");
  const wide = notationOf({ type: "u64" });
  expect(wide.parse(wide.format(2n ** 64n - 1n))).toBe(2n ** 64n - 1n);
  expect(wide.parse(" 12 ")).toBe(12);
});

test("bytes are hexadecimal, with or without spaces", () => {
  const { format, parse } = notationOf({ type: "bytes", maxBytes: 8 });
  expect(format(parse("00FF 1a"))).toBe("00 ff 1a");
});

test.each<[Kind, string, unknown]>([
  [{ type: "i32" }, "−1,000,000", -1_000_000],
  [{ type: "i32" }, "12 000", 12_000],
  [{ type: "i32" }, "5.0", 5],
  [{ type: "u32" }, "0xFF8800", 0xff8800],
  [{ type: "f64" }, "-1,5", -1.5],
  [{ type: "f64" }, "0,125", 0.125],
  [{ type: "f64" }, "1_000.5", 1000.5],
  [{ type: "bytes", maxBytes: 8 }, "0x01, 0xff", Uint8Array.of(1, 255)],
  [{ type: "bytes", maxBytes: 8 }, "", Uint8Array.of()],
])("%o takes %j", (kind, text, value) => {
  expect(notationOf(kind).parse(text)).toEqual(value);
});

test.each<[Kind, string, string]>([
  [{ type: "i32" }, "1,5", "whole number"],
  [{ type: "i32" }, "1.000", "whole number"],
  [{ type: "f64" }, "1,500", "a number"],
  [{ type: "f64" }, "1 2", "a number"],
  [{ type: "bytes", maxBytes: 8 }, "1 2", "pairs"],
  [{ type: "u8" }, "1.5", "whole number"],
  [{ type: "u8" }, "", "whole number"],
  [{ type: "f64" }, " ", "a number"],
  [{ type: "f64" }, "1e999", "a number"],
  [SHARE, "1.01", "from 0 to 1"],
  [{ type: "bytes", maxBytes: 8 }, "abc", "pairs"],
  [{ type: "bytes", maxBytes: 8 }, "zz", "pairs"],
])("%o refuses %j", (kind, text, cause) => {
  expect(() => notationOf(kind).parse(text)).toThrow(cause);
});

test("a yaw of 90 degrees is a quarter turn about the vertical, and angles come back", () => {
  rotationOf([90, 0, 0]).forEach((part, index) => expect(part).toBeCloseTo(index % 2 ? Math.SQRT1_2 : 0));
  expect(anglesOf(rotationOf([-135, 20.5, 70]))).toEqual([-135, 20.5, 70]);
});

test("a blank value fits its kind", () => {
  const kinds: Kind[] = [
    ...(["bool", "quaternion", "node", "i64", "f32"] as const).map((type) => ({ type })),
    { type: "text", maxBytes: 4 },
    { type: "bytes", maxBytes: 4 },
    { type: "enum", names: ["red", "blue"] },
    { type: "vector", length: 3, of: SHARE },
    { type: "list", maxItems: 2, of: SHARE },
    { type: "optional", of: SHARE },
    { type: "union", members: [{ name: "some", kind: SHARE }] },
  ];
  const kind: Kind = { type: "record", members: kinds.map((kind) => ({ name: kind.type, kind })) };
  expect(() => encodeValue(kind, blankOf(kind), "all")).not.toThrow();
});

test("the tree lists children under their parents unless folded, and a filter finds them anyway", () => {
  const nodes: WorldNode[] = [];
  const add = (id: number, name: string, parent?: WorldNode) => {
    const node = { id, name, parent, children: [], tags: [], traits: {} } as unknown as WorldNode;
    (parent?.children as WorldNode[] | undefined)?.push(node);
    nodes.unshift(node);
    return node;
  };
  const ship = add(1, "ship");
  add(2, "crate");
  add(5, "Lantern", add(3, "mast", ship));
  add(4, "wheel", ship);
  const listed = (filter: string, ...folded: number[]) =>
    rowsOf(nodes, filter, new Set(folded)).map(({ node, depth }) => "-".repeat(depth) + node.name);
  expect(listed("")).toEqual(["ship", "-mast", "--Lantern", "-wheel", "crate"]);
  expect(listed("", 3)).toEqual(["ship", "-mast", "-wheel", "crate"]);
  expect(listed(" lant", 1)).toEqual(["Lantern"]);
  expect(listed("2")).toEqual(["crate"]);
});
