/** The protocol's close codes and refusal codes, by their numbers. */
export const CLOSE_CODES = [
  "goodbye",
  "protocol",
  "version",
  "denied",
  "no_world",
  "full",
  "replaced",
  "stopping",
  "timeout",
  "failed",
  "kicked",
  "moved",
] as const;
const REFUSAL_CODES = [
  "none",
  "denied",
  "reach",
  "rate",
  "bounds",
  "block",
  "too_large",
  "busy",
  "damaged",
  "invalid",
  "cancelled",
  "nothing",
  "vetoed",
  "occupied",
] as const;

/** Why the server refused a request. Later versions add codes. */
export type RefusalCode = Exclude<(typeof REFUSAL_CODES)[number], "none"> | "unknown" | (string & {});

/**
 * The server's close codes, and the client's own: `network` for no connection, `forbidden` for a host or an origin that
 * the daemon does not allow, `closed` after `close()`, `invalid` for a bad argument, `not_found` for content that the
 * daemon lacks, and `stuck`. Later versions add codes.
 */
export type ErrorCode =
  | (typeof CLOSE_CODES)[number]
  | "network"
  | "forbidden"
  | "closed"
  | "invalid"
  | "not_found"
  | "stuck"
  | RefusalCode;

/** Any failure that this library reports. */
export class WorlddError extends Error {
  override name = "WorlddError";

  constructor(
    /** The cause, for programs. */
    readonly code: ErrorCode,
    /** The cause, for people. It may be the server's text. */
    readonly reason: string,
  ) {
    super(reason);
  }
}

/** The server's answer to a request that changed nothing. The connection goes on. */
export class Refusal extends WorlddError {
  override name = "Refusal";
  declare readonly code: RefusalCode;
}

export function refusalOf(code: number, reason: string | undefined): Refusal {
  const name = (code > 0 && REFUSAL_CODES[code]) || "unknown";
  return new Refusal(name, reason || `the server refused: ${name}`);
}

export function closeErrorOf(code: number, reason: string): WorlddError {
  const name = CLOSE_CODES[code] ?? "unknown";
  return new WorlddError(name, reason || `the server closed the connection: ${name}`);
}

/** The server sent something that the protocol does not allow. */
export function broken(reason: string): never {
  throw new WorlddError("protocol", reason);
}

/** The program asked for something that can't be sent. */
export function invalid(reason: string): never {
  throw new WorlddError("invalid", reason);
}
