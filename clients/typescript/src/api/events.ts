import type { Refusal, WorlddError } from "../errors.js";
import type { ChatLine } from "./chat.js";
import type { Transform, Vec3 } from "./geometry.js";
import type { Environment, GameInfo, ScriptFault } from "./room.js";
import type { Value } from "./schemas.js";
import type { HorizonPatch, WorldNode } from "./world.js";

/** The state of a client's connection. */
export interface Status {
  /** `closed` is final. While `reconnecting`, the world stays as it was, and requests wait. */
  readonly state: "connected" | "reconnecting" | "closed";
  /** Why the connection ended, or the last attempt failed. It has a `code` and a `reason`. */
  readonly error?: WorlddError;
}

/** What each event carries. The world already shows the change, and perhaps later ones. Later versions add events. */
export interface Events {
  status: Status;
  /**
   * A new epoch has begun: after a reconnect, in another room, or in one that was rebuilt. All keys, chunks, patches
   * and nodes are gone, the schemas may differ, and the environment and the game are unset, with no other event.
   */
  reset: Record<string, never>;
  /** The player is in another room. It follows the `reset`. */
  room: { readonly name: string; readonly previous: string };
  chat: ChatLine;
  /** The server has set the environment. Time that passes makes no event. */
  environment: Environment;
  /** The server has named its game, as it does in each epoch and after each reload. */
  game: GameInfo;
  /** The game's scripts have met an error, or the last one is past. */
  fault: { readonly fault: ScriptFault | undefined };
  /** The block table has grown by `count` ids from `first` on. */
  blocks: { readonly first: number; readonly count: number };
  /** A chunk has arrived or changed. `cells` are the indices that did, unless any may have. */
  chunk: { readonly position: Vec3; readonly cells?: readonly number[] };
  /** A chunk's light has changed since it arrived. `rows` are the `16y + z` that did, unless any may have. */
  light: { readonly position: Vec3; readonly rows?: readonly number[] };
  /** A chunk has left the view, or the server can't read it. */
  unload: { readonly position: Vec3 };
  /** A patch of the horizon has arrived, or has replaced the one in its place. */
  patchLoaded: HorizonPatch;
  patchUnloaded: HorizonPatch;
  nodeAppeared: { readonly node: WorldNode };
  /** Its name, tags, owner, parent, traits or `hasBlocks` changed. Moves make no event. */
  nodeChanged: { readonly node: WorldNode };
  nodeRemoved: { readonly node: WorldNode };
  /** A chunk of a node's own blocks has arrived, changed or gone. */
  structure: { readonly node: WorldNode; readonly position: Vec3 };
  /** A command from the game. */
  command: { readonly name: string; readonly value: Value };
  /** The server refused a command, or a write, which is undone. */
  refused: {
    readonly refusal: Refusal;
    readonly command?: string;
    readonly write?: { readonly node: number; readonly trait: string; readonly field: string };
  };
  /** The player was put somewhere, at their request or not. */
  teleport: { readonly transform: Transform; readonly requested: boolean };
}

/** How far a long request has got. */
export interface Progress {
  readonly done: number;
  readonly total: number;
}
