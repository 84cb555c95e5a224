// Keeps track of the nodes that have one of the kit's traits.

import type { Client, Fields, WorldNode } from "worldd-client";

export interface Watched<T> {
  readonly node: WorldNode;
  /** Any change makes a new one. */
  readonly value: T;
}

/** Whether the room's game declares any of the kit's traits. */
export function hasKit({ world }: Pick<Client, "world">): boolean {
  return world.schemas.traits.some(({ name }) => name.startsWith("kit:"));
}

/** Whether a node is another, or descends from it. */
export function isWithin(node: WorldNode | undefined, ancestor: WorldNode | undefined): boolean {
  return !!node && (node === ancestor || isWithin(node.parent, ancestor));
}

export class TraitWatch<T> {
  /** It rises with each change. */
  version = 0;
  private readonly entries = new Map<number, Watched<T> & { fields: Fields }>();

  constructor(
    private readonly client: Pick<Client, "on" | "world">,
    private readonly trait: string,
    private readonly read: (fields: Fields) => T,
  ) {
    for (const name of ["nodeAppeared", "nodeChanged", "nodeRemoved"] as const) {
      client.on(name, ({ node }) => this.review(node.id));
    }
    client.on("reset", () => this.reset());
    this.reset();
  }

  get all(): Watched<T>[] {
    return [...this.entries.values()];
  }

  private reset(): void {
    this.entries.clear();
    this.version++;
    for (const id of this.client.world.nodes.keys()) this.review(id);
  }

  /** The world may already be past the event that named the node. */
  private review(id: number): void {
    const node = this.client.world.node(id);
    const fields = node?.traits[this.trait];
    if (fields === this.entries.get(id)?.fields) return;
    if (node && fields) this.entries.set(id, { node, fields, value: this.read(fields) });
    else this.entries.delete(id);
    this.version++;
  }
}
