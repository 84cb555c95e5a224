/** What the fields of a node and those of a level's actor share. */

import type { Value } from "worldd-client";
import { el, setText } from "../../dom";
import type { Slot } from "./leaves";

/** A slot with a line under it, which says why a change has failed. */
export abstract class NotedField<Shown> implements Slot {
  abstract readonly path: string;
  protected readonly note = el("p", { className: "ed-hint", role: "status" });
  /** What its control was last brought up to date with. */
  protected shown?: Shown;

  /** The message of what this throws is shown. */
  protected abstract write(edit: (old: Value) => Value): void;

  change(edit: (old: Value) => Value): boolean {
    try {
      this.write(edit);
      this.say("");
      return true;
    } catch (error) {
      this.say((error as Error).message, true);
      return false;
    } finally {
      // Even if the value is as it was, a menu or a check box no longer shows it.
      this.shown = undefined;
    }
  }

  remark(text = ""): void {
    this.say(text);
  }

  say(text: string, isError = false): void {
    setText(this.note, text);
    this.note.className = `ed-hint ${isError ? "ed-error" : "ed-warning"}`;
  }
}
