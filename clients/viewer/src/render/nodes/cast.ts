// The actors of all nodes in view.

import * as THREE from "three";
import type { Value, WorldNode } from "worldd-client";
import { parseColor, withDefaults } from "../../kit/values";
import type { Frame } from "../frame";
import { Actor, type Backstage } from "./actor";

const FLASH = { node: 0, color: "", seconds: 0.15 };

export interface NodePick {
  id: number;
  distance: number;
}

export class Cast {
  readonly object = new THREE.Group();
  private readonly actors = new Map<number, Actor>();
  private readonly stops: (() => void)[];

  constructor(private readonly stage: Backstage) {
    const { client } = stage;
    this.stops = [
      client.on("reset", () => this.reset()),
      client.on("nodeAppeared", ({ node }) => this.review(node)),
      client.on("nodeChanged", ({ node }) => this.review(node, true)),
      client.on("nodeRemoved", ({ node }) => this.review(node)),
      client.on("structure", ({ node, position }) => this.actors.get(node.id)?.touch(position)),
      client.on("command", ({ name, value }) => name === "kit:flash" && this.flash(value)),
    ];
    this.reset();
  }

  get isSettled(): boolean {
    return [...this.actors.values()].every((actor) => actor.isSettled);
  }

  /** Puts each actor where its node is shown, after those of its ancestors. */
  update(frame: Frame): void {
    const done = new Set<Actor>();
    const update = (actor: Actor) => {
      if (done.has(actor)) return;
      done.add(actor);
      const above = this.above(actor.node);
      if (above) update(above);
      actor.update(frame, above);
    };
    for (const actor of this.actors.values()) update(actor);
  }

  /** Where a node's right hand is drawn, in the scene. */
  handOf(id: number, frame: Frame): THREE.Vector3 | undefined {
    const actor = this.actors.get(id);
    const hand = actor?.object.visible ? actor.socket("hand_right", frame) : undefined;
    return hand && new THREE.Vector3().setFromMatrixPosition(hand.matrix);
  }

  /** The nearest shape on a ray in the scene, other than those of the player and their descendants. */
  pick(ray: THREE.Raycaster): NodePick | undefined {
    let nearest: NodePick | undefined;
    for (const actor of this.actors.values()) {
      const distance = this.isOwn(actor) ? Infinity : actor.distanceOn(ray);
      if (distance < (nearest?.distance ?? Infinity)) nearest = { id: actor.node.id, distance };
    }
    return nearest;
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    for (const actor of this.actors.values()) actor.dispose();
  }

  private reset(): void {
    for (const actor of this.actors.values()) actor.dispose();
    this.actors.clear();
    for (const node of this.stage.world.nodes.values()) this.review(node);
  }

  /** Gives a node an actor, or takes it away. The world may already be past the event that named the node. */
  private review({ id }: WorldNode, isKnown = false): void {
    const node = this.stage.world.node(id);
    const wanted = node && Actor.isSeen(node) ? node : undefined;
    const actor = this.actors.get(id);
    if (actor?.node === wanted && actor?.hasBlocks === wanted?.hasBlocks) return;
    actor?.dispose();
    this.actors.delete(id);
    if (!wanted) return;
    const fresh = new Actor(wanted, this.stage, isKnown && !actor);
    this.actors.set(id, fresh);
    this.object.add(fresh.object);
  }

  private flash(value: Value): void {
    const { node, color, seconds } = withDefaults(value, FLASH);
    const lit = this.stage.world.node(node);
    const light = (node: WorldNode) => {
      const actor = this.actors.get(node.id);
      // An actor passes it on to its descendants.
      if (actor) actor.style.lightUp(parseColor(color) ?? [1, 1, 1, 1], seconds);
      else node.children.forEach(light);
    };
    if (lit) light(lit);
  }

  private above(node: WorldNode): Actor | undefined {
    for (const ancestor of lineOf(node.parent))
      if (this.actors.has(ancestor.id)) return this.actors.get(ancestor.id);
    return undefined;
  }

  private isOwn({ node }: Actor): boolean {
    return lineOf(node).includes(this.stage.world.player!);
  }
}

/** A node and its ancestors. A tree that is changing may seem to be a ring for a moment. */
function lineOf(node: WorldNode | undefined): WorldNode[] {
  const line: WorldNode[] = [];
  for (let at = node; at && !line.includes(at); at = at.parent) line.push(at);
  return line;
}
