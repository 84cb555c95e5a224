// What a game's module is given. docs/viewer.md describes it.

import type * as THREE from "three";
import type { Client, Vec3, WorldNode } from "worldd-client";

/** A module's default export. What it returns, if anything, is called when the module stops. */
export type ViewerModule =
  ((api: ViewerApi) => CleanUp | Promise<CleanUp>) | ((api: ViewerApi) => void | Promise<void>);

export type CleanUp = () => unknown;

/** All that is added through it is taken away when the module stops. */
export interface ViewerApi {
  /** The player's client. */
  readonly client: Client;
  /** An empty element that covers the window. Clicks pass through it, except on `.panel` and on controls. */
  readonly hud: HTMLElement;
  /** The viewer's own three.js. */
  readonly three: typeof THREE;
  /** It fires when the module stops. */
  readonly signal: AbortSignal;
  /** Calls back before each frame with the time since the last, until it throws or the returned function is called. */
  onFrame(callback: (seconds: number) => void): () => void;
  /** Hides or shows the hotbar, for a game in which players do not build. The editor always has it. */
  showHotbar(isShown: boolean): void;
  /** The address of an asset, by its path in the game. It throws if there is none. */
  asset(path: string): string;
  /**
   * Shows an object at a point of the world, or at a node, which it then moves and turns with. Its own position and
   * rotation are relative to that. Call this again to move it, and `object.removeFromParent()` to take it away.
   */
  attach(object: THREE.Object3D, to: Vec3 | WorldNode | number): void;
}
