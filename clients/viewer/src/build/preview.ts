/** A clipboard's blocks, drawn where a paste would put them. */

import * as THREE from "three";
import type { Stage } from "../render/index";
import type { Cell } from "./box";
import { type Clip, MAX_PREVIEW_CHUNKS, nearOrigin } from "./clip";
import { Outline } from "./outline";
import { COLORS } from "./tool";
import { type Turn, pivot, turnObject, turnedBox } from "./turn";

export class Preview {
  /** Its origin is the low corner of the clip's box. */
  private readonly holder = new THREE.Group();
  private readonly outline: Outline;
  private clip?: Clip;
  private ghost?: THREE.Object3D;
  /** Counts the ghosts that were given up, so that one which is finished late is known for one. */
  private strips = 0;

  constructor(private readonly stage: Stage) {
    this.holder.name = "preview";
    this.outline = new Outline(stage, "paste", COLORS.paste, "box", 0.06);
  }

  static hasBlocks(clip: Clip): boolean {
    return (clip.blocks?.chunks.length ?? Infinity) <= MAX_PREVIEW_CHUNKS;
  }

  /** Meshes a clip, in the place of the one before. */
  async load(clip: Clip | undefined): Promise<void> {
    this.clip = clip;
    this.strip();
    const { strips } = this;
    if (!clip?.blocks || !Preview.hasBlocks(clip)) return;
    const { chunks, corner } = nearOrigin(clip.blocks.chunks, clip.box);
    const ghost = await this.stage.ghost(chunks, clip.blocks.keys, clip.blocks.colors);
    if (this.strips !== strips) return this.stage.release(ghost);
    ghost.position.set(...corner).negate();
    this.holder.add((this.ghost = ghost));
  }

  /** Takes its blocks away, and leaves the outline. */
  strip(): void {
    this.strips++;
    if (this.ghost) this.stage.release(this.ghost);
    this.ghost = undefined;
  }

  /** Shows it turned, with its low corner at `at`. */
  show(turn: Turn, at: Cell): void {
    if (!this.clip) return this.hide();
    turnObject(this.holder, turn);
    this.stage.anchor(this.holder, pivot(this.clip.box, turn, at));
    this.outline.show(turnedBox(this.clip.box, turn, at));
  }

  hide(): void {
    this.holder.removeFromParent();
    this.outline.show(undefined);
  }
}
