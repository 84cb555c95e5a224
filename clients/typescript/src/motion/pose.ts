/** Where the player is drawn: between their last two steps, and with what is left of their last correction. */

import { yawOf } from "../transform.js";
import type { Clock } from "./clock.js";
import { COMMAND_RATE } from "./command.js";
import { within } from "./exact.js";
import { type Place, WalkState } from "./state.js";
import { type Quat, type Vec3, ZERO, add, along, length, rotate, sub } from "./vector.js";

/** An error of more than this many blocks is not hidden at all. */
export const MAX_ERROR = 4;

/** An error shrinks to a half in this many seconds. */
const ERROR_HALF_LIFE = 0.06;

/** The share of an error that is still shown after some seconds. */
export const errorLeft = (seconds: number) =>
  seconds < 16 * ERROR_HALF_LIFE ? 2 ** (-seconds / ERROR_HALF_LIFE) : 0;

/** Where a node is drawn, if it is in view. */
export type Shown = (node: number) => { readonly position: Vec3; readonly rotation: Quat } | undefined;

export class Pose {
  private state = WalkState.at(ZERO);
  /** The state's place on its carrier, if it has one that was in view. */
  private riding: ReturnType<WalkState["riding"]>;
  /** The way back to where the last step started, and the client's time of that step. */
  private stride = ZERO;
  private stepped = 0;
  private error = ZERO;
  private corrected = 0;

  constructor(
    private readonly clock: Clock,
    private readonly shownNode: Shown,
  ) {}

  shown(): Place {
    const { state, riding, clock } = this;
    const back = within(1 - (clock.now - this.stepped) * COMMAND_RATE, 0, 1);
    const carrier = riding && this.shownNode(riding.carrier);
    let { position, yaw } = state;
    if (carrier) {
      position = add(carrier.position, rotate(carrier.rotation, along(riding.position, this.stride, back)));
      yaw = yawOf(carrier.rotation) + riding.yaw;
    } else if (!riding) {
      position = along(position, this.stride, back);
    }
    return {
      position: along(position, this.error, errorLeft(clock.now - this.corrected)),
      yaw,
      pitch: state.pitch,
    };
  }

  /** Takes the state after a step that was due at a time of the client's. */
  step(state: WalkState, due: number): void {
    const riding = this.ridingOf(state);
    if (riding?.carrier !== this.riding?.carrier) return this.correct(state);
    this.stride = sub((this.riding ?? this.state).position, (riding ?? state).position);
    [this.state, this.riding, this.stepped] = [state, riding, due];
  }

  /** Takes another state without a jump. Where the player looks is never in doubt, and must not lag. */
  correct(state: WalkState): void {
    const before = this.shown().position;
    this.jump(state);
    const error = sub(before, this.shown().position);
    if (length(error) <= MAX_ERROR) [this.error, this.corrected] = [error, this.clock.now];
  }

  jump(state: WalkState): void {
    [this.state, this.riding] = [state, this.ridingOf(state)];
    this.stride = this.error = ZERO;
  }

  private ridingOf(state: WalkState): Pose["riding"] {
    const riding = state.riding();
    return riding && this.shownNode(riding.carrier) && riding;
  }
}
