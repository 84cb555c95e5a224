import { expect, test } from "vitest";
import { exportKey, Identity, importKey } from "../src/index.js";

// The first key of RFC 8032's test vectors. A file of this form must open in every later version.
const SECRET = "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60";
const FILE = `{
  "format": "worldd-key",
  "version": 1,
  "player": "21fe31dfa154a261626bf854046fd227",
  "name": "Zoë",
  "secret": "${SECRET}"
}
`;

test("a key file holds a player and their name, however an editor has saved it", () => {
  expect(exportKey({ identity: Identity.fromSecret(SECRET), name: "Zoë" })).toBe(FILE);
  const shouted = FILE.replace(/[0-9a-f]{32,}/g, (digits) => ` ${digits.toUpperCase()}`);
  for (const text of [FILE, `\ufeff${FILE.replaceAll("\n", "\r\n")}`, shouted]) {
    const { identity, name } = importKey(text);
    expect([identity.secret, name]).toEqual([SECRET, "Zoë"]);
  }
  expect(importKey(`${SECRET}\r\n`).identity.secret).toBe(SECRET);
});

test.each([
  ["", "not a player's key file"],
  ["null", "not a player's key file"],
  [FILE.slice(0, -5), "cut short"],
  [FILE + " ".repeat(4096), "not a player's key file"],
  [FILE.replace('"version": 1', '"version": 2'), "later version"],
  [FILE.replace("9d61", "9d62"), "damaged"],
  [FILE.replace("9d61", ""), "64 hexadecimal digits"],
])("bad file %# is refused, and its secret is not quoted", (text, cause) => {
  const error = { code: "invalid", reason: expect.stringContaining(cause) };
  expect(() => importKey(text)).toThrow(expect.objectContaining(error));
  expect(() => importKey(text)).not.toThrow(SECRET.slice(8, 20));
});
