// Tells which changes of the world's blocks sound as placing or digging.

import type { BlockDefinition, ChunkIds, Client, Vec3 } from "worldd-client";

/** A door is two cells. More in one chunk at once are a bulk edit. */
const MAX_SOUNDING_CELLS = 2;
/** With the neighbours that only change their shape, as fences do. */
const MAX_CHANGED_CELLS = 12;

type Sounding = Pick<BlockDefinition, "key" | "sounds" | "liquid">;

/** The name of the sound that a cell makes as it changes, or an empty one. */
export function soundOfChange(before: Sounding | undefined, after: Sounding | undefined): string {
  if (!before || !after || before.key.split("[")[0] === after.key.split("[")[0]) return "";
  const isEmpty = ({ key, liquid }: Sounding) => key === "air" || liquid;
  if (!isEmpty(after)) return after.sounds.place;
  return isEmpty(before) ? "" : before.sounds.dig;
}

export class Digging {
  /** Each chunk's cells as they last were, since an event does not say what it replaced. They are shared, not copied. */
  private readonly known = new Map<string, ChunkIds>();

  constructor(
    private readonly client: Pick<Client, "on" | "world">,
    private readonly sound: (name: string, at: Vec3) => void,
  ) {
    for (const { position, ids } of client.world.chunks()) this.known.set(position.join(), ids);
    client.on("reset", () => this.known.clear());
    client.on("unload", ({ position }) => this.known.delete(position.join()));
    client.on("chunk", ({ position, cells }) => this.compare(position, cells));
  }

  private compare(position: Vec3, cells: readonly number[] = []): void {
    const { world } = this.client;
    const [before, after] = [this.known.get(position.join()), world.chunk(position)?.ids];
    if (after === undefined) return;
    this.known.set(position.join(), after);
    if (before === undefined || cells.length > MAX_CHANGED_CELLS) return;
    const blockIn = (ids: ChunkIds, cell: number) =>
      world.definitions[typeof ids === "number" ? ids : ids[cell]!];
    const sounding = cells
      .map((cell) => ({ cell, name: soundOfChange(blockIn(before, cell), blockIn(after, cell)) }))
      .filter(({ name }) => name);
    if (!sounding[0] || sounding.length > MAX_SOUNDING_CELLS) return;
    const [{ cell, name }, [x, y, z]] = [sounding[0], position];
    this.sound(name, [
      16 * x + (cell & 15) + 0.5,
      16 * y + (cell >> 8) + 0.5,
      16 * z + ((cell >> 4) & 15) + 0.5,
    ]);
  }
}
