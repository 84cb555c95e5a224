import type { BlockDefinition } from "../api/blocks.js";
import { broken } from "../errors.js";
import type { Blocks } from "../generated/wire.js";
import { Shapes } from "../motion/index.js";
import { readDefinitions } from "../wire/definitions.js";
import { spellKey } from "../wire/key.js";

const MAX_STATES = 1 << 20;

/** The block states of one epoch, by id. */
export class BlockTable {
  readonly keys = ["air"];
  readonly ids = new Map([["air", 0]]);
  /** As long as `keys`, or empty. */
  readonly definitions: BlockDefinition[] = [];
  readonly shapes = new Shapes();

  /** A frame that fails changes nothing. */
  add({ first, keys: sent, definitions: states }: Blocks): void {
    const keys = sent.map((key) => spellKey(key, broken));
    const definitions = states ? readDefinitions(keys, states) : [];
    const fits = (key: string, index: number) =>
      this.ids.get(key) === (first + index < this.keys.length ? first + index : undefined);
    if (first > this.keys.length || !keys.every(fits) || new Set(keys).size < keys.length) {
      broken("the block table has a gap or a repeat");
    }
    if (definitions.length > 0 && this.definitions.length !== first) {
      broken("the block definitions have a gap or a repeat");
    }
    if (first + keys.length > MAX_STATES) broken(`the block table has over ${MAX_STATES} states`);
    keys.forEach((key, index) => this.ids.set((this.keys[first + index] = key), first + index));
    for (const definition of definitions) {
      this.definitions.push(definition);
      this.shapes.push(definition);
    }
  }
}
