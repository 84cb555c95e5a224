// A player's key as a file, to take it to another browser or program.

import { invalid } from "./errors.js";
import { Identity } from "./identity.js";

const FORMAT = "worldd-key";
const VERSION = 1;

/** A key file takes about 200. */
const MAX_LETTERS = 4096;

/** Who a key file is for. */
export interface PlayerKey {
  identity: Identity;
  /** The name that they have played under. */
  name?: string;
}

/** The text of a key file. Whoever has it is that player. */
export function exportKey({ identity, name }: PlayerKey): string {
  if (!(identity instanceof Identity)) invalid("identity must be an Identity");
  const { playerId: player, secret } = identity;
  const text = `${JSON.stringify({ format: FORMAT, version: VERSION, player, name, secret }, null, 2)}\n`;
  return text.length > MAX_LETTERS ? invalid("that name is too long for a key file") : text;
}

/** Reads a key file, or a bare secret. No error quotes the text. */
export function importKey(text: string): PlayerKey {
  if (typeof text !== "string" || text.length > MAX_LETTERS) foreign();
  // This takes a byte order mark too.
  const bare = text.trim();
  if (/^[0-9a-f]{64}$/i.test(bare)) return { identity: Identity.fromSecret(bare) };
  const { format, version, player, name, secret } = parse(bare);
  if (format !== FORMAT) foreign();
  if (version !== VERSION) invalid("this key file is from a later version of worldd");
  const identity = Identity.fromSecret(String(secret).trim());
  if (identity.playerId !== String(player).trim().toLowerCase()) {
    invalid("this key file is damaged, since its secret is not that of its player; export it again");
  }
  return typeof name === "string" ? { identity, name } : { identity };
}

function parse(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return foreign();
  }
}

function foreign(): never {
  invalid("this is not a player's key file, or it is cut short");
}
