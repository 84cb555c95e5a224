/** The player's own body: predicted at once, and put right by what the server says of it. */

import { broken } from "../errors.js";
import { Reader } from "../wire/bytes.js";
import type { Clock } from "./clock.js";
import { type WalkCommand, isIdle, packCommand, unpackCommand } from "./command.js";
import { Pose, type Shown } from "./pose.js";
import type { WalkSettings } from "./settings.js";
import type { Solids } from "./solid.js";
import { type Place, WalkState } from "./state.js";
import { takeState } from "./state-bytes.js";
import type { Terrain } from "./terrain.js";
import { ZERO } from "./vector.js";
import { step } from "./walk/step.js";

/** As many commands as the server queues, and as one frame holds. */
const MAX_UNEXECUTED = 64;
const MAX_STEPS = 32;

/** After this many seconds without a command, the server may have begun idle steps of its own. */
const PAUSE = 0.25;

/** The mirror, as the predictor sees it. */
export interface Scene {
  /** The world's blocks, with unconfirmed edits. There are none until definitions and the player's node are there. */
  terrain(): Terrain | undefined;
  /** What the server steps the player with, unless they have a parent or no `walker`. */
  settings(): WalkSettings | undefined;
  /** What stops the player, at a time of the server's. */
  solids(time: number): Solids;
  /** Whether all of a body has arrived. */
  hasBody(id: number): boolean;
  shown: Shown;
  /** Takes what the server says of the player's body. */
  confirm(state: WalkState): void;
}

interface Step {
  readonly command: number;
  /** When it was made, and the server's time at which it should run. */
  readonly made: number;
  readonly time: number;
  /** Whether the server may have moved the body by itself just before. */
  readonly isInDoubt: boolean;
  /** None while the ground for it is missing. */
  after: WalkState | undefined;
}

/** Whether one count of teleports comes after another. */
export const isLater = (count: number, than: number) => ((count - than) | 0) > 0;

/** One connection's prediction. With `isTrusted`, the client sends places, and no command is kept. */
export class Predictor {
  /** After the last command that could be predicted. */
  state = WalkState.at(ZERO);
  /** The server's state after the command `executed`. There is none from a teleport until its state arrives. */
  confirmed: WalkState | undefined;
  /** The id of the last teleport. */
  teleports = 0;
  /** Where the player was put, until the state says otherwise. The state rounds it. */
  private putAt: Place | undefined;
  private executed = 0;
  private tick = 0;
  /** The commands after `executed`. */
  private readonly steps: Step[] = [];
  private last: Pick<Step, "command" | "made"> | undefined;
  private readonly pose: Pose;

  constructor(
    private readonly clock: Clock,
    private readonly scene: Scene,
    private readonly isTrusted: boolean,
  ) {
    this.pose = new Pose(clock, (node) => scene.shown(node));
  }

  get unexecuted(): number {
    return this.steps.length;
  }

  /** Where the player is by prediction, unless they have a parent. */
  place(): Place {
    return this.putAt ?? this.state.place(this.scene.solids(this.clock.present));
  }

  /** Where to draw them. */
  shown(): Place {
    return this.pose.shown();
  }

  /** The last command, without its moving and jumping. The server idles a silent player so. */
  idle(): WalkCommand {
    return this.last
      ? { ...unpackCommand(this.last.command), right: 0, forward: 0, jump: false }
      : this.state.idle();
  }

  /** Puts the body somewhere at rest. Commands that are on their way will run from there. */
  put(place: Place): void {
    this.restart(WalkState.at(place.position, place.yaw, place.pitch));
    [this.putAt, this.confirmed] = [place, undefined];
    this.pose.jump(this.state);
  }

  /**
   * Runs a command, and keeps it for the server. Returns false if it can't run yet.
   * A caller that steps once a frame passes the client's time at which the step was `due`, to be drawn evenly.
   */
  walk(input: WalkCommand, due = this.clock.now): boolean {
    const isReady = this.isTrusted || (this.steps.length < MAX_UNEXECUTED && this.resume());
    const [made, time, command] = [this.clock.now, this.clock.present, packCommand(input)];
    const after = isReady && this.stepped(command, time);
    if (!after) return false;
    const isInDoubt = !this.last || made - this.last.made > PAUSE || !this.scene.settings();
    if (!this.isTrusted) this.steps.push({ command, made, time, after, isInDoubt });
    [this.state, this.putAt, this.last] = [after, undefined, { command, made }];
    this.pose.step(after, due);
    return true;
  }

  /** Whether a command would tell the server nothing new. */
  isNeedless(input: WalkCommand): boolean {
    const command = packCommand(input);
    const isHeld =
      isIdle({ ...input, crouch: false, fly: false }) && (this.last?.command ?? command) === command;
    const after = isHeld && this.stepped(command, this.clock.present);
    // A trusted rider has to report each place that the carrier takes them to.
    return !!after && (this.isTrusted ? after.equals(this.state) : after.agreesWith(this.state));
  }

  /** The newest commands that the server has not executed, packed, and the number of the first. */
  message(): { first: number; commands: number[] } {
    const commands = this.steps.slice(-MAX_STEPS).map(({ command }) => command);
    return { first: this.executed + 1 + this.steps.length - commands.length, commands };
  }

  /** Takes the `own` field of a `Movement`. Returns whether a prediction was wrong. */
  reconcile(tick: number, own: Uint8Array): boolean {
    const reader = new Reader(own);
    const [executed, teleports, state] = [reader.uint(), reader.uint(), takeState(reader)];
    if (teleports >= 2 ** 32) broken("a teleport's id is too large");
    if (tick < this.tick || executed < this.executed || isLater(this.teleports, teleports)) return false;
    const { steps } = this;
    const count = executed - this.executed;
    if (count > steps.length) broken("the server has executed a command that was never sent");
    const isTeleport = teleports !== this.teleports || !this.confirmed;
    const isInDoubt =
      !steps.length || steps.slice(0, count || 1).some((it) => it.isInDoubt) || !this.scene.settings();
    const last = steps.splice(0, count).pop();
    const expected = last ? last.after : this.confirmed;
    if (last) this.clock.executed(last.made, tick);
    [this.confirmed, this.executed, this.teleports, this.tick] = [state, executed, teleports, tick];
    this.scene.confirm(state);

    if (!isTeleport && expected?.agreesWith(state)) {
      if (steps.length) return false;
      // It has the newer word of where the carrier is.
      this.state = state;
      // The carrier may have arrived only now, and no step will come to put the player on it.
      if (state.carrier !== undefined && state.isAtRest) this.pose.correct(state);
      return false;
    }
    this.restart(state);
    this.replay();
    if (isTeleport) this.pose.jump(this.state);
    else this.pose.correct(this.state);
    return !isTeleport && !isInDoubt && !!expected;
  }

  private restart(state: WalkState): void {
    [this.state, this.putAt] = [state, undefined];
    for (const each of this.steps) each.after = undefined;
  }

  /** Goes on with a replay that had to wait for the ground. Returns whether the prediction is up to date. */
  private resume(): boolean {
    const isBehind = () => this.steps.length > 0 && !this.steps.at(-1)!.after;
    if (this.confirmed && isBehind()) {
      this.replay();
      this.pose.correct(this.state);
    }
    return !!this.confirmed && !isBehind();
  }

  private replay(): void {
    for (const each of this.steps) {
      if (each.after) continue;
      each.after = this.stepped(each.command, each.time);
      if (!each.after) return;
      this.state = each.after;
    }
  }

  /** What a command makes of the state, unless something that it needs has not arrived. */
  private stepped(command: number, time: number): WalkState | undefined {
    const { scene, state } = this;
    const [terrain, settings] = [scene.terrain(), scene.settings()];
    if (!terrain) return undefined;
    // The server runs a seated player's commands without moving them.
    if (!settings) return state;
    if (state.carrier !== undefined && !scene.hasBody(state.carrier)) return undefined;
    return step(state, command, settings, terrain, scene.solids(time));
  }
}
