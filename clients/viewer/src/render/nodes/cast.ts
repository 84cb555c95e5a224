// The actors of all nodes in view.

import * as THREE from "three";
import type { Client, Transform, Vec3, WorldNode } from "worldd-client";
import { Actor, type Backstage } from "./actor";

export interface NodePick {
  id: number;
  distance: number;
}

export class Cast {
  readonly object = new THREE.Group();
  /** The id of a node that is not drawn, because the camera looks out of it. */
  seesFrom: number | undefined;
  private readonly actors = new Map<number, Actor>();
  private readonly stops: (() => void)[];

  constructor(
    private readonly client: Client,
    private readonly stage: Backstage,
  ) {
    this.stops = [
      client.on("reset", () => this.reset()),
      client.on("nodeAppeared", ({ node }) => this.review(node)),
      client.on("nodeChanged", ({ node }) => this.review(node)),
      client.on("nodeRemoved", ({ node }) => this.review(node)),
      client.on("structure", ({ node, position }) => this.actors.get(node.id)?.touch(position)),
    ];
    this.reset();
  }

  get isSettled(): boolean {
    return [...this.actors.values()].every((actor) => !actor.object.visible || actor.isSettled);
  }

  /** Puts each actor where its node is shown. `origin` is the scene's, and `eye` is in the scene. */
  update(origin: Vec3, eye: THREE.Vector3, showsOwnBody: boolean, seconds: number): void {
    const { client } = this;
    for (const actor of this.actors.values()) {
      const { node, object } = actor;
      const shown = showsOwnBody || node !== client.world.player ? client.shown(node) : undefined;
      object.visible = shown !== undefined && node.id !== this.seesFrom;
      if (!shown) continue;
      const [x, y, z] = shown.position;
      object.position.set(x - origin[0], y - origin[1], z - origin[2]);
      const carrier = node.carrier ?? node.parent;
      const footing = within(carrier && client.shown(carrier), shown.position);
      actor.update(shown, footing, eye.clone().sub(object.position), seconds);
    }
  }

  /** The nearest figure or body on a ray in the scene, other than the player's own. */
  pick(ray: THREE.Raycaster): NodePick | undefined {
    let nearest: NodePick | undefined;
    for (const { node, object, solids } of this.actors.values()) {
      if (!object.visible || node === this.client.world.player) continue;
      const distance = ray.intersectObjects(solids, false)[0]?.distance ?? Infinity;
      if (distance < (nearest?.distance ?? Infinity)) nearest = { id: node.id, distance };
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
    for (const node of this.client.world.nodes.values()) this.review(node);
  }

  /** Gives a node an actor, or takes it away. The world may already be past the event that named the node. */
  private review({ id }: WorldNode): void {
    const node = this.client.world.node(id);
    const wanted = node && Actor.isSeen(node) ? node : undefined;
    const actor = this.actors.get(id);
    if (actor?.node === wanted && actor?.hasBlocks === wanted?.hasBlocks) return;
    actor?.dispose();
    this.actors.delete(id);
    if (!wanted) return;
    const fresh = new Actor(wanted, this.stage);
    this.actors.set(id, fresh);
    this.object.add(fresh.object);
  }
}

/** A point of the world in the frame of a transform, if there is one. */
function within(frame: Transform | undefined, point: Vec3): Vec3 {
  if (!frame) return point;
  const back = new THREE.Quaternion(...frame.rotation).invert();
  return new THREE.Vector3(...point)
    .sub(new THREE.Vector3(...frame.position))
    .applyQuaternion(back)
    .toArray();
}
