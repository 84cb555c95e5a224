// `kit:model`: a model, and the clip that it plays.

import * as THREE from "three";
import { traitOf } from "../../../kit/values";
import type { Lease } from "../../assets/library";
import { loadModel, type Model } from "../../assets/model";
import type { Frame } from "../../frame";
import { Cue } from "../cue";
import { Clips } from "../rig/clips";
import { Puppet } from "../rig/puppet";
import { drawable, MODEL } from "../traits";
import type { Host, Part } from "./part";

export class ModelPart implements Part {
  readonly object = new THREE.Group();
  private readonly model: Lease<Model>;
  private readonly cue = new Cue();
  private fields = MODEL;
  private puppet?: Puppet;
  private clips?: Clips;
  /** The fields that the puppet has been told of. */
  private told?: typeof MODEL;
  private lastTime = 0;

  constructor(private readonly host: Host) {
    this.model = host.library.lease(loadModel);
  }

  get isPending(): boolean {
    return this.model.isPending;
  }

  get isMissing(): boolean {
    return !this.model.value && !this.isPending;
  }

  dress(): void {
    this.fields = traitOf(this.host.node, "kit:model", MODEL)!;
    this.model.hold(this.fields.asset);
  }

  update({ time }: Frame): void {
    const model = this.model.value;
    if (model !== this.puppet?.model) {
      this.puppet?.dispose();
      this.puppet = model && new Puppet(model, this.host.coat);
      this.clips =
        this.puppet && model?.clips.length ? new Clips(this.puppet.object, model.clips) : undefined;
      this.told = undefined;
      if (this.puppet) this.object.add(this.puppet.object);
    }
    if (this.puppet && this.told !== this.fields) this.tell(this.puppet, time);
    // By the room's time, so that a clip is in step with everyone's again after it has been hidden.
    this.clips?.update(Math.max(time - this.lastTime, 0));
    this.lastTime = time;
  }

  distanceOn(ray: THREE.Raycaster): number {
    return this.puppet?.distanceOn(ray) ?? Infinity;
  }

  socket(bone: string): THREE.Matrix4 | undefined {
    return this.puppet?.socket(bone);
  }

  dispose(): void {
    this.puppet?.dispose();
    this.model.release();
  }

  private tell({ object }: Puppet, time: number): void {
    const { fields, told, cue, clips } = this;
    this.told = fields;
    object.position.fromArray(fields.offset);
    object.scale.setScalar(drawable(fields.scale));
    const isNew = cue.set(fields.started, time) || fields.clip !== told?.clip;
    // A model that has just come into view has no last clip to fade from.
    const playing = told ? fields : { ...fields, fade: 0 };
    clips?.play(clips.find(fields.clip), playing, isNew ? cue.elapsed(time) : undefined);
  }
}
