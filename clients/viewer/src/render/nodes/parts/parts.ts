// The parts of one actor, which come and go with its node's traits.

import * as THREE from "three";
import type { WorldNode } from "worldd-client";
import type { Frame } from "../../frame";
import { AvatarPart } from "./avatar";
import { BodyPart } from "./body";
import { MeshPart } from "./mesh";
import { ModelPart } from "./model";
import type { Host, Part } from "./part";
import { SpritePart } from "./sprite";
import { TextPart } from "./text";

type Kind = new (host: Host) => Part;

/** These take the place of a plain figure or a body's shape. */
const SHAPES = new Map<string, Kind>([
  ["kit:model", ModelPart],
  ["kit:mesh", MeshPart],
  ["kit:sprite", SpritePart],
]);

export class Parts {
  /** It is in the node's frame. */
  readonly object = new THREE.Group();
  private readonly parts = new Map<Kind, Part>();
  /** Whether the game's own shapes have any to show. If their assets are missing, the plain ones stand in. */
  private hasShape = false;

  constructor(private readonly host: Host) {}

  get avatar(): AvatarPart | undefined {
    return this.parts.get(AvatarPart) as AvatarPart | undefined;
  }

  get isPending(): boolean {
    return [...this.parts.values()].some((part) => part.isPending);
  }

  dress(): void {
    const { traits } = this.host.node;
    for (const [name, kind] of SHAPES) this.fit(kind, !!traits[name]);
    this.fit(TextPart, !!traits["kit:text"]);
    this.hasShape = this.findsShape();
    const isPlain = !this.hasShape && !traits["kit:avatar"];
    this.fit(AvatarPart, !!traits["kit:avatar"] || (isPlain && isPerson(this.host.node)));
    this.fit(BodyPart, isPlain && isSolid(this.host.node));
  }

  update(frame: Frame): void {
    if (this.hasShape !== this.findsShape()) this.dress();
    for (const part of this.parts.values()) part.update(frame);
  }

  distanceOn(ray: THREE.Raycaster): number {
    let nearest = Infinity;
    for (const part of this.parts.values()) nearest = Math.min(nearest, part.distanceOn?.(ray) ?? Infinity);
    return nearest;
  }

  /** Where a thing at a bone goes, in the node's frame. An avatar's bone goes before a model's. */
  socket(bone: string): THREE.Matrix4 | undefined {
    return this.avatar?.socket(bone) ?? this.parts.get(ModelPart)?.socket?.(bone);
  }

  dispose(): void {
    for (const part of this.parts.values()) part.dispose();
  }

  private findsShape(): boolean {
    for (const kind of SHAPES.values())
      if (this.parts.has(kind) && !this.parts.get(kind)!.isMissing) return true;
    return false;
  }

  private fit(kind: Kind, isWanted: boolean): void {
    let part = this.parts.get(kind);
    if (!isWanted) {
      part?.object.removeFromParent();
      part?.dispose();
      this.parts.delete(kind);
      return;
    }
    if (!part) {
      this.parts.set(kind, (part = new kind(this.host)));
      this.object.add(part.object);
    }
    part.dress();
  }
}

export function isPerson({ traits }: WorldNode): boolean {
  return !!(traits.player ?? traits.walker);
}

export function isSolid({ traits }: WorldNode): boolean {
  return !!traits.body && !traits.body.sensor;
}
