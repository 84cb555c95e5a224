import type { ScriptFault } from "worldd-client";

/**
 * Whatever a module has thrown, with the place in the game's files where it did. `base` is the folder of those, and
 * `file` is blamed if the stack names none.
 */
export function faultOf(error: unknown, base: URL, file: string): ScriptFault {
  const message = textOf(error);
  const stack = stackOf(error).replace(message, "");
  const place = /^([^\s#]+?)(?:#\d+)?:(\d+):\d+/.exec(stack.split(base.href)[1] ?? "");
  return {
    file: place ? pathOf(place[1]!) : file,
    line: Number(place?.[2] ?? 0),
    message,
    // The viewer's own frames would tell the game's author nothing.
    stack: stack
      .split("\n")
      .filter((frame) => frame.includes(base.href))
      .map((frame) => frame.trim().replace(base.href, "").replace(/#\d+:/, ":"))
      .join("\n"),
  };
}

export function stackOf(error: unknown): string {
  return error instanceof Error ? String(error.stack) : "";
}

function textOf(error: unknown): string {
  try {
    return String(error) || "an error with no message";
  } catch {
    return "a value that has no text was thrown";
  }
}

function pathOf(escaped: string): string {
  try {
    return decodeURIComponent(escaped);
  } catch {
    return escaped;
  }
}
