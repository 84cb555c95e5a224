/** Moves the operator: to an actor, and back to where they stood before a test. */

import type { Client } from "worldd-client";
import { type Cell, plus } from "../box";
import type { Bench } from "../tool";

/** How far short of an actor a visit ends, so that it is ahead. */
const STAND_OFF_BLOCKS = 4;

export class Travel {
  private marked?: Pick<Client["body"], "position" | "yaw" | "pitch" | "gait">;

  constructor(private readonly bench: Bench) {}

  visit(point: Cell): void {
    const { client, fly } = this.bench.context;
    const { yaw } = client.body;
    // There may be no floor there.
    fly();
    this.go(plus(point, [STAND_OFF_BLOCKS * Math.sin(yaw), 1, STAND_OFF_BLOCKS * Math.cos(yaw)]), yaw, -0.5);
  }

  mark(): void {
    const { position, yaw, pitch, gait } = this.bench.context.client.body;
    this.marked = { position, yaw, pitch, gait };
  }

  /** Goes to the marked place, once. A game puts those who come back at a start of its own. */
  resume(): void {
    const { marked } = this;
    this.marked = undefined;
    if (marked?.gait === "flying") this.bench.context.fly();
    if (marked) this.go(marked.position, marked.yaw, marked.pitch);
  }

  private go(position: Cell, yaw: number, pitch: number): void {
    const { work, context } = this.bench;
    context.client
      .teleport(position, { yaw, pitch })
      .catch((error: Error) => work.report(`You can't be moved there: ${error.message}`, true));
  }
}
