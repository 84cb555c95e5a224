/** Reads the server's errors, which may point at a character of a pattern or a mask. */

export interface PointedError {
  readonly field: "pattern" | "mask";
  /** Counted from 1. */
  readonly column: number;
  readonly cause: string;
  /** Two lines: the text around the fault, and a caret under it. */
  readonly excerpt: string;
}

/** Undefined for an error that is about something else. */
export function readPointed(reason: string): PointedError | undefined {
  const match = /^(pattern|mask), column (\d+): (.*)\n {2}(.*)\n {2}( *\^)/.exec(withoutOp(reason));
  if (!match) return undefined;
  const [, field, column, cause, text, caret] = match;
  return {
    field: field as PointedError["field"],
    column: Number(column),
    cause: cause!,
    excerpt: `${text}\n${caret}`,
  };
}

/** Drops the op's number, which means nothing to someone who pressed a button. */
export function withoutOp(reason: string): string {
  return reason.replace(/^op \d+ \(\w+\): /, "");
}
