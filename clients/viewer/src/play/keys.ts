// Keys as a player reads them.

/** The chat's and the menu's, which no game can take. */
export const RESERVED_KEYS = ["KeyT", "Enter", "NumpadEnter", "KeyM"];

const NAMES: Record<string, string> = {
  Mouse0: "Left click",
  Mouse1: "Middle click",
  Mouse2: "Right click",
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
  Backquote: "`",
  Minus: "−",
  Equal: "=",
  BracketLeft: "[",
  BracketRight: "]",
  Backslash: "\\",
  Semicolon: ";",
  Quote: "'",
  Comma: ",",
  Period: ".",
  Slash: "/",
  ShiftLeft: "Shift",
  ShiftRight: "Right Shift",
  ControlLeft: "Ctrl",
  ControlRight: "Right Ctrl",
  AltLeft: "Alt",
  AltRight: "Right Alt",
};

export type KeyLine = [keys: string[], does: string];

/** What the viewer does itself, what that `needs`, and the key by which a game takes it away. */
const OWN: [...KeyLine, needs?: "blocks" | "no blocks" | "camera", key?: string][] = [
  [["W", "A", "S", "D"], "walk"],
  [["Space"], "jump, or go up"],
  [["Shift"], "sprint"],
  [["C"], "crouch, or go down"],
  [["F"], "fly", undefined, "KeyF"],
  [["Left click"], "break", "blocks", "Mouse0"],
  [["Right click"], "place, or use", "blocks", "Mouse2"],
  [["Right click"], "use", "no blocks", "Mouse2"],
  [["Q"], "take the block in sight", "blocks", "KeyQ"],
  [["1–9", "Wheel"], "hotbar", "blocks"],
  [["E"], "all blocks", "blocks", "KeyE"],
  [["V"], "camera", "camera", "KeyV"],
  [["−", "="], "camera's distance", undefined, "Minus"],
  [["T", "/"], "chat; a command"],
  [["B"], "editor", undefined, "KeyB"],
  [["F1", "F3"], "hide all; figures"],
];

/** What a `KeyboardEvent.code` or a mouse button is called on a US keyboard. */
export function keyName(key: string): string {
  if (Object.hasOwn(NAMES, key)) return NAMES[key]!;
  return key.replace(/^(Key|Digit)(?=.$)/, "").replace(/(?<=[a-z])(?=[A-Z\d])/g, " ");
}

/** A line for each thing that a game's keys do. */
export function gameKeys(bindings: readonly { key: string; label: string }[]): KeyLine[] {
  const lines = new Map<string, Set<string>>();
  for (const { key, label } of bindings) {
    if (key && label && !RESERVED_KEYS.includes(key))
      lines.set(label, new Set(lines.get(label)).add(keyName(key)));
  }
  return [...lines].map(([does, keys]) => [[...keys], does]);
}

/** A line for each of the viewer's own keys that a game leaves to it. */
export function ownKeys(game: {
  builds: boolean;
  setsCamera: boolean;
  takes(key: string): boolean;
}): KeyLine[] {
  const has = { blocks: game.builds, "no blocks": !game.builds, camera: !game.setsCamera };
  const left = OWN.filter(([, , needs, key]) => (!needs || has[needs]) && !(key && game.takes(key)));
  return left.map(([keys, does]) => [keys, does]);
}
