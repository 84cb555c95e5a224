// Breaking, placing and using what the player points at.

import { type Client, type RayHit, Refusal, type Vec3 } from "worldd-client";
import { sentence } from "../page/notices";
import { along, between } from "./camera";
import type { Controls } from "./controls";
import type { Aim, EditorContext } from "./editing";
import type { Viewpoint } from "./viewpoint";

/** An operator's reach has no limit, but a click on a far hill is most likely a slip. */
const LONGEST_REACH = 16;
const REPEAT_SECONDS = 0.25;
const NORMALS: Vec3[] = [
  [-1, 0, 0],
  [1, 0, 0],
  [0, -1, 0],
  [0, 1, 0],
  [0, 0, -1],
  [0, 0, 1],
];

export class Hands {
  /** The block that is pointed at, if it is within reach. */
  target: RayHit | undefined;
  /** The node that is pointed at instead. */
  private node: number | undefined;
  /** For each button that is down, the seconds until it acts again. */
  private readonly waits = new Map<"break" | "place", number>();

  constructor(
    private readonly client: Client,
    private readonly viewpoint: Pick<Viewpoint, "pick">,
    private readonly controls: Controls,
    private readonly game: Pick<EditorContext, "heldBlock" | "notify">,
  ) {}

  /** Finds the target, and acts on it for the buttons that are down. A player who does not build only uses it. */
  update(aim: Aim, builds: boolean, seconds: number): void {
    this.point(aim);
    for (const what of ["break", "place"] as const) {
      if (!this.controls.isHeld(what) || (what === "break" && !builds)) {
        this.waits.delete(what);
        continue;
      }
      const isRepeat = this.waits.has(what);
      // A slow frame must not turn a click into two.
      const wait = (this.waits.get(what) ?? 0) - Math.min(seconds, REPEAT_SECONDS / 4);
      this.waits.set(what, wait > 0 ? wait : REPEAT_SECONDS);
      if (wait > 0) continue;
      (what === "break" ? this.break() : this.useOrPlace(isRepeat, builds)).catch((error: unknown) => {
        // The curtain tells of a lost connection.
        if (error instanceof Refusal) this.game.notify(sentence(error.reason), "error");
        else if (this.client.status.state === "connected") throw error;
      });
    }
  }

  private point({ origin, direction }: Aim): void {
    const { world, eyes, rules } = this.client;
    const reach = Math.min(rules.reach, LONGEST_REACH);
    const range = between(origin, eyes) + reach;
    const hit = world.castRay(origin, direction, range);
    const pick = this.viewpoint.pick({ origin, direction }, hit?.distance ?? range);
    const isNode = pick && pick.id !== world.player?.id && !world.node(pick.id)?.hasBlocks;
    this.node =
      isNode && between(along(origin, direction, pick.distance), eyes) <= reach ? pick.id : undefined;
    this.target = !isNode && hit && between(hit.point, eyes) <= reach - 0.5 ? hit : undefined;
  }

  private async break(): Promise<unknown> {
    return this.target && this.client.setBlock(this.target.cell, "air", { grid: this.target.grid });
  }

  private async useOrPlace(isRepeat: boolean, builds: boolean): Promise<unknown> {
    const { client, target, node } = this;
    if (node !== undefined) return isRepeat || client.useNode(node);
    if (!target) return;
    const clicked = client.world.definition(target.cell, target.grid);
    if (clicked?.usable && !(builds && this.controls.isHeld("crouch"))) {
      return isRepeat || client.useBlock(target.cell, { grid: target.grid });
    }
    const block = this.game.heldBlock();
    const cell = clicked?.replaceable ? target.cell : along(target.cell, NORMALS[target.face]!, 1);
    if (!builds || block === "air" || (target.grid === 0 && this.wouldBury(cell, block))) return;
    return client.place(target, { block });
  }

  /** Whether a block in a cell of the world would be in the player's own way. */
  private wouldBury(cell: Vec3, key: string): boolean {
    const { world, body } = this.client;
    if (world.definitions[world.idOf(key) ?? -1]?.collision.length === 0) return false;
    const [x, y, z] = along(body.position, cell, -1);
    const overlaps = (low: number, high: number) => low < 0.999 && high > 0.001;
    const half = body.width / 2;
    return overlaps(x - half, x + half) && overlaps(y, y + body.height) && overlaps(z - half, z + half);
  }
}
