/** What the workbench and its tools know of each other. */

import type { EditorContext } from "../play/editing";
import type { Target } from "./aiming";
import type { PaintFields } from "./paint";
import type { Work } from "./work";

export interface Bench {
  readonly context: EditorContext;
  readonly work: Work;
  readonly paint: PaintFields;
  readonly isOverPanel: boolean;
  /** The block under the cursor. There is none while the cursor is on a panel. */
  target(): Target | undefined;
}

/** One tab of the panel. Only the tool in hand is called, and `press` and `release` are the main button's. */
export interface Tool {
  readonly element: HTMLElement;
  take?(): void;
  /** Takes its marks out of the world, and drops what was half done. */
  putAway(): void;
  /** Drops what it knew of the room that the player has left. It is called on every tool. */
  forget?(): void;
  press(): void;
  release?(): void;
  key?(event: KeyboardEvent): boolean;
  /** Gets a letter that is pressed with Ctrl or Command. */
  shortcut?(letter: string, isRepeat: boolean): boolean;
  /** A tool that has a history of its own takes over undo and redo. */
  history?(step: "undo" | "redo"): void;
  update(seconds: number): void;
}

export const COLORS = {
  selection: 0xffd23f,
  brush: 0xffffff,
  erase: 0xff8f85,
  paste: 0x5ad1ff,
  node: 0xf08bff,
  link: 0x5ad1ff,
};
