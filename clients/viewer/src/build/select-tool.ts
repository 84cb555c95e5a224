/** The tab that selects a box, and edits what is in it. */

import { el, setText } from "../dom";
import { type Box, DIRECTIONS, type Direction, WORLD, cellCount, counted, grown, sizeText } from "./box";
import type { Clipboard } from "./clipboard";
import { type Action, planAction } from "./ops";
import { Selection } from "./selection";
import type { Bench, Tool } from "./tool";
import { CellFields, Whole, button, capitalised, fold, hint, keysHint, labelled, row } from "./widgets";

export class SelectTool implements Tool {
  readonly element: HTMLElement;
  private readonly selection: Selection;
  private readonly summary = el("p", { className: "ed-summary" });
  private readonly help = hint();
  private readonly paintSlot = el("div");
  private readonly actions: HTMLFieldSetElement;
  private readonly corners = ["From", "To"].map(
    (label, index) =>
      new CellFields(label, (edit) =>
        this.selection.setCorner(index, edit(this.selection.corners?.[index] ?? [0, 0, 0])),
      ),
  );
  /** For a selection that has gone ahead of its blocks: where they are if that move fails, and else nothing. */
  private readonly setbacks = new WeakMap<Box, Promise<Box | undefined>>();

  constructor(
    private readonly bench: Bench,
    private readonly clipboard: Clipboard,
  ) {
    this.selection = new Selection(bench);
    const does = (kind: "fill" | "replace" | "walls" | "clear", title: string) =>
      button(capitalised(kind), () => this.act({ kind }), title);
    const fill = does("fill", "Put the pattern in every cell that the mask allows");
    fill.className = "primary";
    this.actions = el(
      "fieldset",
      { className: "ed-stack" },
      row(
        fill,
        does("replace", "Put the pattern where the mask matches, or else in place of all but air"),
        does("walls", "Put the pattern in the four upright sides"),
      ),
      row(
        button("Copy", () => this.copy(), "Copy to your clipboard (Ctrl+C)"),
        button("Cut", () => this.cut(), "Copy, and leave air (Ctrl+X)"),
        does("clear", "Put air in every cell that the mask allows (Delete)"),
      ),
      this.moveSection(),
      this.groundSection(),
    );
    const fields = this.corners.map((corner) => corner.element);
    const parts = [this.summary, this.help, ...fields, el("hr"), this.paintSlot, this.actions];
    this.element = el("div", { className: "ed-stack" }, ...parts);
  }

  take(): void {
    this.paintSlot.append(this.bench.paint.element);
  }

  putAway(): void {
    this.selection.hide();
  }

  forget(): void {
    this.selection.box = undefined;
  }

  press(): void {
    this.selection.press();
  }

  release(): void {
    this.selection.release();
  }

  key(event: KeyboardEvent): boolean {
    if (event.code !== "Delete" || !this.selection.box) return this.selection.key(event);
    if (!event.repeat) void this.act({ kind: "clear" });
    return true;
  }

  update(): void {
    this.selection.update();
    const { box, corners, awaitsCorner } = this.selection;
    setText(
      this.summary,
      box ? `${sizeText(box)} = ${counted(cellCount(box), "cell")}` : "Nothing is selected",
    );
    if (awaitsCorner) setText(this.help, "Now click the opposite corner.");
    else
      setText(this.help, box ? "Drag a knob to move that side." : "Click two corners, or drag between them.");
    this.corners.forEach((fields, index) => fields.show(corners?.[index]));
    this.actions.disabled = !box;
  }

  async copy(): Promise<void> {
    const box = this.settled();
    if (box) await this.clipboard.copy(box);
  }

  async cut(): Promise<void> {
    const box = this.settled();
    if (box) await this.clipboard.cut(box);
  }

  private settled(): Box | undefined {
    const box = this.selection.settle();
    if (!box) this.bench.work.report("Select a box first.", true);
    return box;
  }

  private async act(action: Action): Promise<void> {
    const { work, paint, context } = this.bench;
    const box = this.settled();
    if (!box) return;
    const { op, after } = planAction(action, box, paint.value);
    const earlier = this.setbacks.get(box);
    const done = work.edit(capitalised(action.kind), async (options) => {
      if (await earlier) throw new Error("it was not sent, since the move before it failed.");
      return context.client.bulk([op], options);
    });
    if (after === box) return;
    // At once, so that a second click before the answer acts on where the blocks will be.
    this.selection.box = after;
    const moved = this.selection.box!;
    const setback = done.then(async (isDone) => (isDone ? undefined : ((await earlier) ?? box)));
    this.setbacks.set(moved, setback);
    const home = await setback;
    if (home && this.selection.box === moved) this.selection.box = home;
  }

  private moveSection(): HTMLElement {
    const names = Object.keys(DIRECTIONS).map((value) => el("option", { value }, value));
    const way = el("select", { "aria-label": "Direction" }, ...names);
    const amount = new Whole("Amount", 1, 1, 4096);
    const step = () => ({ direction: way.value as Direction, amount: amount.value });
    const grow = (sign: number) => {
      const { box } = this.selection;
      this.selection.box = box && grown(box, step().direction, sign * amount.value);
    };
    return fold(
      "Move and turn",
      row(way, amount.element),
      row(
        button("Grow", () => grow(1), "Move that side of the selection outwards"),
        button("Shrink", () => grow(-1), "Move that side of the selection inwards"),
        button("Move", () => this.act({ kind: "move", ...step() }), "Move the blocks that far"),
        button("Stack", () => this.act({ kind: "stack", ...step() }), "Lay that many copies"),
      ),
      row(
        button("Turn left", () => this.act({ kind: "rotate", degrees: 270 })),
        button("Turn right", () => this.act({ kind: "rotate", degrees: 90 })),
      ),
      row(
        button("Mirror x", () => this.act({ kind: "mirror", axis: "x" }), "Swap east and west"),
        button("Mirror z", () => this.act({ kind: "mirror", axis: "z" }), "Swap north and south"),
      ),
      keysHint("The arrows, [PgUp] and [PgDn] shift the selection alone."),
    );
  }

  private groundSection(): HTMLElement {
    const amount = new Whole("Cells or passes", 1, 1, 4096);
    const height = new Whole("Height", 64, WORLD.min[1], WORLD.max[1]);
    const shape = (kind: "raise" | "lower" | "smooth") =>
      button(capitalised(kind), () => this.act({ kind, amount: amount.value }));
    const flatten = button("Flatten", () => this.act({ kind: "flatten", height: height.value }));
    return fold(
      "Shape the ground",
      labelled("By", amount.element),
      row(shape("raise"), shape("lower"), shape("smooth")),
      labelled("Height", height.element, flatten),
      hint("The ground stays within the box, so leave room above and below it."),
    );
  }
}
