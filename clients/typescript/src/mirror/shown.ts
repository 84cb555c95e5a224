import type { Transform } from "../api/geometry.js";
import type { Predictor } from "../motion/index.js";
import { clamp, distanceTo, mix, upright } from "../transform.js";
import { MAX_ANCHORS, placeOn, shareFrame, type Node, type Placement } from "./node.js";
import type { Nodes } from "./nodes.js";
import type { Track } from "./track.js";

/** A body within the first distance of the player is shown at the present, and one beyond the second in the past. */
const NEAR = 4;
const FAR = 12;

/** Works out where nodes are drawn. */
export class Shown {
  /** How many more anchors the outermost call may follow, or -1 between calls. */
  #anchorsLeft = -1;

  constructor(
    private readonly nodes: Nodes,
    private readonly predictor: Predictor,
  ) {}

  /** The predictor calls this in turn for the player's carrier, and shares the bound. */
  of(id: number): Transform | undefined {
    const isOutermost = this.#anchorsLeft < 0;
    if (isOutermost) this.#anchorsLeft = MAX_ANCHORS;
    if (this.#anchorsLeft === 0) return undefined;
    this.#anchorsLeft--;
    try {
      const node = this.nodes.byId.get(id);
      if (id === this.nodes.ownId && !node?.parent) {
        const { position, yaw, pitch } = this.predictor.shown();
        return upright(position, yaw, pitch);
      }
      // An anchor of an earlier place may have left.
      return (
        node && ((node.track ? this.#along(node, node.track) : this.#resolve(node.place)) ?? node.transform)
      );
    } finally {
      if (isOutermost) this.#anchorsLeft = -1;
    }
  }

  #along(node: Node, track: Track): Transform | undefined {
    const past = this.#between(...track.around());
    const nearness = this.#nearness(node);
    if (!past || nearness === 0) return past;
    const present = this.#resolve(track.present());
    return present && mix(past, present, nearness);
  }

  #between(from: Placement, to: Placement, share: number): Transform | undefined {
    if (shareFrame(from, to)) return this.#resolve({ ...to, local: mix(from.local, to.local, share) });
    const [start, end] = [this.#resolve(from), this.#resolve(to)];
    return start && end && mix(start, end, share);
  }

  #resolve(place: Placement): Transform | undefined {
    if (!place.anchor) return place.local;
    const anchor = this.of(place.anchor.id);
    return anchor && placeOn(place, anchor);
  }

  /** How far a node is shown at the present, from 0 to 1. The player must see a body where they would meet it. */
  #nearness(node: Node): number {
    const solid = this.nodes.bodies.has(node) && node.solid();
    if (!solid) return 0;
    const { own } = this.nodes;
    const { position } = own?.parent ? own.transform : this.predictor.place();
    return clamp((FAR - distanceTo(solid.bounds, node.transform, position)) / (FAR - NEAR), 0, 1);
  }
}
