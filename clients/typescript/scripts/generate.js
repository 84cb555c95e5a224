// Turns the FlatBuffers schema into types, and into the layouts by which `src/wire/flat.ts` checks and reads frames.
// The code that flatc makes for TypeScript trusts its input, so it can't face a network.
import { readFileSync, writeFileSync } from "node:fs";
import { argv } from "node:process";
import { fileURLToPath, URL } from "node:url";

export const SCHEMA = new URL("../../../protocol/schema/wire.fbs", import.meta.url);
export const OUTPUT = new URL("../src/generated/wire.ts", import.meta.url);

const NUMBERS = ["ubyte", "ushort", "uint", "int", "ulong", "float", "double"];

const PARSE = `function parse(text: string): Record<string, Field[]> {
  const rows = text.trim().split(/\\n */).map((line) => line.split(","));
  return Object.fromEntries(rows.map(([name, ...fields]) => [name!, fields.map((it) => it.split(" ") as Field)]));
}`;

/** @param {string} schema */
export function generate(schema) {
  const pattern = /(enum|struct|table|union)\s+(\w+)\s*(?::\s*(\w+)\s*)?\{([^}]*)\}/g;
  const declared = [...schema.replace(/\/\/.*/g, "").matchAll(pattern)];
  const enums = new Map(declared.filter((it) => it[1] === "enum").map((it) => [it[2], it[3]]));
  const layouts = { struct: [], table: [], union: [] };
  const types = [];
  for (const [, sort, name, , body] of declared) {
    if (sort === "enum") continue;
    const parts = body.split(sort === "union" ? "," : ";").map((part) => part.trim());
    if (sort === "union") {
      layouts.union.push(`  ${name}: ${JSON.stringify(parts.filter(Boolean))},`);
      const members = parts.filter(Boolean).map((member) => `  ${member}: ${member};`);
      types.push(`export interface ${name} {\n${members.join("\n")}\n}`);
      continue;
    }
    const fields = parts.filter(Boolean).map((part) => parseField(part, enums));
    const rows = fields.map(({ name, type, presence }) => [name, type, presence].filter(Boolean).join(" "));
    layouts[sort].push(`  ${[name, ...rows].join(",")}`);
    const members = fields.map(({ name, type, presence }) => {
      const isScalar = type === "bool" || NUMBERS.includes(type);
      const isThere = sort === "struct" || presence === "required" || (isScalar && !presence);
      return `  ${name}${isThere ? "" : "?"}: ${typeOf(type)};`;
    });
    if (!name.endsWith("Frame")) types.push(`export interface ${name} {\n${members.join("\n")}\n}`);
  }
  const table = (name, of, rows) =>
    `export const ${name}: Record<string, ${of}[]> = {\n${rows.join("\n")}\n};`;
  // As text, the layouts take less room in a bundle.
  const text = (name, rows) => `export const ${name} = parse(\`\n${rows.join("\n")}\`);`;
  return [
    "// Made from protocol/schema/wire.fbs by scripts/generate.js. Do not edit.",
    'export type Field = [name: string, type: string, presence?: "required" | "optional"];',
    PARSE,
    text("STRUCTS", layouts.struct),
    text("TABLES", layouts.table),
    table("UNIONS", "string", layouts.union),
    ...types,
    "",
  ].join("\n");
}

function parseField(text, enums) {
  const match = /^(\w+)\s*:\s*(\S+)(\s*=\s*null)?(\s*\(required\))?$/.exec(text);
  if (!match) throw new Error(`the generator does not understand the field "${text}"`);
  const presence = match[3] ? "optional" : match[4] ? "required" : undefined;
  return { name: match[1], type: enums.get(match[2]) ?? match[2], presence };
}

function typeOf(type) {
  if (type.startsWith("[ubyte")) return "Uint8Array";
  if (type.startsWith("[")) return `${typeOf(type.slice(1, -1))}[]`;
  return type === "bool" ? "boolean" : NUMBERS.includes(type) ? "number" : type;
}

if (argv[1] === fileURLToPath(import.meta.url)) writeFileSync(OUTPUT, generate(readFileSync(SCHEMA, "utf8")));
