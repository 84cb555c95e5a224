import type { Transform } from "../api/geometry.js";
import { invalid, refusalOf, type WorlddError } from "../errors.js";
import type { Teleport, TeleportRefused } from "../generated/wire.js";
import { COMMAND_RATE, isLater, type WalkCommand } from "../motion/index.js";
import { yawOf } from "../transform.js";
import { Reader, Writer } from "../wire/bytes.js";
import { encodeTransform, takeTransform } from "../wire/transform.js";
import type { Context, Pending } from "./context.js";

/** After this many seconds without a trusted move, the last one is repeated reliably. */
const REST_AFTER = 0.2;
const REQUESTED = 0;

/** How the player moves in one epoch: by commands, by saying where they are, or by teleports. */
export class Moves {
  readonly #teleports: Pending<undefined>[] = [];
  #sequence = 0;
  /** Whether the last trusted move went out only as a datagram. */
  #isUnsure = false;
  /** The steps since the last frame, and its time. */
  #unsent = 0;
  #sentAt = -Infinity;

  constructor(
    private readonly context: Context,
    private readonly corrected: () => void,
  ) {}

  get isTeleporting(): boolean {
    return this.#teleports.length > 0;
  }

  get isAtRest(): boolean {
    const { predictor } = this.context.mirror;
    if (predictor.unexecuted > 0 || this.#unsent > 0) return false;
    return predictor.state.isAtRest || predictor.isNeedless(predictor.idle());
  }

  /** Predicts the step that was due at a time. It returns false until the ground has arrived, or the server caught up. */
  walk(command: WalkCommand, at: number): boolean {
    const walks = this.context.isPlaying && this.context.mirror.predictor.walk(command, at);
    if (walks) this.#unsent++;
    return walks;
  }

  put({ position, rotation, pitch }: Transform): void {
    this.context.mirror.predictor.put({ position, yaw: yawOf(rotation), pitch });
  }

  moveTo(transform: Transform): void {
    if (!this.context.rules.trustedMoves) {
      invalid(
        "this server moves players by their commands: use walk or teleport, or set players.trusted_moves",
      );
    }
    if (!this.context.isPlaying) return;
    this.put(transform);
    this.#send(false);
  }

  teleport(to: Transform): Promise<undefined> {
    this.confirm();
    this.context.send(["TeleportRequest", { transform: encodeTransform(to) }]);
    return new Promise((resolve, reject) => this.#teleports.push({ resolve, reject }));
  }

  /** Makes sure that the server knows where the player is before it reads what follows. */
  confirm(): void {
    if (this.context.isPlaying && (this.#isUnsure || this.#unsent > 0)) this.#send(true);
  }

  /** When the next frame is due. */
  get due(): number {
    const { mirror, rules } = this.context;
    const { period } = mirror.clock;
    // A full batch goes at once, so that frames keep to the rhythm of the steps and not to a timer beside it.
    if (this.#unsent >= Math.ceil(COMMAND_RATE / Math.max(rules.sendRate, 1)))
      return this.#sentAt + period / 2;
    if (this.#unsent > 0 || mirror.predictor.unexecuted > 0) return this.#sentAt + 1.5 * period;
    return this.#isUnsure ? this.#sentAt + REST_AFTER : Infinity;
  }

  sendIfDue(): void {
    const { clock, predictor } = this.context.mirror;
    if (this.due <= clock.now) this.#send(this.#unsent === 0 && predictor.unexecuted === 0);
  }

  reconcile(tick: number, own: Uint8Array): void {
    if (this.context.rules.trustedMoves) return;
    if (this.context.mirror.predictor.reconcile(tick, own)) this.corrected();
  }

  teleported({ id, cause, transform: bytes }: Teleport): void {
    const { mirror, rules, events } = this.context;
    const [transform, requested] = [takeTransform(new Reader(bytes)), cause === REQUESTED];
    if (rules.trustedMoves) {
      [this.#isUnsure, this.#unsent] = [false, 0];
      if (!requested) this.corrected();
    }
    // The body's state may have overtaken this.
    if (rules.trustedMoves || isLater(id, mirror.predictor.teleports)) {
      mirror.predictor.teleports = id;
      this.put(transform);
      mirror.confirm(mirror.predictor.state);
    }
    if (requested) this.#teleports.shift()?.resolve(undefined);
    events.push("teleport", { transform, requested });
  }

  teleportRefused({ refusal, reason }: TeleportRefused): void {
    this.#teleports.shift()?.reject(refusalOf(refusal, reason));
  }

  /** A teleport has no id, so it is not repeated. */
  end(error: WorlddError): void {
    for (const { reject } of this.#teleports.splice(0)) reject(error);
  }

  #send(isReliable: boolean): void {
    const { context } = this;
    const { predictor, clock } = context.mirror;
    [this.#unsent, this.#sentAt] = [0, clock.now];
    if (context.rules.trustedMoves) {
      this.#isUnsure = context.hasDatagrams && !isReliable;
      const transform = encodeTransform(context.mirror.ownTransform);
      context.send(
        ["Move", { sequence: ++this.#sequence, teleport: predictor.teleports, transform }],
        isReliable,
      );
      context.mirror.confirm(predictor.state);
    } else if (predictor.unexecuted > 0) {
      const { first, commands } = predictor.message();
      context.send(["Steps", { first, commands: packRuns(commands) }], isReliable);
    }
  }
}

function packRuns(commands: readonly number[]): Uint8Array {
  const writer = new Writer();
  let count = 0;
  commands.forEach((command, index) => {
    count++;
    if (command === commands[index + 1]) return;
    writer.uint(count);
    writer.uint(command);
    count = 0;
  });
  return writer.finish();
}
