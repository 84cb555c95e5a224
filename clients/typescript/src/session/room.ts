import type { Environment, GameInfo, ScriptFault } from "../api/room.js";
import type { Emitter } from "../emitter.js";
import { broken } from "../errors.js";
import type * as wire from "../generated/wire.js";
import { rgb } from "../wire/definitions.js";

const DAY_HOURS = 24;

const DEFAULT_ENVIRONMENT: Environment = {
  time: 10,
  daySeconds: 0,
  sky: undefined,
  fog: undefined,
  sun: undefined,
  fogDistance: 0,
  sunBearing: 0,
};

export function isContentHash(text: unknown): text is string {
  return typeof text === "string" && /^[0-9a-f]{64}$/.test(text);
}

/** What one epoch has been told of its room, beside the world. Times are the client's, in seconds. */
export class Room {
  game: GameInfo | undefined;
  fault: ScriptFault | undefined;
  #environment = DEFAULT_ENVIRONMENT;
  #toldAt = 0;

  constructor(
    readonly name: string,
    private readonly events: Emitter,
  ) {}

  environmentAt(now: number): Environment {
    const { time, daySeconds } = this.#environment;
    // Whole days go first, or a very short day would overflow.
    const days = daySeconds && ((now - this.#toldAt) % daySeconds) / daySeconds;
    return { ...this.#environment, time: hourOf(time + days * DAY_HOURS) };
  }

  setEnvironment(told: wire.Environment, now: number): void {
    const { time, day_seconds, fog_distance, sun_bearing, sky, fog, sun } = told;
    if (![time, day_seconds, fog_distance, sun_bearing].every(Number.isFinite)) {
      broken("an environment has a number that is not finite");
    }
    this.#toldAt = now;
    this.#environment = {
      time: hourOf(time),
      daySeconds: Math.max(day_seconds, 0),
      sky: sky && rgb(sky),
      fog: fog && rgb(fog),
      sun: sun && rgb(sun),
      fogDistance: Math.max(fog_distance, 0),
      sunBearing: sun_bearing,
    };
    this.events.push("environment", this.environmentAt(now));
  }

  setGame({ name, content }: wire.GameInfo): void {
    if (!isContentHash(content)) broken("a game's content must be 64 hexadecimal digits in lower case");
    this.events.push("game", (this.game = { name, content }));
  }

  setFault({ file = "", line, message, stack = "" }: wire.ScriptFault): void {
    if (!message) return this.clearFault();
    this.fault = { file, line, message, stack };
    this.events.push("fault", { fault: this.fault });
  }

  clearFault(): void {
    if (this.fault) this.events.push("fault", { fault: (this.fault = undefined) });
  }
}

function hourOf(hours: number): number {
  const hour = hours % DAY_HOURS;
  return hour < 0 ? (hour + DAY_HOURS) % DAY_HOURS : hour;
}
