import { bytesToHex } from "@noble/hashes/utils.js";
import type { ChunkCache } from "../api/cache.js";
import type { Rules } from "../api/client.js";
import { Lookups } from "../cache/lookups.js";
import { Tables } from "../cache/tables.js";
import { Emitter } from "../emitter.js";
import { broken, Refusal, WorlddError } from "../errors.js";
import type { Welcome } from "../generated/wire.js";
import { prove, publicKey, type Identity } from "../identity.js";
import { Mirror } from "../mirror/mirror.js";
import { Clock } from "../motion/index.js";
import {
  DATAGRAM,
  decodeFrame,
  encodeFrame,
  unpackFrame,
  type Outgoing,
  type ServerFrame,
} from "../wire/frames.js";
import { Chat } from "./chat.js";
import { Cluster } from "./cluster.js";
import type { Context } from "./context.js";
import { Game } from "./game.js";
import { Heartbeat } from "./heartbeat.js";
import { Inbox } from "./inbox.js";
import { Moves } from "./moves.js";
import { Pilot } from "./pilot.js";
import { Requests } from "./requests.js";
import { Room } from "./room.js";
import { Tiles } from "./tiles.js";
import {
  CLUSTER,
  DATAGRAMS,
  DEFINITIONS,
  DENSE,
  HORIZON,
  LIGHT,
  OFFERS,
  readWelcome,
  VERSION,
} from "./welcome.js";

export interface Login {
  readonly identity: Identity;
  readonly world?: string;
  readonly name?: string;
  readonly token?: string;
  readonly light: boolean;
  readonly definitions: boolean;
  readonly dense: boolean;
  readonly cache?: ChunkCache;
  viewRadius: number;
  horizon: number;
}

/** One connection, as a session sees it. */
export interface Outlet {
  /** What the login is signed for. */
  readonly binding: Uint8Array;
  readonly hasDatagrams: boolean;
  send(frame: Uint8Array<ArrayBuffer>, isReliable: boolean): void;
}

/**
 * One player's dealings with a server, across any number of connections. It has no sockets and reads no clock: frames
 * and the time in seconds go in, and frames and events come out.
 */
export class Session implements Context {
  readonly events = new Emitter();
  readonly requests = new Requests(this);
  readonly tiles = new Tiles(this);
  readonly pilot = new Pilot(this);
  readonly chat = new Chat(this);
  readonly cluster = new Cluster();
  readonly stats = {
    bytesReceived: 0,
    bytesSent: 0,
    bytesByMessage: {} as Record<string, number>,
    chunksReceived: 0,
    cacheHits: 0,
    cacheMisses: 0,
    corrections: 0,
    reconnects: 0,
  };
  readonly lookups: Lookups | undefined;
  readonly tables: Tables | undefined;
  // Each `Welcome` makes these anew, and nothing reads them before the first.
  rules!: Rules;
  playerId!: string;
  room!: Room;
  mirror!: Mirror;
  moves!: Moves;
  game!: Game;
  heartbeat!: Heartbeat;
  hasDatagrams = false;
  isPlaying = false;
  inbox = new Inbox();
  #outlet: Outlet | undefined;
  /** The radius that this connection's server was last asked for. */
  #askedRadius = 0;
  /** The horizon that it was last asked for in this epoch. */
  #askedHorizon = 0;

  constructor(readonly login: Login) {
    this.lookups = login.cache && new Lookups(login.cache, this.stats);
    this.tables = this.lookups && login.dense ? new Tables(this.lookups) : undefined;
  }

  /** Begins the login on a new connection. */
  start(outlet: Outlet): void {
    [this.#outlet, this.inbox] = [outlet, new Inbox()];
    const { identity, world, name, token, light, definitions, dense, cache, viewRadius } = this.login;
    const capabilities =
      (outlet.hasDatagrams ? DATAGRAMS : 0) |
      (light ? LIGHT : 0) |
      (definitions ? DEFINITIONS : 0) |
      (dense ? DENSE | (cache ? OFFERS : 0) : 0) |
      HORIZON |
      CLUSTER;
    const versions = { min_version: VERSION, max_version: VERSION };
    const player = { name, token, public_key: publicKey(identity), tables: this.tables?.name() };
    const place = this.cluster.boundFor ?? { world };
    this.send(["Hello", { ...versions, ...player, ...place, capabilities, view_radius: viewRadius }]);
    this.#askedRadius = viewRadius;
  }

  /** The connection has ended. The mirror stays as it is. */
  stop(error: WorlddError): void {
    if (this.isPlaying) this.moves.end(error);
    this.chat.end(error);
    this.mirror?.landscape.offers?.end();
    [this.#outlet, this.isPlaying] = [undefined, false];
    this.requests.lost();
  }

  send(message: Outgoing, isReliable = true): void {
    if (!this.#outlet) return;
    const frame = encodeFrame(this.inbox.epoch, message);
    this.stats.bytesSent += frame.length;
    this.#outlet.send(frame, isReliable || !this.hasDatagrams);
  }

  /** Takes one whole frame, with its length. After an error the connection must end. */
  receive(channel: number, bytes: Uint8Array, now: number): void {
    const frame = decodeFrame(bytes);
    const [{ stats, inbox }, name] = [this, frame.type ?? "Unknown"];
    stats.bytesReceived += bytes.length;
    stats.bytesByMessage[name] = (stats.bytesByMessage[name] ?? 0) + bytes.length;
    if (this.isPlaying) {
      this.mirror.clock.advance(now);
      this.heartbeat.heard();
    }
    if (channel === DATAGRAM) {
      if (this.isPlaying && frame.epoch === inbox.epoch && frame.type === "Movement")
        this.#handle(frame, now);
      return;
    }
    // These two belong to no epoch.
    if (frame.type === "Hosts") return this.cluster.listed(frame.fields);
    if (frame.type === "Redirect") return this.cluster.redirected(frame.fields);
    inbox.push(channel, frame, bytes.length);
    for (let next; (next = inbox.next());) {
      if (next.type === "Welcome") this.#enter(next.fields, now);
      else if (next.type === "Challenge") this.#prove(next.fields.nonce);
      else if (this.isPlaying) this.#handle(next, now);
    }
    this.requests.settle(inbox.updatesRead);
  }

  /** Makes the steps and sends the frames that are due. It throws if the server has gone silent. */
  advance(now: number): void {
    if (!this.isPlaying) return;
    this.mirror.clock.advance(now);
    this.pilot.advance(now);
    this.moves.sendIfDue();
    this.game.sendWrites(now);
    this.heartbeat.advance(now);
    // What the cache has turned out to lack.
    this.tiles.ask();
    for (let chunks; (chunks = this.mirror.landscape.offers?.takeMissing());)
      this.send(["Missing", { chunks }]);
  }

  /** When `advance` next has work. */
  get due(): number {
    return this.isPlaying
      ? Math.min(this.pilot.due, this.moves.due, this.game.due, this.heartbeat.due)
      : Infinity;
  }

  get hasView(): boolean {
    if (!this.isPlaying || this.moves.isTeleporting) return false;
    const radius = Math.min(this.login.viewRadius || Infinity, this.rules.maxViewRadius);
    return this.mirror.landscape.isWholeAround(this.mirror.ownTransform.position, radius);
  }

  setViewRadius(radius: number): void {
    this.login.viewRadius = radius;
    if (!this.isPlaying || radius === this.#askedRadius) return;
    this.send(["SetViewRadius", { radius: (this.#askedRadius = radius) }]);
  }

  setHorizon(distance: number): void {
    this.login.horizon = distance;
    if (!this.isPlaying || !this.rules.maxHorizon || distance === this.#askedHorizon) return;
    this.send(["SetHorizon", { distance: (this.#askedHorizon = distance) }]);
  }

  #prove(nonce: Uint8Array): void {
    if (nonce.length !== 32) broken("a nonce must have 32 bytes");
    if (this.isPlaying) broken("a Challenge came after the login");
    this.send(["Proof", { signature: prove(this.login.identity, this.#outlet!.binding, nonce) }]);
  }

  #enter(welcome: Welcome, now: number): void {
    const { rules, setting, start } = readWelcome(welcome, this.lookups);
    const [name, previous] = [welcome.room ?? "", this.room?.name];
    const hasMoved = previous !== undefined && previous !== name;
    if (this.isPlaying) {
      const error = new WorlddError("cancelled", "the player has entered the world anew");
      this.moves.end(error);
      this.chat.end(error);
    }
    if (this.mirror) this.events.push("reset", {});
    if (hasMoved) this.events.push("room", { name, previous });
    this.mirror?.landscape.offers?.end();
    this.room?.clearFault();
    this.cluster.boundFor = undefined;
    this.room = new Room(name, this.events);
    this.mirror = new Mirror(setting, new Clock(rules.tickRate, rules.sendRate, now), this.events);
    this.moves = new Moves(this, () => this.stats.corrections++);
    this.playerId = bytesToHex(welcome.player);
    [this.rules, this.game, this.heartbeat] = [rules, new Game(this), new Heartbeat(this)];
    [this.isPlaying, this.hasDatagrams] = [
      true,
      this.#outlet!.hasDatagrams && !!(welcome.capabilities & DATAGRAMS),
    ];
    this.moves.put(start);
    this.setViewRadius(this.login.viewRadius);
    this.#askedHorizon = 0;
    this.setHorizon(this.login.horizon);
    if (hasMoved) {
      const refusal = new Refusal("cancelled", "the player has left that room");
      this.requests.abandon(refusal);
      this.pilot.abandon(refusal);
    } else {
      this.requests.repeat();
    }
    this.tiles.askAgain();
  }

  #handle({ type, fields }: ServerFrame, now: number): void {
    const { mirror, game, moves } = this;
    const structure = (grid: number) => mirror.nodes.byId.get(grid)?.structure;
    switch (type) {
      case "Movement":
        mirror.nodes.move(fields);
        if (fields.own?.length) moves.reconcile(fields.tick, fields.own);
        return;
      case "Nodes":
        return game.written(mirror.nodes.update(fields) ?? 0);
      case "Deltas":
        return fields.grid
          ? structure(fields.grid)?.applyDeltas(fields.data)
          : mirror.landscape.applyDeltas(fields);
      case "Chunks":
        if (fields.grid) structure(fields.grid)?.addChunks(fields.data);
        else this.stats.chunksReceived += mirror.landscape.addChunks(fields);
        return;
      case "View":
        return mirror.landscape.setView(fields);
      case "Blocks":
        mirror.table.add(fields);
        return this.events.push("blocks", { first: fields.first, count: fields.keys.length });
      case "Compressed":
        return this.#handle(unpackFrame(this.tables?.dataOf(fields) ?? fields.data, fields.size), now);
      case "Horizon":
        return mirror.horizon.update(fields.patches);
      case "Tiles":
        return this.tiles.arrived(fields.tiles);
      case "Bounds":
        if (!(fields.border >= 0 && Number.isFinite(fields.border) && Number.isFinite(fields.lowest))) {
          broken("a world's bounds must be finite, and its border not negative");
        }
        mirror.bounds = fields;
        return;
      case "EditResult":
        return this.requests.answered(fields);
      case "Progress":
        return this.requests.progressed(fields);
      case "Teleport":
        return moves.teleported(fields);
      case "TeleportRefused":
        return moves.teleportRefused(fields);
      case "Command":
        return game.commanded(fields);
      case "CommandRefused":
        return game.commandRefused(fields);
      case "WriteRefused":
        return game.writeRefused(fields);
      case "ChatLine":
        return this.chat.heard(fields);
      case "Completions":
        return this.chat.completed(fields);
      case "Environment":
        return this.room.setEnvironment(fields, now);
      case "GameInfo":
        return this.room.setGame(fields);
      case "ScriptFault":
        return this.room.setFault(fields);
      case "Pong":
        return this.heartbeat.answered(fields.id);
    }
  }
}
