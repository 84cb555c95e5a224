import type * as api from "./api/client.js";
import type { Events } from "./api/events.js";
import type { Box, Vec3 } from "./api/geometry.js";
import type { Value } from "./api/schemas.js";
import type { World, WorldNode } from "./api/world.js";
import {
  cellOf,
  checkFunction,
  checkRequestOptions,
  checkSignal,
  horizonOf,
  idOf,
  inputOf,
  jsonOf,
  listOf,
  placeOf,
  pointOf,
  radiusOf,
  readOptions,
} from "./arguments.js";
import { invalid, WorlddError } from "./errors.js";
import { worldOf } from "./mirror/world.js";
import { DEFAULT_SETTINGS, heightOf } from "./motion/index.js";
import { Connection, seconds } from "./net/connection.js";
import { fetchContent, fetchIndex } from "./net/content.js";
import type { Action, Guess } from "./session/requests.js";
import { Session } from "./session/session.js";
import { add, yawOf } from "./transform.js";
import { spellKey } from "./wire/key.js";

/** Commands and writes have no answers to wait for, so they throw while this much has not left. */
const MAX_UNSENT_BYTES = 4 << 20;

/**
 * Connects and logs in. The chunks follow: `await client.until(() => client.hasView)`.
 * It rejects with a `WorlddError` if the first attempt fails, unless a cluster has named other hosts by then.
 */
export async function connect(options: api.ConnectOptions): Promise<api.Client> {
  const [route, login] = readOptions(options);
  const session = new Session(login);
  const connection = new Connection(session, route);
  await connection.open(options.signal);
  return new Client(session, connection);
}

/** Checks a program's calls, and hands them to the session. */
class Client implements api.Client {
  readonly world: World;
  readonly #session: Session;
  readonly #connection: Connection;

  constructor(session: Session, connection: Connection) {
    [this.#session, this.#connection] = [session, connection];
    this.world = worldOf(session);
  }

  get playerId() {
    return this.#session.playerId;
  }

  get status() {
    return this.#connection.status;
  }

  get url() {
    return this.#connection.host.href;
  }

  get transport() {
    return this.#connection.transport;
  }

  get rules() {
    return this.#session.rules;
  }

  get roundTrip() {
    return this.#session.heartbeat.roundTrip;
  }

  get stats() {
    const { stats } = this.#session;
    return { ...stats, bytesByMessage: { ...stats.bytesByMessage } };
  }

  get room() {
    return this.#session.room.name;
  }

  get time() {
    return this.#session.mirror.clock.shown;
  }

  get environment() {
    return this.#session.room.environmentAt(seconds());
  }

  get game() {
    return this.#session.room.game;
  }

  get fault() {
    return this.#session.room.fault;
  }

  get hasView() {
    return this.#session.hasView;
  }

  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void) {
    checkFunction(listener, "a listener");
    return this.#session.events.on(name, listener);
  }

  async until(condition: () => unknown, { signal }: { signal?: AbortSignal } = {}) {
    checkFunction(condition, "a condition");
    checkSignal(signal);
    return this.#connection.until(condition, signal);
  }

  setViewRadius(radius: number) {
    this.#session.setViewRadius(radiusOf(radius));
  }

  setHorizon(distance: number) {
    this.#session.setHorizon(horizonOf(distance));
  }

  async tiles(hashes: Iterable<string>) {
    const [wanted, { tiles }] = [listOf(hashes, "hashes"), this.#session];
    tiles.want(wanted);
    await this.until(() => !wanted.some((hash) => tiles.isWanted(hash)));
    return new Map(
      wanted.filter((hash) => tiles.known.has(hash)).map((hash) => [hash, tiles.known.get(hash)!]),
    );
  }

  close() {
    return this.#connection.close();
  }

  update(command?: api.WalkInput) {
    const now = seconds();
    if (command) {
      this.#checkWalking();
      this.#session.mirror.clock.advance(now);
      this.#session.pilot.frame(inputOf(command), now);
    }
    this.#connection.run(now);
  }

  walk(command: api.WalkInput = {}) {
    this.#checkWalking();
    this.#act(({ pilot }) => pilot.hold(inputOf(command)));
  }

  async walkTo(point: Vec3, { sprint, fly }: { sprint?: boolean; fly?: boolean } = {}) {
    this.#checkOpen();
    this.#checkWalking();
    await this.#act(({ pilot }) => pilot.walkTo(pointOf(point), { sprint, fly }));
  }

  moveTo(position: Vec3, facing: api.Facing = {}) {
    this.#act(({ moves, mirror, pilot }) => {
      moves.moveTo(placeOf(position, facing, mirror.ownTransform));
      pilot.hold(undefined);
    });
  }

  async teleport(position: Vec3, facing: api.Facing = {}) {
    this.#checkConnected();
    await this.#act(({ moves, mirror }) => moves.teleport(placeOf(position, facing, mirror.ownTransform)));
  }

  get position() {
    return this.#session.mirror.ownTransform.position;
  }

  get eyes() {
    const { mirror } = this.#session;
    return add(mirror.shown(mirror.nodes.ownId)!.position, [0, this.body.eyeHeight, 0]);
  }

  get body(): api.Body {
    const { predictor, ownTransform, walker = DEFAULT_SETTINGS } = this.#session.mirror;
    const { velocity, yawOffset, stance: gait, onGround: isOnGround, isCrouching, carrier } = predictor.state;
    const { position, rotation, pitch } = ownTransform;
    return {
      ...{
        position,
        velocity,
        yaw: yawOf(rotation),
        pitch,
        yawOffset,
        gait,
        isOnGround,
        isCrouching,
        carrier,
      },
      width: walker.width,
      height: heightOf(walker, isCrouching),
      eyeHeight: predictor.state.eyeHeight(walker),
      mayFly: walker.mayFly,
    };
  }

  get isAtRest() {
    return this.#session.moves.isAtRest;
  }

  shown(node: WorldNode | number) {
    return this.#session.mirror.shown(idOf(node));
  }

  setBlock(cell: Vec3, block: string, options?: api.EditOptions) {
    return this.edit([[cell, block]], options);
  }

  async edit(cells: Iterable<readonly [Vec3, string]>, options: api.EditOptions = {}) {
    const grid = idOf(options.grid ?? 0);
    const writes = listOf(cells, "cells").map((pair) => {
      if (pair?.length !== 2) invalid("each cell of an edit must be [[x, y, z], block]");
      return { ...cellOf(pair[0]), block: spellKey(pair[1], invalid) };
    });
    const guess = { grid, cells: writes.map(({ x, y, z, block }) => [[x, y, z], block] as const) };
    return this.#request(["Edit", { cells: writes, grid }], options, guess);
  }

  async place(against: api.PlaceTarget, options: api.RequestOptions & { block?: string } = {}) {
    // A ray that meets nothing gives `undefined`.
    const {
      cell,
      face,
      upperHalf = false,
      grid = 0,
    } = against ?? invalid("there is no face to place against");
    if (![0, 1, 2, 3, 4, 5].includes(face)) invalid("a face must be a number from 0 to 5");
    const block = options.block === undefined ? undefined : spellKey(options.block, invalid);
    const click = { against: cellOf(cell), face, upper_half: upperHalf, yaw: this.body.yaw };
    return this.#request(["Place", { ...click, block, grid: idOf(grid) }], options);
  }

  async useBlock(cell: Vec3, options: api.EditOptions = {}) {
    return this.#request(["UseBlock", { at: cellOf(cell), grid: idOf(options.grid ?? 0) }], options);
  }

  async useNode(node: WorldNode | number, options?: api.RequestOptions) {
    return this.#request(["UseNode", { node: idOf(node) }], options);
  }

  hold(block: string) {
    this.#session.requests.hold(spellKey(block, invalid));
  }

  async bulk(ops: readonly object[], options?: api.RequestOptions) {
    return this.#request(["Bulk", { json: jsonOf(ops) }], options);
  }

  async copy(box: Box, options?: api.RequestOptions) {
    return this.#request(["CopyBox", { min: cellOf(box?.min), max: cellOf(box?.max) }], options);
  }

  async undo(options?: api.RequestOptions) {
    return this.#request(["Undo", {}], options);
  }

  async redo(options?: api.RequestOptions) {
    return this.#request(["Redo", {}], options);
  }

  write(node: WorldNode | number, trait: string, field: string, value: Value) {
    this.#checkConnected();
    this.#act(({ game }) => game.write(idOf(node), trait, field, value));
  }

  send(command: string, value?: Value) {
    this.#checkConnected();
    this.#act(({ moves, game }) => {
      moves.confirm();
      game.send(command, value);
    });
  }

  say(text: string) {
    this.#checkConnected();
    this.#act(({ moves, chat }) => {
      // A command may start from where the player stands.
      moves.confirm();
      chat.say(text);
    });
  }

  async complete(text: string) {
    this.#checkConnected();
    return this.#act(({ chat }) => chat.complete(text));
  }

  async fetchIndex(hash: string, { signal }: { signal?: AbortSignal } = {}) {
    checkSignal(signal);
    return fetchIndex(this.#connection.host, hash, signal);
  }

  async fetchAsset(hash: string, { signal }: { signal?: AbortSignal } = {}) {
    checkSignal(signal);
    return fetchContent(this.#connection.host, hash, signal);
  }

  #request(action: Action, options: api.RequestOptions = {}, guess?: Guess): Promise<api.Ack> {
    this.#checkOpen();
    checkRequestOptions(options);
    return this.#act(({ moves, requests }) => {
      // The server measures the reach from where it last saw the player.
      moves.confirm();
      return requests.make(action, options, guess);
    });
  }

  #act<T>(work: (session: Session) => T): T {
    const result = work(this.#session);
    this.#connection.run();
    return result;
  }

  #checkOpen(): void {
    if (this.status.state === "closed") throw this.status.error;
  }

  #checkConnected(): void {
    this.#checkOpen();
    if (!this.#session.isPlaying) throw new WorlddError("network", "the client is reconnecting");
    if (this.#connection.unsentBytes > MAX_UNSENT_BYTES) {
      throw new WorlddError("network", "over 4 MiB wait for the server to read them; send less");
    }
  }

  #checkWalking(): void {
    if (!this.#session.login.definitions)
      invalid("walking needs the shapes of blocks, so leave definitions on");
  }
}
