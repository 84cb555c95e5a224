// What an avatar's motion is made from: how its node moves, what it stands on, and where it looks.

import * as THREE from "three";
import type { Client, Transform, Vec3, World, WorldNode } from "worldd-client";
import { traitOf, withDefaults } from "../../../kit/values";
import { isSolidAt } from "../../probes";
import { FOCUS } from "../traits";
import { type Build, buildOf, USUAL_BUILD } from "./figure";
import type { Sensed } from "./gait";

/** Anything faster was a teleport. */
const MAX_SPEED = 100;
/** How far under its feet the ground may be, since a walker is shown on a line between two places. */
const GROUND_BLOCKS = 0.2;
/** The share of a walker's height at which its shoulders are. Aims go from there, and to there. */
const SHOULDERS = 0.72;
const CORNERS = [1, -1].flatMap((x) => [1, -1].map((z) => [x / 2, z / 2] as const));

export class Senses {
  private focus?: typeof FOCUS;
  /** Where it last stood, in the frame of what carried it. So it does not seem to walk on a moving ship. */
  private last?: { footing: THREE.Vector3; carrier: WorldNode | undefined };

  constructor(
    private readonly client: Client,
    private readonly node: WorldNode,
  ) {}

  dress(): void {
    this.focus = traitOf(this.node, "kit:focus", FOCUS);
  }

  read(shown: Transform, build: Build, seconds: number): Sensed {
    const back = new THREE.Quaternion(...shown.rotation).invert();
    const { x, z } = this.velocityOf(shown, seconds).applyQuaternion(back);
    const target = this.target()?.sub(shouldersOf(shown, build)).applyQuaternion(back);
    // A giant takes longer strides.
    const pace = Math.sqrt(USUAL_BUILD.height / build.height);
    return {
      right: x * pace,
      forward: -z * pace,
      isOnGround: this.isSupported(shown.position, build),
      yaw: target ? Math.atan2(-target.x, -target.z) : 0,
      pitch: target ? Math.atan2(target.y, Math.hypot(target.x, target.z)) : shown.pitch,
    };
  }

  /** Along the world's axes. */
  private velocityOf({ position }: Transform, seconds: number): THREE.Vector3 {
    const { node, last } = this;
    const carrier = node.carrier ?? node.parent;
    const frame = carrier && this.client.shown(carrier);
    const turn = new THREE.Quaternion(...(frame?.rotation ?? []));
    const footing = new THREE.Vector3(...position);
    if (frame) footing.sub(new THREE.Vector3(...frame.position)).applyQuaternion(turn.clone().invert());
    this.last = { footing, carrier };
    if (!last || last.carrier !== carrier || seconds <= 0) return new THREE.Vector3();
    const velocity = footing.clone().sub(last.footing).divideScalar(seconds).applyQuaternion(turn);
    return velocity.length() > MAX_SPEED ? new THREE.Vector3() : velocity;
  }

  private isSupported(feet: Vec3, { width }: Build): boolean {
    const { client, node } = this;
    if (!node.traits.walker || node.carrier || node.parent) return true;
    if (node !== client.world.player) return isHeldUp(client.world, feet, width);
    const { isOnGround, gait } = client.body;
    return isOnGround || (gait !== "walking" && gait !== "flying");
  }

  /** The point of the world that it turns to. */
  private target(): THREE.Vector3 | undefined {
    const { client, focus } = this;
    const node = focus && focus.node !== this.node.id ? client.world.node(focus.node) : undefined;
    const shown = node && client.shown(node);
    if (shown)
      return node.traits.walker ? shouldersOf(shown, buildOf(node)) : new THREE.Vector3(...shown.position);
    return focus?.point ? new THREE.Vector3(...withDefaults(focus.point, [0, 0, 0])) : undefined;
  }
}

/** The server does not say so of other walkers. One whose ground has not loaded is taken to stand. */
export function isHeldUp(world: World, [x, y, z]: Vec3, width: number): boolean {
  const around = world.definition([x, y, z]);
  if (!around || around.liquid || around.climbable) return true;
  return [0.01, GROUND_BLOCKS].some((depth) =>
    CORNERS.some(([east, south]) => isSolidAt(world, [x + east * width, y - depth, z + south * width])),
  );
}

function shouldersOf({ position: [x, y, z] }: Transform, { height }: Build): THREE.Vector3 {
  return new THREE.Vector3(x, y + SHOULDERS * height, z);
}
