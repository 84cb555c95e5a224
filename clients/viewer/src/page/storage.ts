/** `localStorage` lasts, and `sessionStorage` belongs to one tab. A browser may forbid either, or hold anything in it. */
export type Shelf = "localStorage" | "sessionStorage";

/** What was stored under `name`, or undefined. */
export function recall(shelf: Shelf, name: string): unknown {
  try {
    return JSON.parse(window[shelf].getItem(`worldd.${name}`) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** Stores a value if the browser allows it. Undefined removes it. */
export function remember(shelf: Shelf, name: string, value: unknown): void {
  try {
    if (value === undefined) window[shelf].removeItem(`worldd.${name}`);
    else window[shelf].setItem(`worldd.${name}`, JSON.stringify(value));
  } catch {
    // The page works as well without a memory.
  }
}
