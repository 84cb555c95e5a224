import type { WalkInput } from "../api/client.js";
import type { Vec3 } from "../api/geometry.js";
import { WorlddError } from "../errors.js";
import { COMMAND_RATE, toward, type WalkCommand } from "../motion/index.js";
import { clamp, sub } from "../transform.js";
import type { Context, Pending } from "./context.js";
import type { Moves } from "./moves.js";

const STEP = 1 / COMMAND_RATE;
/** A client that did not run for longer than this many steps does not make up for the rest. */
const MAX_LATE_STEPS = 30;
/** How near a course gets to its goal, in blocks. */
const ARRIVED = 0.25;
/** A course is given up after this many steps that bring it no nearer, or for which the ground is missing. */
const MAX_VAIN_STEPS = 2 * COMMAND_RATE;
const MAX_WAITING_STEPS = 30 * COMMAND_RATE;

interface Course extends Pending<undefined> {
  readonly goal: Vec3;
  nearest: number;
  vainSteps: number;
  waitingSteps: number;
}

/** Turns what the player wants into steps of 1/60 s. Times are the client's, in seconds. */
export class Pilot {
  #held: WalkInput | undefined;
  #course: Course | undefined;
  /** What frames have asked for since the last step, so that a tap between two steps counts. */
  #unused: WalkInput = {};
  #nextStep = -Infinity;
  /** Whether steps have been left out, which are then not made up for. */
  #isResting = true;

  constructor(private readonly context: Context & { readonly moves: Moves }) {}

  /** When a held command next needs a step. One at rest is tried again whenever anything happens. */
  get due(): number {
    return this.#held && !this.#isResting ? this.#nextStep : Infinity;
  }

  hold(input: WalkInput | undefined): void {
    this.abandon(new WorlddError("cancelled", "another move has replaced this walk"));
    this.#isResting ||= !this.#held && !!input;
    this.#held = input;
  }

  walkTo(goal: Vec3, gait: WalkInput): Promise<undefined> {
    this.hold(gait);
    return new Promise((resolve, reject) => {
      this.#course = { goal, nearest: Infinity, vainSteps: 0, waitingSteps: 0, resolve, reject };
    });
  }

  abandon(error: WorlddError): void {
    this.#course?.reject(error);
    this.#course = undefined;
  }

  /** Makes the steps that are due with one frame's input. */
  frame(input: WalkInput, now: number): void {
    if (this.#held) this.hold(undefined);
    const { jump, yaw, pitch } = this.#unused;
    this.#unused = { jump: input.jump || jump, yaw: input.yaw ?? yaw, pitch: input.pitch ?? pitch };
    if (this.#run({ ...input, ...this.#unused }, now)) this.#unused = {};
  }

  advance(now: number): void {
    if (this.#held) this.#run(this.#held, now);
  }

  /** Returns whether any step was due. */
  #run(input: WalkInput, now: number): boolean {
    const { mirror, moves, isPlaying } = this.context;
    this.#isResting ||= !isPlaying;
    this.#nextStep = Math.max(this.#nextStep, this.#isResting ? now : now - MAX_LATE_STEPS * STEP);
    const isDue = this.#nextStep <= now;
    for (; isPlaying && this.#nextStep <= now; this.#nextStep += STEP) {
      const { state } = mirror.predictor;
      const yaw = input.yaw ?? (input.absolute ? state.yaw : state.idle().yaw);
      const command = { ...input, yaw, pitch: input.pitch ?? state.pitch };
      this.#isResting = !this.#course && mirror.predictor.isNeedless(command);
      if (this.#isResting) break;
      if (this.#course) this.#follow(this.#course, command);
      else moves.walk(command, this.#nextStep);
    }
    return isDue;
  }

  #follow(course: Course, gait: WalkCommand): void {
    const command = this.#steer(course, gait);
    if (!command) {
      course.resolve(undefined);
      this.#course = undefined;
    } else if (this.context.moves.walk(command, this.#nextStep)) {
      course.vainSteps++;
      course.waitingSteps = 0;
    } else {
      course.waitingSteps++;
    }
    if (course.vainSteps > MAX_VAIN_STEPS || course.waitingSteps > MAX_WAITING_STEPS) {
      const at = this.context.mirror.ownTransform.position.map((axis) => axis.toFixed(1));
      this.abandon(new WorlddError("stuck", `the player is stuck at ${at.join(", ")}`));
    }
  }

  /** The next command, or none at the goal. */
  #steer(course: Course, gait: WalkCommand): WalkCommand | undefined {
    const { ownTransform, predictor } = this.context.mirror;
    const { stance } = predictor.state;
    const [way, isFlying] = [sub(course.goal, ownTransform.position), stance === "flying"];
    const [level, rise] = [Math.hypot(way[0], way[2]), isFlying ? way[1] : 0];
    // A flyer learns only with its first step whether it may fly.
    const isDecided = isFlying || !gait.fly || course.vainSteps > 0;
    if (level <= ARRIVED && Math.abs(rise) <= ARRIVED && isDecided) return undefined;
    const left = level + Math.abs(rise);
    if (left < course.nearest - 0.05) [course.nearest, course.vainSteps] = [left, 0];
    // It slows down in time, so as not to slide past.
    const forward = level > ARRIVED ? clamp(level * (isFlying ? 0.5 : 1.5), 0.2, 1) : 0;
    const jump = (level > ARRIVED && course.vainSteps > 8) || stance === "swimming" || rise > ARRIVED;
    return { ...gait, ...toward(way), forward, jump, crouch: !jump && rise < -ARRIVED };
  }
}
