/** The tab that places the clipboard, or a file, after showing where it would go. */

import { el, setText } from "../dom";
import { nudgeOf } from "./aiming";
import { type Cell, distance, plus, sizeText } from "./box";
import type { Clip } from "./clip";
import { type Clipboard, FILES_NEED_OPERATOR } from "./clipboard";
import { Preview } from "./preview";
import type { Bench, Tool } from "./tool";
import { NO_TURN, type Turn, pasteFields, standingOn, thenMirror, thenRotate, turnedBox } from "./turn";
import { CellFields, button, hint, keysHint, row } from "./widgets";

export class PasteTool implements Tool {
  readonly element: HTMLElement;
  private readonly preview: Preview;
  private clip?: Clip;
  private turn: Turn = NO_TURN;
  /** The cell in the middle of the preview's floor, which it turns about. */
  private foot?: Cell;
  /** Whether the preview has been set down, and no longer follows the cursor. */
  private isPinned = false;
  /** The op of the last paste, until it has ended. */
  private pending?: string;
  /** Whether the preview waits for the blocks of a new epoch, to be made anew from them. */
  private isStale = false;

  private readonly name = el("p", { className: "ed-summary" });
  private readonly size = el("p");
  private readonly help = hint();
  private readonly notes = el("p", { className: "ed-hint ed-warning" });
  private readonly corner = new CellFields("Corner", (edit) => this.pinCorner(edit(this.at ?? [0, 0, 0])));
  private readonly skipsAir = el("input", { type: "checkbox" });
  private readonly pasteButton = button(
    "Paste",
    () => this.paste(),
    "Put the blocks where they are shown (Enter)",
  );
  private readonly homeButton = button("Where copied", () => this.clip && this.pinCorner(this.clip.box.min));
  private readonly controls: HTMLFieldSetElement;
  private readonly picker = el("input", { type: "file", accept: ".schem,.vox,.scene", hidden: true });
  private readonly pickButton = button("Open a file…", () => this.picker.click());
  private readonly fileHelp = hint();

  constructor(
    private readonly bench: Bench,
    private readonly clipboard: Clipboard,
  ) {
    this.preview = new Preview(bench.context.stage);
    bench.context.client.on("reset", () => {
      this.isStale = true;
      this.preview.strip();
    });
    this.pasteButton.className = "primary";
    this.picker.onchange = () => {
      const file = this.picker.files?.[0];
      // Or picking the same file again would be no change.
      this.picker.value = "";
      if (file) void clipboard.load(file);
    };
    const rotate = (quarters: number) => () => (this.turn = thenRotate(this.turn, quarters));
    const mirror = (axis: "x" | "z") => () => (this.turn = thenMirror(this.turn, axis));
    this.controls = el(
      "fieldset",
      { className: "ed-stack" },
      this.corner.element,
      row(button("Turn left", rotate(3)), button("Turn right", rotate(1))),
      row(
        button("Mirror x", mirror("x"), "Swap east and west"),
        button("Mirror z", mirror("z"), "Swap north and south"),
      ),
      el("label", { className: "ed-check" }, this.skipsAir, "Skip its air, and keep what is there"),
      row(this.pasteButton, this.homeButton),
      keysHint("[R] turns and [X] mirrors. The arrows, [PgUp] and [PgDn] nudge."),
    );
    const files = [el("hr"), this.pickButton, this.picker, this.fileHelp];
    this.element = el(
      "div",
      { className: "ed-stack" },
      el("div", { className: "ed-heading" }, this.name, this.size),
      this.help,
      this.notes,
      this.controls,
      ...files,
    );
  }

  take(): void {
    void this.clipboard.recall();
  }

  putAway(): void {
    this.preview.hide();
  }

  forget(): void {
    [this.foot, this.isPinned] = [undefined, false];
  }

  press(): void {
    const cell = this.bench.target()?.front;
    if (!cell || !this.clip) return;
    if (this.isPinned && this.foot && distance(cell, this.foot) === 0) void this.paste();
    else this.pin(cell);
  }

  key(event: KeyboardEvent): boolean {
    if (!this.clip) return false;
    const { code } = event;
    const view = this.bench.context.aim().direction;
    const step = nudgeOf(code, view);
    if (step && this.foot) this.pin(plus(this.foot, step));
    else if (code === "KeyR") this.turn = thenRotate(this.turn, event.shiftKey ? 3 : 1);
    // Left and right, as the player sees them.
    else if (code === "KeyX")
      this.turn = thenMirror(this.turn, Math.abs(view[0]) > Math.abs(view[2]) ? "z" : "x");
    else if (code === "Escape" && this.isPinned) this.isPinned = false;
    else if (event.key !== "Enter") return false;
    else if (!event.repeat) void this.paste();
    return true;
  }

  update(): void {
    const { clip, isChanging, hasApi } = this.clipboard;
    if (clip !== this.clip) this.adopt(clip);
    else if (this.isStale && this.bench.context.client.hasView) this.loadPreview();
    if (!this.isPinned) this.foot = this.bench.target()?.front ?? this.foot;
    const { at } = this;
    if (at) this.preview.show(this.turn, at);
    else this.preview.hide();

    setText(this.name, clip?.name ?? "Nothing to paste");
    setText(this.size, clip ? sizeText(turnedBox(clip.box, this.turn)) : "");
    if (!clip) setText(this.help, "Select a box and copy it first.");
    else if (this.isPinned) setText(this.help, "Click there again, or press Enter, to paste.");
    else setText(this.help, "Click in the world to set the preview down.");
    this.corner.show(at);
    this.controls.hidden = !clip;
    this.pasteButton.disabled = !at || isChanging;
    this.pickButton.disabled = !hasApi;
    setText(
      this.fileHelp,
      hasApi ? "Or drop a .schem, a .vox or a .scene on the window." : FILES_NEED_OPERATOR,
    );
  }

  /** The low corner of the preview. */
  private get at(): Cell | undefined {
    return this.clip && this.foot && standingOn(this.clip.box, this.turn, this.foot);
  }

  private adopt(clip: Clip | undefined): void {
    [this.clip, this.turn, this.isPinned] = [clip, NO_TURN, false];
    this.skipsAir.checked = clip?.hasAir === false;
    this.homeButton.hidden = !clip?.isCopy;
    const isBare = clip && !Preview.hasBlocks(clip);
    const notes = [
      ...(clip?.notes ?? []),
      ...(isBare ? ["It is so large that only its outline is shown."] : []),
    ];
    setText(this.notes, notes.join(" "));
    this.loadPreview();
  }

  private loadPreview(): void {
    if (this.bench.context.client.hasView) this.isStale = false;
    this.preview
      .load(this.clip)
      .catch((error: Error) => this.bench.work.report(`Preview: ${error.message}`, true));
  }

  private pin(foot: Cell): void {
    [this.foot, this.isPinned] = [foot, true];
  }

  private pinCorner(corner: Cell): void {
    if (this.clip) this.pin(plus(corner, standingOn(this.clip.box, this.turn, [0, 0, 0]), -1));
  }

  private async paste(): Promise<void> {
    const { at, clipboard, foot } = this;
    if (!at || clipboard.isChanging || clipboard.clip !== this.clip) return;
    const op = { op: "paste", at, ...pasteFields(this.turn), skip_air: this.skipsAir.checked };
    const { work, context } = this.bench;
    // A second press in the wait for a slow paste would double its nodes, and take a second undo.
    const text = JSON.stringify(op);
    if (this.pending === text) return;
    this.pending = text;
    const isDone = await work.edit("Paste", (options) => context.client.bulk([op], options));
    if (this.pending === text) this.pending = undefined;
    if (isDone && this.foot === foot) this.isPinned = false;
  }
}
