import type { Identity } from "../identity.js";
import type { ChunkCache } from "./cache.js";
import type { Completions } from "./chat.js";
import type { Events, Progress, Status } from "./events.js";
import type { Box, Face, Transform, Vec3 } from "./geometry.js";
import type { Environment, GameIndex, GameInfo, ScriptFault } from "./room.js";
import type { Value } from "./schemas.js";
import type { World, WorldNode } from "./world.js";

export interface ConnectOptions {
  /** The daemon's HTTP address, such as `http://127.0.0.1:5566`. */
  url: string | URL;
  /** What others see, of up to 64 bytes. */
  name?: string;
  /** A room's name, or a kind of room to be matched into. By default it is where the game starts. */
  world?: string;
  /** The admin token, for an operator. */
  token?: string;
  /** The player to be; by default a new one. */
  identity?: Identity;
  /** In chunks; by default the server's largest. */
  viewRadius?: number;
  /** Whether chunks come with their light; by default not. */
  light?: boolean;
  /** Whether blocks come with their looks and shapes, as by default. Walking needs them. */
  definitions?: boolean;
  /** Whether chunks come in their dense forms, as by default. Those take fewer bytes, and longer to decode. */
  dense?: boolean;
  /** Where to keep chunks and tiles between visits, such as `await openCache()`. Chunks are kept only with `dense`. */
  cache?: ChunkCache;
  /** How far to see the land beyond the view, in blocks; by default 0, for not at all. */
  horizon?: number;
  /** By default `auto`: WebTransport where it works, and else WebSocket. */
  transport?: "auto" | "webtransport" | "websocket";
  /** Whether to connect again when a connection is lost, as by default. A cluster is followed either way. */
  reconnect?: boolean;
  /** How long one attempt to connect and log in may take; by default 10. */
  timeoutSeconds?: number;
  /** Gives up connecting. It has no effect once `connect` has returned. */
  signal?: AbortSignal;
}

/**
 * A player on a server. A request's promise resolves once the edit is on disk and the world shows it. It rejects
 * with a `Refusal`, or with another `WorlddError` if it can't be sent or the client closes first.
 */
export interface Client {
  readonly world: World;
  readonly status: Status;
  readonly rules: Rules;
  /** The player's lasting id, in hexadecimal. With a signed token or a rebound key, it is not the identity's. */
  readonly playerId: string;
  /** The HTTP address of the host that last welcomed the player, with a slash at its end. It changes only in a cluster. */
  readonly url: string;
  readonly transport: "webtransport" | "websocket";
  /** Seconds to the server and back, smoothed. It includes the wait for the server's tick. */
  readonly roundTrip: number;
  readonly stats: Stats;
  /** The name of the room that the player is in. */
  readonly room: string;
  /** The room's time in seconds, at which other nodes are shown. It moves on as `shown` does. */
  readonly time: number;
  /** The room's environment, with the time of day as of now. */
  readonly environment: Environment;
  /** The room's game, if it has one. It arrives just after the login. */
  readonly game: GameInfo | undefined;
  /** The latest error of the game's scripts. Operators are told, and everyone under `worldd dev`. */
  readonly fault: ScriptFault | undefined;

  /** Listens to an event, until the returned function is called. */
  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): () => void;
  /** Resolves once a condition holds, which is checked whenever anything happens. */
  until(condition: () => unknown, options?: { signal?: AbortSignal }): Promise<void>;
  /** Whether every chunk in view from where the player is has arrived. */
  readonly hasView: boolean;
  /** In chunks, up to `rules.maxViewRadius`, which 0 also asks for. */
  setViewRadius(radius: number): void;
  /** In blocks. The server sends no more than `rules.maxHorizon`, and for 0 nothing. */
  setHorizon(distance: number): void;
  /** Pixels by hash: 1 to 64 frames of 16 by 16 RGBA. They are fetched once and checked. Unknown ones are left out. */
  tiles(hashes: Iterable<string>): Promise<Map<string, Uint8Array>>;
  /** Delivers what was sent, and leaves. Requests without an answer reject as `closed`, but may still apply. */
  close(): Promise<void>;

  /** Call this in each frame: it moves the clock of `shown` on. A command makes the steps of 1/60 s that are due. */
  update(command?: WalkInput): void;
  /** Holds a command, as a player holds keys, and steps it on a timer. Without one, the player stops. */
  walk(command?: WalkInput): void;
  /** Walks straight to within a quarter of a block of a point, jumping when blocked. It rejects as `stuck`. */
  walkTo(point: Vec3, options?: { sprint?: boolean; fly?: boolean }): Promise<void>;
  /** Says where the player is, on a server with `rules.trustedMoves`. */
  moveTo(position: Vec3, facing?: Facing): void;
  /** Puts the player anywhere, if the server allows it. */
  teleport(position: Vec3, facing?: Facing): Promise<void>;
  /** The player's feet, by prediction. */
  readonly position: Vec3;
  /** The player's eyes where they are shown, which is where a camera goes. */
  readonly eyes: Vec3;
  /** The player's predicted body. */
  readonly body: Body;
  /** Whether the player has stopped, and the server has executed all their steps. */
  readonly isAtRest: boolean;
  /** Where to draw a node, as of the last `update` or message, or `undefined` if it is not in view. */
  shown(node: WorldNode | number): Transform | undefined;

  /** Sets one cell. The world shows it at once, and a refusal undoes that. */
  setBlock(cell: Vec3, block: string, options?: EditOptions): Promise<Ack>;
  /** Sets cells in the same way, all or none. */
  edit(cells: Iterable<readonly [cell: Vec3, block: string]>, options?: EditOptions): Promise<Ack>;
  /** Places a block as a click on a face of a cell does. A `RayHit` is such a target. */
  place(against: PlaceTarget, options?: RequestOptions & { block?: string }): Promise<Ack>;
  useBlock(cell: Vec3, options?: EditOptions): Promise<Ack>;
  useNode(node: WorldNode | number, options?: RequestOptions): Promise<Ack>;
  /** Takes a block in the hand, which `place` uses by default. `air` empties it. */
  hold(block: string): void;
  /** Makes one edit of a list of ops, such as `{ op: "fill", min, max, pattern }`. */
  bulk(ops: readonly object[], options?: RequestOptions): Promise<Ack>;
  /** Copies a box of cells, with both corners, to the player's clipboard on the server. */
  copy(box: Box, options?: RequestOptions): Promise<Ack>;
  undo(options?: RequestOptions): Promise<Ack>;
  redo(options?: RequestOptions): Promise<Ack>;

  /** Writes a field. It shows at once, and throws if it may not be written or does not fit. See `refused`. */
  write(node: WorldNode | number, trait: string, field: string, value: Value): void;
  /** Sends a command to the game. It throws if the value does not fit. See `refused`. */
  send(command: string, value?: Value): void;

  /** Says up to 1,024 bytes to the room, or runs a command that starts with `/`. Answers come as `chat` events. */
  say(text: string): void;
  /** Asks how a slash command could go on. It rejects if the epoch ends first. */
  complete(text: string): Promise<Completions>;

  /** Fetches and checks the index with a hash, which is `game.content`. */
  fetchIndex(hash: string, options?: { signal?: AbortSignal }): Promise<GameIndex>;
  /** Fetches and checks the asset with a hash, which the index gives. */
  fetchAsset(hash: string, options?: { signal?: AbortSignal }): Promise<Uint8Array>;
}

/** What the player does for 1/60 s. Angles that are left out stay as they were, and the rest is 0 or false. */
export interface WalkInput extends Facing {
  /** From -1 to 1. */
  right?: number;
  forward?: number;
  jump?: boolean;
  sprint?: boolean;
  crouch?: boolean;
  /** Flies while it is set, if the player may. */
  fly?: boolean;
  /** Whether `yaw` is the world's, however carriers have turned the player. */
  absolute?: boolean;
}

/** In radians. */
export interface Facing {
  /** Anticlockwise from north. */
  yaw?: number;
  /** Above the horizon. */
  pitch?: number;
}

export interface Body {
  readonly position: Vec3;
  readonly velocity: Vec3;
  /** Where it faces in the world: the last command's `yaw` plus `yawOffset`. */
  readonly yaw: number;
  readonly pitch: number;
  /** How far carriers have turned it. A camera adds this to the command's `yaw`. */
  readonly yawOffset: number;
  readonly gait: "walking" | "swimming" | "climbing" | "hanging" | "flying";
  readonly isOnGround: boolean;
  readonly isCrouching: boolean;
  /** The id of the body that it rides. */
  readonly carrier: number | undefined;
  /** As it stands or crouches now. */
  readonly width: number;
  readonly height: number;
  readonly eyeHeight: number;
  /** Whether a command's `fly` counts. */
  readonly mayFly: boolean;
}

export interface RequestOptions {
  /** Asks the server to give the request up. If that comes in time, it is refused as `cancelled`. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface EditOptions extends RequestOptions {
  /** The id of a structure, to edit its cells instead of the world's. */
  grid?: number;
}

export interface PlaceTarget {
  readonly cell: Vec3;
  readonly face: Face;
  readonly upperHalf?: boolean;
  readonly grid?: number;
}

/** The answer to a request that was carried out. */
export interface Ack {
  /** The edit's number in its world, or 0 if the request made none. */
  readonly edit: number;
  /** How many cells hold another block afterwards. */
  readonly changed: number;
  /** How many cells an undo left alone, because somebody else had changed them since. */
  readonly skipped: number;
}

/** The rates and limits that the server holds this player to. */
export interface Rules {
  readonly tickRate: number;
  readonly sendRate: number;
  readonly maxViewRadius: number;
  /** In blocks; 0 if the server sends no horizon. */
  readonly maxHorizon: number;
  /** Whether the client says where its player is, instead of sending commands. */
  readonly trustedMoves: boolean;
  /** Of a trusted move, in blocks a second. */
  readonly maxSpeed: number;
  /** How far from the eyes a cell may be to be edited. */
  readonly reach: number;
  readonly cellsPerSecond: number;
  readonly maxEditCells: number;
  readonly maxPendingEdits: number;
  readonly bulkEdits: boolean;
  readonly undo: boolean;
  /** Whether the admin token was given. */
  readonly isOperator: boolean;
}

/** Totals over all of a client's connections. */
export interface Stats {
  readonly bytesReceived: number;
  readonly bytesSent: number;
  /** Bytes received, by the name of the message, such as `Chunks`. */
  readonly bytesByMessage: Readonly<Record<string, number>>;
  /** Without those that came from the cache. */
  readonly chunksReceived: number;
  /** How many chunks, tiles and frames of the block table came from the cache, and how many it lacked. */
  readonly cacheHits: number;
  readonly cacheMisses: number;
  /** How often the server's state of the player differed from the prediction. */
  readonly corrections: number;
  readonly reconnects: number;
}
