/** The box that a player has selected, and how the mouse and the keys change it. */

import { type Target, handleAt, handlePoint, nudgeOf, slideAlong } from "./aiming";
import { type Box, type Cell, type Direction, between, distance, grown, inWorld, shifted } from "./box";
import { Handles, Outline } from "./outline";
import { type Bench, COLORS } from "./tool";

/** The most that one drag of a handle moves a side, in blocks. */
const MAX_SLIDE = 512;

type Corners = readonly [from: Cell, to: Cell];

export class Selection {
  private held?: Box;
  /** The first corner, while the second is being chosen. */
  private corner?: Cell;
  /** The corners as they were typed, which count while `box` is the selection. */
  private typed?: { box: Box; corners: Corners };
  private grip?: { side: Direction; box: Box; start: number };
  private readonly outline: Outline;
  private readonly handles: Handles;

  constructor(private readonly bench: Bench) {
    this.outline = new Outline(bench.context.stage, "selection", COLORS.selection);
    this.handles = new Handles(bench.context.stage);
  }

  get box(): Box | undefined {
    return this.held;
  }

  set box(box: Box | undefined) {
    this.held = box && inWorld(box);
    this.corner = this.grip = undefined;
  }

  /** Two opposite corners. Typed ones stay in the order that they were typed in. */
  get corners(): Corners | undefined {
    const { held, typed } = this;
    return held && (typed?.box === held ? typed.corners : [held.min, held.max]);
  }

  setCorner(index: number, cell: Cell): void {
    const other = this.corners?.[1 - index] ?? cell;
    this.box = between(cell, other);
    this.typed = { box: this.held!, corners: index ? [other, cell] : [cell, other] };
  }

  /** Gives the box, which stops following the cursor. */
  settle(): Box | undefined {
    this.corner = this.grip = undefined;
    return this.held;
  }

  get awaitsCorner(): boolean {
    return Boolean(this.corner);
  }

  press(): void {
    const aim = this.bench.context.aim();
    const side = this.held && !this.corner ? handleAt(this.held, aim) : undefined;
    if (this.held && side) {
      const start = slideAlong(handlePoint(this.held, side), side, aim);
      if (start !== undefined) this.grip = { side, box: this.held, start };
      return;
    }
    const cell = this.bench.target()?.cell;
    if (!cell) return;
    const first = this.corner;
    this.box = between(first ?? cell, cell);
    if (!first) this.corner = cell;
  }

  /** A drag makes a box too. A click leaves the second corner to the next one. */
  release(): void {
    const target = this.bench.target();
    this.follow(target);
    this.grip = undefined;
    if (this.corner && target && distance(this.corner, target.cell) > 0) this.corner = undefined;
  }

  key({ code }: KeyboardEvent): boolean {
    const step = nudgeOf(code, this.bench.context.aim().direction);
    if (!this.held || (!step && code !== "Escape")) return false;
    this.box = step && shifted(this.held, step);
    return true;
  }

  update(): void {
    const { stage } = this.bench.context;
    const [aim, target] = [this.bench.context.aim(), this.bench.target()];
    this.follow(target);
    this.outline.show(this.held);
    const resizable = this.corner ? undefined : this.held;
    const gripped = this.grip?.side ?? (resizable && handleAt(resizable, aim));
    if (resizable) this.handles.show(resizable, aim.origin, gripped);
    else this.handles.hide();
    stage.outline(target && !gripped ? { cell: target.cell } : undefined);
  }

  hide(): void {
    this.settle();
    this.outline.show(undefined);
    this.handles.hide();
  }

  private follow(target: Target | undefined): void {
    if (this.corner && target) this.held = between(this.corner, target.cell);
    if (!this.grip) return;
    const { side, box, start } = this.grip;
    const slide = slideAlong(handlePoint(box, side), side, this.bench.context.aim());
    if (slide === undefined) return;
    this.held = inWorld(grown(box, side, Math.min(Math.round(slide - start), MAX_SLIDE)));
  }
}
