const MAX_KEY_BYTES = 512;
const WORD = /^[a-z0-9_\-.:/+]+$/;

/** A block key in lower case and with its properties sorted. `fail` is given the reason if it is malformed. */
export function spellKey(text: string, fail: (reason: string) => never): string {
  const malformed = (why: string) =>
    fail(`${JSON.stringify(String(text).slice(0, 80))} is not a block key: ${why}`);
  if (typeof text !== "string") malformed("it must be text");
  const word = (part: string) => {
    const clean = part.trim().replace(/[A-Z]/g, (letter) => letter.toLowerCase());
    return WORD.test(clean) ? clean : malformed("names and values need one or more of a-z, 0-9 and _-.:/+");
  };
  const open = text.indexOf("[");
  let key = word(open < 0 ? text : text.slice(0, open));
  if (open >= 0) {
    const list = text.slice(open + 1).trimEnd();
    if (!list.endsWith("]")) malformed("it must end with ]");
    const properties = new Map<string, string>();
    for (const pair of list.slice(0, -1).split(",")) {
      if (!pair.trim()) continue;
      const parts = pair.split("=");
      if (parts.length !== 2) malformed("write each property as name=value");
      if (properties.has(word(parts[0]!))) malformed("it gives a property twice");
      properties.set(word(parts[0]!), word(parts[1]!));
    }
    const sorted = [...properties.keys()].sort().map((name) => `${name}=${properties.get(name)}`);
    if (sorted.length > 0) key += `[${sorted.join(",")}]`;
  }
  return key.length <= MAX_KEY_BYTES ? key : malformed(`it is longer than ${MAX_KEY_BYTES} bytes`);
}
