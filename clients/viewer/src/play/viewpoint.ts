// Where the player sees from and what they point at, by their own choice of camera or by the game's.

import { Euler, MathUtils, Quaternion, Vector3 } from "three";
import { type Client, type Transform, type Vec3, type WalkInput, type WorldNode, yawOf } from "worldd-client";
import { hasKit, isWithin } from "../kit/watch";
import { CAMERAS, type Settings } from "../page/settings";
import type { NodePick, Stage } from "../render/index";
import { aimFrom } from "./aim";
import { along, CameraRig, direction, type Pose, type View } from "./camera";
import { type Controls, followsLook } from "./controls";
import type { Aim } from "./editing";
import { Shake } from "./shake";

/** `kit:camera`, and with these defaults the player's own camera. */
export const SHOT = { rig: "free", target: 0, distance: 0, fov: 0, offset: [0, 0, 0] as Vec3 };
export type Shot = typeof SHOT;

/** A camera that is nearer to the eyes would see the inside of the head. */
const OWN_BODY_DISTANCE = 0.8;
const FOV = { own: 70, least: 5, most: 140, rate: 14 };
const MAX_DISTANCE = 256;
/** Of a walker's height. Only its owner is sent where its eyes are. */
const EYE_SHARE = 0.9;
/** How many of the player's own things a ray passes, and how far it skips into each. */
const PASSES = { most: 8, skip: 0.05 };

export class Viewpoint {
  /** The camera in the last frame, without its shaking. */
  pose: Pose;
  /** The point that it follows. */
  pivot: Vec3;
  /** The body that it looks out of. */
  inside: WorldNode | undefined;
  shot = SHOT;
  readonly rig: CameraRig;
  readonly shake = new Shake();
  private readonly calm = matchMedia("(prefers-reduced-motion: reduce)");

  constructor(
    private readonly client: Client,
    private readonly stage: Stage,
    private readonly controls: Controls,
    private readonly settings: Settings,
  ) {
    const { yaw, pitch } = client.body;
    this.rig = new CameraRig(client.world);
    this.face(yaw, pitch);
    this.pose = { eye: (this.pivot = client.eyes), yaw, pitch };
    client.on("teleport", ({ transform }) => this.arrive(transform));
    // A new connection forgets how carriers had turned the player.
    client.on("reset", () => this.view === "fixed" || this.face(this.pose.yaw, controls.pitch));
    client.on("room", () => this.face(client.body.yaw, client.body.pitch));
  }

  /** The kind of camera that the game has chosen. A fixed one needs a place. */
  get gameView(): View | undefined {
    const { rig } = this.shot;
    return rig === "fixed" && this.target ? rig : CAMERAS.find((kind) => kind === rig);
  }

  get view(): View {
    return this.gameView ?? this.settings.camera;
  }

  /** Turns the view, to a yaw of the world's and a pitch in radians. */
  face(yaw: number, pitch: number): void {
    this.controls.face(yaw - this.client.body.yawOffset, pitch);
  }

  /** What the player's keys mean as they now see the world. */
  command(): WalkInput {
    const { view, controls } = this;
    return controls.command(view, view === "fixed" ? this.pose.yaw - this.client.body.yawOffset : undefined);
  }

  /** Places the stage's camera. */
  update(seconds: number): void {
    const { client, stage, controls, shot, view, target, rig } = this;
    const frame = target && client.shown(target);
    this.pivot = along(this.eyeOf(target), shot.offset, 1);
    if (view === "fixed") this.pose = { eye: this.pivot, ...lookOf(frame!) };
    else {
      const look = { eye: this.pivot, yaw: controls.yaw + client.body.yawOffset, pitch: controls.pitch };
      const length = shot.distance > 0 ? Math.min(shot.distance, MAX_DISTANCE) : undefined;
      this.pose = rig.follow(view, look, seconds, { length, through: target?.id });
    }
    const [yaw, pitch] = this.shake.advance(seconds).map((turn) => (this.calm.matches ? turn / 4 : turn));
    stage.look(this.pose.eye, this.pose.yaw + yaw!, this.pose.pitch + pitch!);

    const isInside = (view === "fixed" ? Math.hypot(...shot.offset) : rig.distance) <= OWN_BODY_DISTANCE;
    this.inside = isInside ? (target ?? client.world.player) : undefined;
    stage.showsOwnBody = !(isInside && (!target || isWithin(client.world.player, target)));
    // A ship is still seen from its bridge.
    stage.seesFrom = isInside && !target?.hasBlocks ? target?.id : undefined;
    this.zoom(view, seconds);
  }

  /** From the camera through a point of the view, which runs from -1 to 1 rightwards and upwards. */
  sight([x, y]: readonly [number, number]): Aim {
    const { eye, yaw, pitch } = this.pose;
    const way = new Vector3(x, y, 0).applyMatrix4(this.stage.camera.projectionMatrixInverse);
    way.applyEuler(new Euler(pitch, yaw, 0, "YXZ")).normalize();
    return { origin: eye, direction: way.toArray() };
  }

  /** The direction from the player's eye to what a line of sight meets. */
  aim(sight: Aim): Vec3 {
    const cast = (ray: Aim, reach: number) => {
      const block = this.client.world.castRay(ray.origin, ray.direction, reach)?.distance;
      return this.pick(ray, block ?? reach)?.distance ?? block;
    };
    const { view, pivot, pose } = this;
    return aimFrom(this.eyeOf(this.takenBody), { view, sight, yaw: pose.yaw, pivot, cast });
  }

  /** The nearest node on a ray, other than a body that the player has taken over and what either carries. */
  pick({ origin, direction }: Aim, reach: number): NodePick | undefined {
    const { client, stage } = this;
    const own = hasKit(client) ? (this.takenBody ?? client.world.player) : undefined;
    for (let pass = 0, start = 0; pass < PASSES.most && start <= reach; pass++) {
      const pick = stage.pickNode(along(origin, direction, start), direction, reach - start);
      if (!pick) break;
      start += pick.distance;
      if (!isWithin(client.world.node(pick.id), own)) return { id: pick.id, distance: start };
      start += PASSES.skip;
    }
    return undefined;
  }

  /** The node that the camera follows, if that is in view and is not the player's. */
  private get target(): WorldNode | undefined {
    const { world } = this.client;
    const node = world.node(this.shot.target);
    return node === world.player ? undefined : node;
  }

  private get takenBody(): WorldNode | undefined {
    const { target } = this;
    return isWithin(this.client.world.player, target) ? target : undefined;
  }

  /** A node that is no walker has its eye at its origin. */
  private eyeOf(node: WorldNode | undefined): Vec3 {
    const place = node && this.client.shown(node);
    if (!place) return this.client.eyes;
    const { eye_height, height } = node.traits.walker ?? {};
    const rise = typeof eye_height === "number" ? eye_height : EYE_SHARE * Number(height ?? 0);
    return along(place.position, [0, 1, 0], rise);
  }

  private zoom(view: View, seconds: number): void {
    const { camera } = this.stage;
    const goal = this.shot.fov > 0 ? MathUtils.clamp(this.shot.fov, FOV.least, FOV.most) : FOV.own;
    const isThere = Math.abs(camera.fov - goal) < 0.05;
    camera.fov = isThere ? goal : MathUtils.damp(camera.fov, goal, FOV.rate, seconds);
    // Through a scope, the picture moves no faster for the same move of the mouse.
    this.controls.turnScale =
      view === "fixed" ? 0 : followsLook(view) ? Math.min(camera.fov / FOV.own, 1) : 1;
  }

  private arrive({ rotation, pitch }: Transform): void {
    const { controls } = this;
    const yaw = yawOf(rotation);
    if (followsLook(this.view)) return this.face(yaw, pitch);
    // These cameras do not face as the player does, so they must not turn for a teleport that kept the player's yaw.
    if (!hasKit(this.client) || controls.hasHeaded(yaw - this.client.body.yawOffset)) return;
    this.face(yaw, pitch);
    controls.heading = controls.yaw;
  }
}

/** Where a node looks, by its rotation and its own pitch. */
function lookOf({ rotation, pitch }: Transform): Pick<Pose, "yaw" | "pitch"> {
  const turn = new Quaternion(...rotation);
  const { y } = new Vector3(...direction(0, pitch)).applyQuaternion(turn);
  return { yaw: yawOf(rotation), pitch: Math.asin(MathUtils.clamp(y, -1, 1)) };
}
