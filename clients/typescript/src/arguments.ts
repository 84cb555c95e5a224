// Checks what a program passes in, which need not have been through a compiler.
import type { ConnectOptions, Facing, RequestOptions, WalkInput } from "./api/client.js";
import type { Transform, Vec3 } from "./api/geometry.js";
import type { WorldNode } from "./api/world.js";
import { invalid } from "./errors.js";
import type { Cell } from "./generated/wire.js";
import { Identity } from "./identity.js";
import type { Route } from "./net/connection.js";
import type { Login } from "./session/session.js";
import { upright, yawOf } from "./transform.js";

export function readOptions(options: ConnectOptions): [Route, Login] {
  const {
    transport = "auto",
    reconnect = true,
    timeoutSeconds = 10,
    identity = Identity.generate(),
  } = options ?? {};
  const url = baseOf(options?.url);
  const { name, world, token, light = false, definitions = true, viewRadius = 0 } = options;
  const { dense = true, cache, horizon = 0 } = options;
  if (!["auto", "webtransport", "websocket"].includes(transport)) {
    invalid('transport must be "auto", "webtransport" or "websocket"');
  }
  if (!(timeoutSeconds > 0 && timeoutSeconds <= 3600))
    invalid("timeoutSeconds must be over 0, and at most 3600");
  if (!(identity instanceof Identity))
    invalid("identity must come from Identity.generate or Identity.fromSecret");
  for (const [key, text = ""] of Object.entries({ name, world, token })) {
    // The three must fit a login frame of 4 KiB, at three bytes to a character.
    if (typeof text !== "string" || text.length > 400)
      invalid(`${key} must be text, of up to 400 characters`);
  }
  checkSignal(options.signal);
  if (cache !== undefined && (typeof cache?.get !== "function" || typeof cache.put !== "function"))
    invalid("cache must have the methods get and put, as that of `await openCache()` does");
  const sight = { viewRadius: radiusOf(viewRadius), horizon: horizonOf(horizon) };
  const login = { identity, name, world, token, light, definitions, dense, cache, ...sight };
  return [{ url, transport, reconnect, timeoutSeconds }, login];
}

export function radiusOf(radius: number): number {
  if (!Number.isInteger(radius) || radius < 0) invalid("a view's radius must be a whole number of chunks");
  return Math.min(radius, 255);
}

export function horizonOf(distance: number): number {
  if (typeof distance !== "number" || !(distance >= 0))
    invalid("a horizon must be a number of blocks, from 0 up");
  return Math.min(Math.ceil(distance), 0xffff);
}

export function checkFunction(given: unknown, name: string): void {
  if (typeof given !== "function") invalid(`${name} must be a function`);
}

export function checkSignal(signal: AbortSignal | undefined): void {
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    invalid("signal must be an AbortSignal, such as an AbortController's signal");
  }
}

export function checkRequestOptions({ signal, onProgress }: RequestOptions): void {
  checkSignal(signal);
  if (onProgress !== undefined) checkFunction(onProgress, "onProgress");
}

export function listOf<T>(items: Iterable<T>, name: string): T[] {
  const isList = typeof items === "object" && typeof items?.[Symbol.iterator] === "function";
  return isList ? [...items] : invalid(`${name} must be a list`);
}

/** A copy, since a held command is read later, where a fault would end the connection. */
export function inputOf(given: WalkInput): WalkInput {
  const input = { ...given };
  for (const name of ["right", "forward", "yaw", "pitch"] as const) {
    if (typeof (input[name] ?? 0) !== "number") invalid(`a command's ${name} must be a number`);
  }
  return input;
}

/** A check that is cheap enough for every read of the world. */
export function checkPoint(point: Vec3): void {
  if (typeof point?.[2] !== "number") pointOf(point);
}

export function pointOf(point: Vec3): Vec3 {
  const isPoint =
    point?.length === 3 && [...point].every((at) => typeof at === "number" && Math.abs(at) < 2 ** 31);
  if (!isPoint) invalid(`${String(point).slice(0, 80)} is not [x, y, z], with each under 2^31 from 0`);
  return [point[0], point[1], point[2]];
}

/** The cell that a point lies in. */
export function cellOf(point: Vec3): Cell {
  const [x, y, z] = pointOf(point);
  return { x: Math.floor(x), y: Math.floor(y), z: Math.floor(z) };
}

export function idOf(node: WorldNode | number): number {
  const id = typeof node === "number" ? node : node?.id;
  return Number.isSafeInteger(id) && id >= 0 ? id : invalid(`${String(node)} is not a node or its id`);
}

export function jsonOf(ops: readonly object[]): string {
  if (!Array.isArray(ops)) invalid("a bulk edit takes an array of ops");
  try {
    return JSON.stringify({ ops });
  } catch (error) {
    return invalid(`the ops can't be written as JSON: ${(error as Error).message}`);
  }
}

/** Angles that are left out are those of `present`. */
export function placeOf(position: Vec3, facing: Facing, present: Transform): Transform {
  const { yaw = yawOf(present.rotation), pitch = present.pitch } = facing;
  if (!Number.isFinite(yaw) || !Number.isFinite(pitch)) invalid("yaw and pitch must be finite numbers");
  return upright(pointOf(position), yaw, pitch);
}

/** The folder that `connect` lies in. A page's own address will do, and so will `host:port`. */
function baseOf(given: string | URL | undefined): URL {
  const text = String(given ?? "");
  try {
    const url = new URL(text.includes("://") ? text : `http://${text}`);
    if (!/(\/|\.html)$/.test(url.pathname)) url.pathname += "/";
    if (/^https?:$/.test(url.protocol)) return url;
  } catch {
    // Reported below.
  }
  return invalid(
    `url must be the daemon's HTTP address, such as http://127.0.0.1:5566, not "${text.slice(0, 80)}"`,
  );
}
