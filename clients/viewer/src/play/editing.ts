// What the game and the editor know of each other.

import type { Client, Vec3 } from "worldd-client";
import type { Stage } from "../render/index";

/** A line of sight in world coordinates. Its direction has length 1. */
export interface Aim {
  origin: Vec3;
  direction: Vec3;
}

export type NoticeKind = "info" | "error";

/** What the game lends to the editor. */
export interface EditorContext {
  client: Client;
  stage: Stage;
  /** An empty element that covers the window. Clicks pass through it, except on `.panel` and on controls. */
  root: HTMLElement;
  /** The admin token, if the player is the operator. */
  token?: string;
  /** From the camera through the crosshair, or through the cursor while that is free. */
  aim(): Aim;
  /** The key of the block in the hotbar's chosen slot. */
  heldBlock(): string;
  /** Starts flying, if the player may. */
  fly(): void;
  /** Shows a line of text for a few seconds. */
  notify(text: string, kind?: NoticeKind): void;
}

/**
 * What the game calls. A method returns true if it took the input, which the game then leaves alone.
 *
 * Buttons are numbered as in `MouseEvent.button`. While the editor is open the cursor is free, and dragging with the
 * right button looks around; a right click that did not drag arrives as a press and a release at once.
 */
export interface Editor {
  readonly isOpen: boolean;
  toggle(): void;
  press(button: number): boolean;
  release(button: number): void;
  /** Gets each key that goes down outside a text field, whether the editor is open or not. */
  key(event: KeyboardEvent): boolean;
  /** Gets 1 for each notch of the wheel towards the user, and -1 for each away. */
  wheel(delta: number): boolean;
  /** Runs before each frame is drawn. While open, the editor alone calls `stage.outline`. */
  update(seconds: number): void;
}
