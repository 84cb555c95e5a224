// All that is drawn for one node: its parts, its name, its blocks, its shadow and its particles.

import * as THREE from "three";
import type { Client, Vec3, WorldNode } from "worldd-client";
import { traitOf } from "../../kit/values";
import type { Library } from "../assets/library";
import { rgb } from "../daylight";
import type { Effects } from "../effects/effects";
import { Emitter } from "../effects/emitter";
import type { Frame } from "../frame";
import { lightAround } from "../probes";
import type { Surfaces } from "../surface";
import { Blocks, type Masonry } from "./blocks";
import { Coat } from "./coat";
import { isPerson, isSolid, Parts } from "./parts/parts";
import { Placement, type Socket } from "./placement";
import { HANDS } from "./rig/bones";
import { type Build, buildOf } from "./rig/figure";
import { handInView } from "./rig/view-hands";
import { Style } from "./style";
import { NameTag } from "./tag";
import { DRAWN_TRAITS, EMITTER, SOCKET } from "./traits";

/** What actors need of the stage. */
export interface Backstage extends Masonry {
  readonly client: Client;
  readonly library: Library;
  readonly surfaces: Surfaces;
  readonly effects: Effects;
}

const COLORS = [0xd9534f, 0xe8963c, 0xd8b93e, 0x5fae57, 0x38a89d, 0x4a8fdc, 0x8a6fd6, 0xd06aa8];
/** A node's origin may be inside the ground. */
const NEAR_ORIGIN: Vec3[] = [
  [0, 0.1, 0],
  [0, 1.1, 0],
];
/** From a walker's middle to a little beyond its arms, as a share of its width. */
const ARM_REACH = 0.92;

export class Actor {
  readonly object = new THREE.Group();
  /** Whether the node had blocks when this was made. If that changes, it gets a new actor. */
  readonly hasBlocks: boolean;
  readonly style: Style;
  private readonly placement = new Placement();
  private readonly coat: Coat;
  private readonly parts: Parts;
  private readonly blocks: Blocks;
  private readonly emitter = new Emitter();
  private tag?: NameTag;
  /** Its size, if it is a player or a walker. */
  private build?: Build;
  private bone = "";
  private traits?: WorldNode["traits"];
  private isPlaced = false;
  /** Whether the camera looks out of it. */
  private isSeer = false;

  /** `isKnown` says that the node was in view already. */
  constructor(
    readonly node: WorldNode,
    private readonly stage: Backstage,
    isKnown: boolean,
  ) {
    const { client, library, surfaces } = stage;
    const coat = (this.coat = new Coat(surfaces));
    this.style = new Style(isKnown);
    this.parts = new Parts({ client, library, node, coat, placement: this.placement });
    this.blocks = new Blocks(node, coat, stage);
    this.object.name = `node ${node.id}`;
    this.object.add(this.parts.object, this.blocks.object);
    this.hasBlocks = node.hasBlocks;
    for (const { position } of node.chunks()) this.touch(position);
  }

  /** Whether a node has anything to draw, or to pass on to its descendants. */
  static isSeen(node: WorldNode): boolean {
    return (
      node.hasBlocks || isPerson(node) || isSolid(node) || DRAWN_TRAITS.some((name) => node.traits[name])
    );
  }

  get isSettled(): boolean {
    return !this.object.visible || (this.isPlaced && this.blocks.isSettled);
  }

  /** Notes that a chunk of its blocks has changed. */
  touch(position: Vec3): void {
    if (this.hasBlocks) this.blocks.touch(position);
  }

  /** `above` is the actor of its nearest ancestor that has one, which must have had its turn in this frame. */
  update(frame: Frame, above: Actor | undefined): void {
    const { node, object, placement, parts, style } = this;
    if (this.traits !== node.traits) this.dress();
    style.update(frame.seconds, above?.style);
    const shown = this.stage.client.shown(node);
    const holder = this.bone && above?.node === node.parent ? above : undefined;
    const socket = holder?.socket(this.bone, frame);
    // What is worn or held goes with the body that it is on, and waits for that to load.
    const isStowed =
      !!holder && !socket?.isInView && (!holder.parts.object.visible || holder.parts.isPending);
    object.visible = !!shown && style.opacity > 0 && !isStowed && above?.object.visible !== false;
    if (!shown || !object.visible) return this.emitter.pause();

    placement.update(shown, frame, above?.placement, socket);
    placement.apply(object, frame.camera);
    this.takeLight(frame, placement.isCarried ? above : undefined);
    this.coat.show(style);
    parts.update(frame);

    const eye = frame.camera.position.clone().sub(placement.position);
    this.isSeer = node.id === frame.seesFrom || (!frame.showsOwnBody && node === this.stage.world.player);
    // Players pass through each other, and all begin at one spawn. None should look at the inside of a head.
    const showsBody = (parts.object.visible = !this.isSeer && !this.contains(eye));
    this.blocks.object.visible = !this.isSeer;
    this.blocks.hold(() => (showsBody ? parts.socket("hand_right") : undefined));
    this.tag?.seeFrom(showsBody && !style.fields.hides_name ? eye.length() : Infinity, style.opacity);

    const { particles, shadows } = this.stage.effects;
    this.emitter.update(particles, frame, placement, style.opacity);
    if (style.fields.shadow > 0)
      shadows.cast(frame, placement.position, style.fields.shadow, style.opacity, !!node.carrier);
    this.isPlaced = true;
  }

  /** A bone's place in the scene, as it is drawn. */
  socket(bone: string, { camera, showsHands, seesFrom = this.node.id }: Frame): Socket | undefined {
    const { avatar } = this.parts;
    if (showsHands && this.isSeer && seesFrom === this.node.id && HANDS.includes(bone))
      return { matrix: handInView(camera, bone, avatar?.gait, avatar?.gesture), isInView: true };
    const matrix = this.parts.socket(bone)?.premultiply(this.placement.matrix);
    return matrix && { matrix, isInView: false };
  }

  /** How far along a ray in the scene it is. A thing that is held counts for nothing, so that its holder is met. */
  distanceOn(ray: THREE.Raycaster): number {
    const isThere =
      this.isPlaced && this.object.visible && this.parts.object.visible && !this.placement.isCarried;
    return isThere ? this.parts.distanceOn(ray) : Infinity;
  }

  dispose(): void {
    this.object.removeFromParent();
    for (const part of [this.parts, this.blocks, this.tag]) part?.dispose();
  }

  private dress(): void {
    const { node } = this;
    const { player } = (this.traits = node.traits);
    this.build = isPerson(node) ? buildOf(node) : undefined;
    this.bone = traitOf(node, "kit:socket", SOCKET)?.bone ?? "";
    const kind = this.build
      ? String(player?.id ?? node.name)
      : (node.tags[0] ?? (node.name || String(node.id)));
    this.coat.plainColor.copy(colorOf(kind));
    this.style.dress(node);
    this.placement.dress(node);
    this.parts.dress();
    this.emitter.dress(traitOf(node, "kit:emitter", EMITTER));

    const name = node === this.stage.world.player ? "" : String(player?.name ?? "");
    if (name !== (this.tag?.text ?? "")) {
      this.tag?.dispose();
      this.tag = name ? new NameTag(name) : undefined;
      if (this.tag) this.object.add(this.tag.object);
    }
    this.tag?.object.position.setY(this.build!.height + 0.15);
  }

  /** What is carried has its holder's light, since a hand may be in a wall. */
  private takeLight({ seconds }: Frame, holder: Actor | undefined): void {
    const { quaternion, shown } = this.placement;
    const { value } = this.coat.light;
    if (holder) return void value.copy(holder.coat.light.value);
    const peaks = this.blocks.peaks.map((peak) =>
      new THREE.Vector3(...peak).applyQuaternion(quaternion).toArray(),
    );
    const light = lightAround(this.stage.world, shown.position, [...NEAR_ORIGIN, ...peaks]);
    if (light) value.lerp(light, this.isPlaced ? Math.min(8 * seconds, 1) : 1);
  }

  /** Whether a point, given from a walker's feet, is in it or all but touches it. */
  private contains({ x, y, z }: THREE.Vector3): boolean {
    const { build } = this;
    return !!build && Math.hypot(x, z) < ARM_REACH * build.width && y > 0 && y < 1.05 * build.height;
  }
}

/** The same colour for the same text, on every client. */
function colorOf(text: string): THREE.Vector3 {
  const hash = [...text].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)!) % 65_521, 7);
  return rgb(COLORS[hash % COLORS.length]!);
}
