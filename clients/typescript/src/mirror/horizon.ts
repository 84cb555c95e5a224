import type { HorizonPatch } from "../api/world.js";
import type { Emitter } from "../emitter.js";
import { broken } from "../errors.js";
import { Reader } from "../wire/bytes.js";
import { decodeSpots } from "../wire/patch.js";
import type { BlockTable } from "./table.js";

const MAX_LEVEL = 6;
const MAX_PATCHES = 1024;

/** The patches of land beyond the view. */
export class Horizon {
  readonly #held = new Map<string, HorizonPatch>();

  constructor(
    private readonly table: BlockTable,
    private readonly events: Emitter,
  ) {}

  patch(level: number, x: number, z: number): HorizonPatch | undefined {
    return this.#held.get([level, x, z].join());
  }

  patches(): Iterable<HorizonPatch> {
    return this.#held.values();
  }

  update(records: Uint8Array): void {
    for (const reader = new Reader(records); !reader.isEmpty;) {
      const [level, x, z, bytes] = [reader.byte(), reader.int(), reader.int(), reader.sized()];
      if (level > MAX_LEVEL) broken("a patch's level is over 6");
      const key = [level, x, z].join();
      if (bytes.length > 0) {
        const patch = { level, x, z, spotSize: 4 << level, ...decodeSpots(bytes, this.table.keys.length) };
        if (this.#held.set(key, patch).size > MAX_PATCHES) broken("the horizon has over 1,024 patches");
        this.events.push("patchLoaded", patch);
      } else if (this.#held.has(key)) {
        this.events.push("patchUnloaded", this.#held.get(key)!);
        this.#held.delete(key);
      }
    }
  }
}
