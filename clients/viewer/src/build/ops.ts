/** What each action on the selection asks of the server. docs/editing.md describes the ops. */

import { type Box, DIRECTIONS, type Direction, plus, shifted } from "./box";
import { turnedBox } from "./turn";

export interface Op {
  readonly op: string;
  readonly [field: string]: unknown;
}

/** The text of the pattern and mask fields. An empty mask matches everything. */
export interface Paint {
  readonly pattern: string;
  readonly mask: string;
}

export type Action =
  | { readonly kind: "fill" | "replace" | "walls" | "clear" }
  | { readonly kind: "move" | "stack"; readonly direction: Direction; readonly amount: number }
  | { readonly kind: "rotate"; readonly degrees: 90 | 270 }
  | { readonly kind: "mirror"; readonly axis: "x" | "z" }
  | { readonly kind: "raise" | "lower" | "smooth"; readonly amount: number }
  | { readonly kind: "flatten"; readonly height: number };

/** The op for an action, and the selection once it is made: that follows blocks which move. */
export function planAction(action: Action, box: Box, paint: Paint): { op: Op; after: Box } {
  const masked = { ...box, ...maskField(paint.mask) };
  const still = (op: Op) => ({ op, after: box });
  switch (action.kind) {
    case "fill":
    case "walls":
      return still({ op: action.kind, ...masked, pattern: paint.pattern });
    case "replace":
      return still({ op: "replace", mask: "#existing", ...masked, pattern: paint.pattern });
    case "clear":
      return still({ op: "fill", ...masked, pattern: "air" });
    case "move": {
      const by = plus([0, 0, 0], DIRECTIONS[action.direction], action.amount);
      return { op: { op: "move", ...masked, by }, after: shifted(box, by) };
    }
    case "stack":
      return still({ op: "stack", ...masked, direction: action.direction, count: action.amount });
    case "rotate":
      return {
        op: { op: "rotate", ...box, degrees: action.degrees },
        after: turnedBox(box, { mirrored: false, quarters: 1 }),
      };
    case "mirror":
      return still({ op: "mirror", ...box, axis: action.axis });
    case "raise":
    case "lower":
      return still({ op: action.kind, ...masked, by: action.amount });
    case "smooth":
      return still({ op: "smooth", ...masked, passes: action.amount });
    case "flatten":
      return still({ op: "flatten", ...masked, height: action.height });
  }
}

/** An op's `mask`, or nothing for a blank one. The text goes as typed, so that errors' columns fit it. */
export function maskField(mask: string): { mask?: string } {
  return mask.trim() ? { mask } : {};
}
