import type { Chunk } from "../api/blocks.js";
import type { Box, Transform } from "../api/geometry.js";
import type { Fields, TraitSchema, Value } from "../api/schemas.js";
import type { WorldNode } from "../api/world.js";
import { colliderOf, type Collider, type Form } from "../motion/index.js";
import { multiply, toWorld, upright, yawOf } from "../transform.js";
import type { Structure } from "./structure.js";
import type { Track } from "./track.js";

/** The most anchors that are followed for one node. Carriers from different ticks can form a loop. */
export const MAX_ANCHORS = 256;

/** The bit of a body's `collides_with` that stands for characters. */
const CHARACTERS = 1 << 31;

/** A transform, and what it is relative to: the world, a parent, or a carrier that it `rides`. */
export interface Placement {
  readonly anchor?: Node;
  readonly rides?: boolean;
  readonly local: Transform;
}

export interface HeldField {
  tick: number;
  value?: Value;
  /** This client's write, until the server has taken it in. */
  written?: Value;
}

export interface HeldTrait {
  readonly schema: TraitSchema;
  readonly fields: HeldField[];
  /** What a program reads of it, once it has. */
  shown?: Fields;
}

export class Node implements WorldNode {
  name = "";
  tags: readonly string[] = [];
  isOurs = false;
  hasLeft = false;
  /** The tick of `place`, and what came with it. */
  tick: number;
  teleports = 0;
  isAtRest = false;
  /** Absent until it moves. */
  track: Track | undefined;
  structure: Structure | undefined;
  /** Its children and its riders. */
  readonly anchored = new Set<Node>();
  /** By their indices in the schemas. */
  readonly heldTraits = new Map<number, HeldTrait>();
  #place!: Placement;
  #traits: WorldNode["traits"] | undefined;
  #collider: { shape: Value | undefined; made: Collider | undefined } | undefined;

  constructor(
    readonly id: number,
    readonly entered: number,
    place: Placement,
  ) {
    this.tick = entered;
    this.place = place;
  }

  get place(): Placement {
    return this.#place;
  }

  set place(place: Placement) {
    if (place.anchor !== this.#place?.anchor) {
      this.#place?.anchor?.anchored.delete(this);
      place.anchor?.anchored.add(this);
    }
    this.#place = place;
  }

  get parent(): Node | undefined {
    return parentOf(this.#place);
  }

  get carrier(): Node | undefined {
    return this.#place.rides ? this.#place.anchor : undefined;
  }

  get children(): Node[] {
    return [...this.anchored].filter((node) => node.parent).sort(byId);
  }

  get transform(): Transform {
    return compose(this.#place);
  }

  get localTransform(): Transform {
    return this.#place.local;
  }

  get traits(): WorldNode["traits"] {
    return (this.#traits ??= Object.fromEntries(
      [...this.heldTraits]
        .sort(([a], [b]) => a - b)
        .map(([, held]) => [held.schema.name, (held.shown ??= fieldsOf(held))]),
    ));
  }

  get hasBlocks(): boolean {
    return !!this.structure?.isWhole;
  }

  chunks(): Iterable<Chunk> {
    return this.structure?.grid.chunks() ?? [];
  }

  /** Forgets what was made of a trait's values. */
  traitChanged(index: number): void {
    const held = this.heldTraits.get(index);
    if (held) held.shown = undefined;
    this.#traits = undefined;
  }

  /** Its shape and a box around that, if it stops walkers. */
  solid(): { form: Form; bounds: Box } | undefined {
    const { body } = this.traits;
    if (body?.sensor !== false || !(Number(body.collides_with) & CHARACTERS)) return undefined;
    const { shape } = body;
    if ((shape as Fields | undefined)?.variant === "blocks") {
      const own = this.structure;
      return own && { form: { kind: "blocks", block: own.grid.id as () => number }, bounds: own.bounds };
    }
    if (!this.#collider || this.#collider.shape !== shape) {
      this.#collider = { shape, made: colliderOf(shape) };
    }
    const { made } = this.#collider;
    return made && { form: made, bounds: made.bounds };
  }
}

export function byId(a: Node, b: Node): number {
  return a.id - b.id;
}

export function parentOf({ anchor, rides }: Placement): Node | undefined {
  return rides ? undefined : anchor;
}

export function shareFrame(a: Placement, b: Placement): boolean {
  return a.anchor === b.anchor && !a.rides === !b.rides;
}

export function shownValue({ written, value }: HeldField): Value | undefined {
  return written === undefined ? value : written;
}

/** A place in the world, given that of its anchor. */
export function placeOn({ local, rides }: Placement, anchor: Transform): Transform {
  const position = toWorld(anchor, local.position);
  if (rides) return upright(position, yawOf(anchor.rotation) + yawOf(local.rotation), local.pitch);
  return { position, rotation: multiply(anchor.rotation, local.rotation), pitch: local.pitch };
}

/** A place in the world, with each anchor where `placeOf` says. */
export function compose(
  place: Placement,
  placeOf = (node: Node) => node.place,
  left = MAX_ANCHORS,
): Transform {
  if (!place.anchor || left === 0) return place.local;
  return placeOn(place, compose(placeOf(place.anchor), placeOf, left - 1));
}

function fieldsOf({ schema, fields }: HeldTrait): Fields {
  const entries = fields.map((field, index) => [schema.fields[index]!.name, shownValue(field)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
