// `kit:avatar`, and the plain figure of any other walker.

import * as THREE from "three";
import { traitOf } from "../../../kit/values";
import type { Lease } from "../../assets/library";
import { loadModel, type Model } from "../../assets/model";
import type { Frame } from "../../frame";
import { Cue } from "../cue";
import { distanceToBox } from "../picking";
import { Animator } from "../rig/animator";
import { type Build, buildOf, figureOf, USUAL_BUILD } from "../rig/figure";
import { Gait, type Gesture } from "../rig/gait";
import { Puppet } from "../rig/puppet";
import { Senses } from "../rig/senses";
import { AVATAR } from "../traits";
import type { Host, Part } from "./part";

export class AvatarPart implements Part {
  readonly object = new THREE.Group();
  readonly gait = new Gait();
  /** The gesture that it is making, if any. */
  gesture?: Gesture;
  private readonly model: Lease<Model>;
  private readonly senses: Senses;
  private readonly cue = new Cue();
  private readonly box = new THREE.Box3();
  private fields = AVATAR;
  private build: Build = USUAL_BUILD;
  private puppet?: Puppet;
  private animator?: Animator;

  constructor(private readonly host: Host) {
    this.model = host.library.lease(loadModel);
    this.senses = new Senses(host.client, host.node);
  }

  get isPending(): boolean {
    return this.model.isPending;
  }

  dress(): void {
    const { node } = this.host;
    this.fields = traitOf(node, "kit:avatar", AVATAR) ?? AVATAR;
    this.model.hold(this.fields.asset);
    const { width, height } = (this.build = buildOf(node));
    this.box.min.set(-width / 2, 0, -width / 2);
    this.box.max.set(width / 2, height, width / 2);
    this.senses.dress();
  }

  update({ seconds, time }: Frame): void {
    const { fields, gait, build } = this;
    const { node, coat, placement } = this.host;
    // A player must not be unseen for want of an asset.
    const model = this.model.value ?? (this.isPending ? undefined : figureOf(!!node.traits.player));
    if (model !== this.puppet?.model) {
      this.puppet?.dispose();
      this.puppet = model && new Puppet(model, coat, !this.model.value);
      this.animator = this.puppet && new Animator(this.puppet);
      if (this.puppet) this.object.add(this.puppet.object);
    }
    if (!this.puppet || !this.animator) return;

    const { min, max } = this.puppet.model.bounds;
    const { scale } = this.puppet.object;
    if (this.model.value) scale.setScalar(build.height / Math.max(max.y - min.y, 0.001));
    else scale.setScalar(build.width / USUAL_BUILD.width).setY(build.height / USUAL_BUILD.height);
    gait.update(this.senses.read(placement.shown, build, seconds), fields.pose, seconds);
    this.cue.set(fields.started, time);
    this.gesture = this.animator.gestureOf(fields.gesture, this.cue.elapsed(time));
    this.animator.update(gait, this.gesture, seconds);
  }

  distanceOn(ray: THREE.Raycaster): number {
    return distanceToBox(ray, this.box, this.object.matrixWorld);
  }

  socket(bone: string): THREE.Matrix4 | undefined {
    return this.puppet?.socket(bone);
  }

  dispose(): void {
    this.puppet?.dispose();
    this.model.release();
  }
}
