/**
 * The value of a field or a command.
 *
 * | kind | value |
 * |---|---|
 * | a number of any kind, a node's id | `number`, or `bigint` for an integer beyond ±(2^53 - 1) |
 * | vector, quaternion, list | an array |
 * | text, enum | `string` |
 * | bytes, opaque | `Uint8Array` |
 * | record | an object |
 * | union | `{ variant, value }` |
 * | optional | `null`, or the content |
 */
export type Value = boolean | number | bigint | string | null | Uint8Array | readonly Value[] | Fields;

/** Values by name. */
export interface Fields {
  readonly [name: string]: Value;
}

/** The type of a value. Later versions may add kinds; one that this version can't read is `opaque`. */
export type Kind =
  | { readonly type: "bool" | "quaternion" | "node" | "opaque" }
  | { readonly type: "u8" | "i8" | "u16" | "i16" | "u32" | "i32" | "u64" | "i64" | "uint" | "int" }
  | { readonly type: "f32" | "f64" }
  | { readonly type: "quantized"; readonly bits: number; readonly min: number; readonly max: number }
  | { readonly type: "vector"; readonly length: number; readonly of: Kind }
  | { readonly type: "text" | "bytes"; readonly maxBytes: number }
  | { readonly type: "enum"; readonly names: readonly string[] }
  | { readonly type: "list"; readonly maxItems: number; readonly of: Kind }
  | { readonly type: "record" | "union"; readonly members: readonly Member[] }
  | { readonly type: "optional"; readonly of: Kind };

/** A field of a record, or a variant of a union. */
export interface Member {
  readonly name: string;
  readonly kind: Kind;
}

export interface FieldSchema extends Member {
  /** Who is sent it. */
  readonly audience: "everyone" | "owner" | "server";
  readonly delivery: "reliable" | "newest";
  /** Who writes it, besides the server and operators. */
  readonly authority: "server" | "owner";
  /** The most sends a second, or 0 for every send. */
  readonly rate: number;
}

export interface TraitSchema {
  readonly name: string;
  /** Whether it is saved with a persistent node. */
  readonly saved: boolean;
  readonly fields: readonly FieldSchema[];
}

export interface CommandSchema extends Member {
  readonly from: "client" | "server" | "both";
  readonly maxBytes: number;
  /** How many one client may send a second. */
  readonly rate: number;
}

/** A game's traits and commands. */
export interface Schemas {
  readonly traits: readonly TraitSchema[];
  readonly commands: readonly CommandSchema[];
}
