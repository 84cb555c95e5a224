// Finding blocks in a world's table, and naming them for people.

/** A key without its properties. */
export function nameOf(key: string): string {
  return key.split("[", 1)[0]!;
}

/** `minecraft:oak_stairs[half=top]` is `oak stairs`. */
export function labelOf(key: string): string {
  return nameOf(key)
    .replace(/^minecraft:/, "")
    .replaceAll("_", " ");
}

/** The id of a key, or else of the first state of the block with its name. */
export function resolve(keys: readonly string[], key: string): number | undefined {
  const exact = keys.indexOf(key);
  const name = nameOf(key);
  const id = exact >= 0 ? exact : keys.findIndex((other) => nameOf(other) === name);
  return id >= 0 ? id : undefined;
}

/** The ids whose keys hold every word of a query: the first for each block, or all if the query names a property. */
export function search(keys: readonly string[], query: string): number[] {
  const words = query.toLowerCase().split(/\s+/);
  const wantsStates = /[[=]/.test(query);
  const found = new Map<string, number>();
  keys.forEach((key, id) => {
    const text = wantsStates ? key : nameOf(key);
    if (key !== "air" && !found.has(text) && words.every((word) => text.includes(word))) found.set(text, id);
  });
  return [...found.values()];
}
