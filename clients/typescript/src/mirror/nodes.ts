import type { Vec3 } from "../api/geometry.js";
import type { Schemas, Value } from "../api/schemas.js";
import type { Emitter } from "../emitter.js";
import { broken } from "../errors.js";
import type * as wire from "../generated/wire.js";
import type { Clock } from "../motion/index.js";
import { takePosition } from "../positions.js";
import { areEqual, ORIGIN } from "../transform.js";
import { Reader } from "../wire/bytes.js";
import { checkHandle, takeEntries, takePlace, type Place } from "../wire/movement.js";
import { areSameValue, ValueDecoder } from "../wire/values.js";
import { Node, parentOf, shareFrame, shownValue, type HeldField, type Placement } from "./node.js";
import { Structure } from "./structure.js";
import type { BlockTable } from "./table.js";
import { Track } from "./track.js";

const [ENTER, LEAVE, PLACE, LABELS, OWNED, TRAIT, FIELD, BLOCKS, WRITTEN] = [0, 1, 2, 3, 4, 5, 6, 7, 8];
const [NO_BLOCKS, COMING, WHOLE] = [0, 1, 2];
const NOT_HELD = "a record names a node that has not entered";

/** The nodes in view in one epoch, and how they take in what the server says. */
export class Nodes {
  readonly byId = new Map<number, Node>();
  /** Those with the trait `body`, and those with blocks. */
  readonly bodies = new Set<Node>();
  readonly structures = new Set<Node>();
  readonly #byHandle = new Map<number, Node>();
  #frames = 0;
  #values = new ValueDecoder();
  /** The player's place by the last state of their body, which the server sends instead of their node's. */
  #ownPlace: Placement | undefined;

  constructor(
    readonly ownId: number,
    private readonly schemas: Schemas,
    private readonly table: BlockTable,
    private readonly clock: Clock,
    private readonly events: Emitter,
  ) {}

  get own(): Node | undefined {
    return this.byId.get(this.ownId);
  }

  /** Returns how many of the client's writes the values take in, if the records say. */
  update({ tick, data }: wire.Nodes): number | undefined {
    this.#begin(tick);
    this.#frames++;
    // A node's records make one event.
    const announced = new Set<Node>();
    let written;
    for (const reader = new Reader(data); !reader.isEmpty;) {
      const kind = reader.byte();
      if (kind > WRITTEN) broken(`there is no node record of kind ${kind}`);
      if (kind === WRITTEN) {
        written = reader.uint();
        continue;
      }
      const node = this.#record(kind, checkHandle(reader.uint()), reader, tick);
      if (!node || announced.has(node)) continue;
      announced.add(node);
      this.events.push(kind === ENTER ? "nodeAppeared" : "nodeChanged", { node });
    }
    return written;
  }

  move({ tick, data }: wire.Movement): void {
    this.#begin(tick);
    if (data.length === 0) return;
    const reader = new Reader(data);
    const [framesBefore, center] = [reader.uint(), takePosition(reader, ORIGIN)];
    // A handle may still stand for an earlier node.
    if (framesBefore > this.#frames) return;
    takeEntries(reader, tick, center, {
      place: (handle, place) => this.#put(handle, tick, place, false),
      field: (handle, trait, field, bytes) => {
        const node = this.#setField(handle, tick, trait, field, bytes);
        if (node) this.events.push("nodeChanged", { node });
      },
    });
  }

  placeOwn(place = this.#ownPlace): void {
    const { own } = this;
    this.#ownPlace = place;
    if (own && !own.parent && place && !place.anchor?.hasLeft) own.place = place;
  }

  /** Shows a write of this client's over the server's value, or with `undefined` no longer. */
  showWrite(id: number, trait: number, field: number, value: Value | undefined): void {
    const node = this.byId.get(id);
    const held = node?.heldTraits.get(trait)?.fields[field];
    if (!node || !held) return;
    const before = shownValue(held);
    held.written = value;
    if (areSameValue(before, shownValue(held))) return;
    node.traitChanged(trait);
    this.events.push("nodeChanged", { node });
  }

  #begin(tick: number): void {
    this.clock.observe(tick);
    this.#values = new ValueDecoder();
  }

  /** Returns the node if it has entered or changed. */
  #record(kind: number, handle: number, reader: Reader, tick: number): Node | undefined {
    if (kind === ENTER) return this.#enter(handle, reader.uint(), tick, takePlace(reader, tick));
    if (kind === FIELD) return this.#setField(handle, tick, reader.byte(), reader.byte(), reader.sized());
    const node = this.#byHandle.get(handle) ?? broken(NOT_HELD);
    switch (kind) {
      case LEAVE:
        this.#leave(handle, node);
        return undefined;
      case PLACE: {
        const told = takePlace(reader, tick);
        const isAdopted = node.parent !== parentOf(this.#placement(told, Infinity) ?? broken(NOT_HELD));
        if (isAdopted) node.tick = Math.min(node.tick, tick);
        this.#put(handle, tick, told, true);
        return isAdopted ? node : undefined;
      }
      case LABELS:
        [node.name, node.tags] = [reader.text(), reader.many(() => reader.text())];
        break;
      case OWNED:
        node.isOurs = reader.byte() !== 0;
        break;
      case TRAIT:
        this.#setTrait(node, tick, reader.byte(), reader.byte() !== 0);
        break;
      case BLOCKS:
        this.#setBlocks(node, reader.byte());
    }
    return node;
  }

  /** The node that a message of a tick means by a handle. */
  #named(handle: number, tick: number): Node | undefined {
    const node = this.#byHandle.get(handle);
    return node && node.entered <= tick ? node : undefined;
  }

  #placement({ anchor: handle, rides, transform: local }: Place, tick: number): Placement | undefined {
    if (handle === undefined) return { local };
    const anchor = this.#named(handle, tick);
    return anchor && { anchor, rides, local };
  }

  #enter(handle: number, id: number, tick: number, told: Place): Node {
    if (this.#byHandle.has(handle) || this.byId.has(id)) broken("a node entered twice");
    const node = new Node(id, tick, this.#placement(told, Infinity) ?? broken(NOT_HELD));
    [node.teleports, node.isAtRest] = [told.teleports, told.ended !== undefined];
    this.#byHandle.set(handle, node);
    this.byId.set(id, node);
    if (id === this.ownId) this.placeOwn();
    return node;
  }

  #leave(handle: number, node: Node): void {
    for (const stranded of [...node.anchored]) {
      if (stranded.parent) this.events.push("nodeChanged", { node: stranded });
      [stranded.place, stranded.track] = [{ local: stranded.transform }, undefined];
    }
    [node.place, node.track, node.hasLeft] = [{ local: node.transform }, undefined, true];
    this.#byHandle.delete(handle);
    this.byId.delete(node.id);
    this.bodies.delete(node);
    this.structures.delete(node);
    this.events.push("nodeRemoved", { node });
  }

  /** Takes a place, unless a later one has overtaken it. Only a record may change the parent. */
  #put(handle: number, tick: number, told: Place, isRecord: boolean): void {
    const [node, place] = [this.#named(handle, tick), this.#placement(told, tick)];
    if (!node || !place || tick < node.tick || (!isRecord && node.parent !== parentOf(place))) return;
    const { clock } = this;
    const [old, isOwn, isAtRest] = [node.place, node.id === this.ownId, told.ended !== undefined];
    const hasMoved = !shareFrame(old, place) || !areEqual(old.local.position, place.local.position);
    const hasTurned =
      !areEqual(old.local.rotation, place.local.rotation) || old.local.pitch !== place.local.pitch;
    if (isOwn && !parentOf(place)) {
      node.track = undefined;
    } else if (hasMoved || hasTurned || node.track) {
      // The record of a teleport may follow a datagram that has told of it.
      const isTeleport =
        told.teleports !== node.teleports || (!!told.teleported && hasMoved && node.isAtRest);
      const began = told.began === undefined ? undefined : clock.seconds(told.began);
      const report = { time: clock.seconds(told.ended ?? tick), place, isTeleport, began, isAtRest };
      node.track ??= new Track(clock, clock.seconds(node.tick), old, node.isAtRest);
      node.track.push(report, this.bodies.has(node));
    }
    [node.tick, node.place, node.teleports, node.isAtRest] = [tick, place, told.teleports, isAtRest];
    if (isOwn) this.placeOwn();
  }

  #setTrait(node: Node, tick: number, index: number, isPresent: boolean): void {
    const schema = this.schemas.traits[index] ?? broken("a node has a trait that was not announced");
    const old = node.heldTraits.get(index)?.fields;
    // A datagram may have brought a later value, and a write may be on its way.
    const renew = (field?: HeldField) =>
      field && field.tick > tick ? field : { tick, written: field?.written };
    if (isPresent)
      node.heldTraits.set(index, { schema, fields: schema.fields.map((_, at) => renew(old?.[at])) });
    else node.heldTraits.delete(index);
    if (schema.name === "body") this.bodies[isPresent ? "add" : "delete"](node);
    node.traitChanged(index);
  }

  /** Returns the node if what it shows has changed. */
  #setField(handle: number, tick: number, trait: number, field: number, bytes: Uint8Array): Node | undefined {
    const node = this.#named(handle, tick);
    const owner = node?.heldTraits.get(trait);
    const held = owner?.fields[field];
    if (!node || !owner || !held || held.tick > tick) return undefined;
    const value = this.#values.decode(owner.schema.fields[field]!.kind, bytes);
    held.tick = tick;
    if (areSameValue(held.value, value)) return undefined;
    held.value = value;
    if (held.written !== undefined) return undefined;
    node.traitChanged(trait);
    return node;
  }

  #setBlocks(node: Node, state: number): void {
    if (state > WHOLE) broken("a node's blocks are in a state that means nothing");
    const changed = (position: Vec3) => this.events.push("structure", { node, position });
    if (state === NO_BLOCKS || state === COMING) {
      for (const { position } of node.chunks()) changed(position);
      node.structure = undefined;
    }
    if (state !== NO_BLOCKS)
      (node.structure ??= new Structure(this.table, changed)).isWhole = state === WHOLE;
    this.structures[node.structure ? "add" : "delete"](node);
  }
}
