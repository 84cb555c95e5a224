// `kit:style` and `kit:flash`: how a node looks from frame to frame, with what it takes from its ancestors.

import * as THREE from "three";
import type { WorldNode } from "worldd-client";
import { parseColor, type Rgba, traitOf } from "../../kit/values";
import type { Look } from "./coat";
import { STYLE } from "./traits";

const { clamp } = THREE.MathUtils;

/** A flash leaves a trace of what it lights up. */
const FLASH_SHARE = 0.85;

export class Style implements Look {
  fields = STYLE;
  tint: Rgba | undefined;
  glow = 0;
  outline: Rgba | undefined;
  opacity = 1;
  readonly flash = new THREE.Vector4(0, 0, 0, 0);
  /** The node's own opacity goes from one value to another, and has got so far, from 0 to 1. */
  private fading?: { from: number; to: number; progress: number };
  private flashing?: { color: Rgba; seconds: number; age: number };

  /** `isKnown` says that the node was in view before it had an actor, so that its first opacity is a change too. */
  constructor(isKnown = false) {
    if (isKnown) this.fading = { from: 1, to: 1, progress: 1 };
  }

  dress(node: Pick<WorldNode, "traits">): void {
    const fields = (this.fields = traitOf(node, "kit:style", STYLE) ?? STYLE);
    this.tint = parseColor(fields.tint);
    this.glow = clamp(fields.glow, 0, 1);
    this.outline = parseColor(fields.outline);
    const to = clamp(fields.opacity, 0, 1);
    if (to !== this.fading?.to) this.fading = { from: this.fading ? this.ownOpacity : to, to, progress: 0 };
  }

  lightUp(color: Rgba, seconds: number): void {
    if (seconds > 0) this.flashing = { color, seconds, age: 0 };
  }

  update(seconds: number, above?: Style): void {
    const { fading, flashing, fields } = this;
    if (fading) fading.progress = fields.fade > 0 ? Math.min(fading.progress + seconds / fields.fade, 1) : 1;
    this.opacity = fields.hidden ? 0 : this.ownOpacity * (above?.opacity ?? 1);

    this.flash.setW(0);
    if (flashing && flashing.age < flashing.seconds) {
      // It ages after it has been drawn, so that even the slowest frames show it.
      this.flash.fromArray(flashing.color).w *= FLASH_SHARE * (1 - flashing.age / flashing.seconds);
      flashing.age += seconds;
    }
    if (above && above.flash.w > this.flash.w) this.flash.copy(above.flash);
  }

  private get ownOpacity(): number {
    const { from = 1, to = 1, progress = 1 } = this.fading ?? {};
    return THREE.MathUtils.lerp(from, to, progress);
  }
}
