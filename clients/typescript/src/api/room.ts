import type { Rgb } from "./blocks.js";

/** A room's time of day and its air. */
export interface Environment {
  /** In hours, from 0 to under 24. The sun rises at 6. */
  readonly time: number;
  /** How long a whole day takes, or 0 if time stands still. */
  readonly daySeconds: number;
  /** The colours at noon, from 0 to 255, unless they are left to the client. Fog without one follows the sky. */
  readonly sky: Rgb | undefined;
  readonly fog: Rgb | undefined;
  readonly sun: Rgb | undefined;
  /** Where the fog is complete, in blocks, or 0 for the edge of the view. */
  readonly fogDistance: number;
  /** Turns the sun's path as a yaw does, in radians. At 0 it rises in the east. */
  readonly sunBearing: number;
}

/** The game that a room runs. */
export interface GameInfo {
  readonly name: string;
  /** The SHA-256 of its index, in hexadecimal. It changes whenever an asset does. */
  readonly content: string;
}

/** What a game offers to clients. */
export interface GameIndex {
  readonly name: string;
  /** The SHA-256 of each asset, by its path in the game. */
  readonly assets: ReadonlyMap<string, string>;
  /** The path of its module for the viewer. */
  readonly viewer: string | undefined;
}

/** An error in a game's scripts or files. */
export interface ScriptFault {
  /** Empty if it is in no one file. */
  readonly file: string;
  /** From 1, or 0 for none. */
  readonly line: number;
  readonly message: string;
  readonly stack: string;
}
