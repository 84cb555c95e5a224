/** Has the game's script hold the room still for editing, and takes the operator to a test of it and back. */

import type { Client, WorldNode } from "worldd-client";
import { traitOf } from "../../kit/values";
import { type Classes, readClasses } from "./classes";

const COMMAND = "kit:edit";
/** Opening resets the game, which someone who only passes the tab with T does not want. It keeps to the rate too. */
const OPEN_DELAY_SECONDS = 0.5;
const ANSWER_SECONDS = 4;
/** A fork has to load. */
const TRIP_SECONDS = 15;

/** What the script offers while it holds the room. */
export interface Offer {
  readonly levels: readonly string[];
  readonly classes: Classes;
}

export interface HoldListener {
  /** The operator is now in the test, or back from it. */
  arrived(isTest: boolean): void;
  failed(text: string): void;
}

export class Hold {
  offer?: Offer;
  /** Whether the player is in the fork that Play made. */
  isTesting = false;
  private isWanted = false;
  /** `stale` is a hold of an earlier epoch, which the script may or may not still have. */
  private asked: "no" | "yes" | "stale" = "no";
  /** Since the hold was wanted, or since it was asked for. */
  private seconds = 0;
  private trip?: { readonly action: "play" | "return"; seconds: number };
  private source?: { readonly node: WorldNode; readonly fields: unknown };
  private wasOffered = false;

  constructor(
    private readonly client: Pick<Client, "on" | "send" | "status" | "rules" | "world">,
    private readonly listener: HoldListener,
  ) {
    client.on("reset", () => {
      if (this.asked === "yes") this.asked = "stale";
      [this.source, this.seconds] = [undefined, 0];
    });
    client.on("room", () => {
      const action = this.trip?.action;
      [this.asked, this.trip, this.offer, this.isTesting] = ["no", undefined, undefined, action === "play"];
      if (action) listener.arrived(this.isTesting);
    });
    client.on("refused", ({ command, refusal }) => {
      if (command !== COMMAND) return;
      this.trip = undefined;
      listener.failed(`The server refused ${COMMAND}: ${refusal.reason}`);
    });
  }

  /** Whether this player may edit levels in this room. While a new epoch arrives, the last answer stands. */
  get isOffered(): boolean {
    const { rules, world } = this.client;
    if (world.player)
      this.wasOffered = rules.isOperator && world.schemas.commands.some(({ name }) => name === COMMAND);
    return this.wasOffered;
  }

  /** Whether the script has had its time to answer, and has not. */
  get isIgnored(): boolean {
    return this.asked === "yes" && !this.source && this.seconds > ANSWER_SECONDS;
  }

  get isTravelling(): boolean {
    return this.trip !== undefined && this.trip.seconds < TRIP_SECONDS;
  }

  want(isWanted: boolean): void {
    if (isWanted === this.isWanted) return;
    [this.isWanted, this.seconds, this.offer, this.source] = [isWanted, 0, undefined, undefined];
    this.update(0);
  }

  travel(action: "play" | "return"): void {
    if (this.isTravelling) return;
    if (this.send(action)) this.trip = { action, seconds: 0 };
    else this.listener.failed("There is no connection.");
  }

  update(seconds: number): void {
    this.seconds += seconds;
    if (this.trip && this.isTravelling) {
      // It is kept, so that a late move still counts as its answer.
      this.trip.seconds += seconds;
      if (!this.isTravelling)
        this.listener.failed("The game's script has not moved you. See the daemon's log.");
    }
    if (!this.isWanted || this.isTesting) {
      if (this.asked !== "no" && this.send("close")) this.asked = "no";
    } else if (this.asked === "yes") {
      this.listen();
    } else if ((this.asked === "stale" || this.seconds >= OPEN_DELAY_SECONDS) && this.send("open")) {
      [this.asked, this.seconds] = ["yes", 0];
    }
  }

  /** The last offer stays while its node is away for a moment, so that a reload does not close the panels. */
  private listen(): void {
    const { world } = this.client;
    const isCurrent = this.source && world.node(this.source.node.id) === this.source.node;
    const node = isCurrent
      ? this.source!.node
      : [...world.nodes.values()].find((each) => each.traits["kit:editing"]);
    const fields = node?.traits["kit:editing"];
    if (!node || !fields) {
      if (this.source) [this.source, this.seconds] = [undefined, 0];
      if (this.isIgnored) this.offer = undefined;
    } else if (fields !== this.source?.fields) {
      this.source = { node, fields };
      const { levels, classes } = traitOf(node, "kit:editing", { levels: [] as string[], classes: "" })!;
      try {
        this.offer = { levels, classes: readClasses(classes) };
      } catch (error) {
        this.listener.failed(`The game's list of classes can't be read: ${(error as Error).message}`);
      }
    }
  }

  private send(action: string): boolean {
    const { client } = this;
    if (client.status.state !== "connected" || !client.world.player || !this.isOffered) return false;
    try {
      client.send(COMMAND, { action });
      return true;
    } catch {
      // The connection is choked, and the next frame tries again.
      return false;
    }
  }
}
