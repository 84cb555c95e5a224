/** The tab that paints with a shape, wherever the cursor is dragged. */

import { el, setText } from "../dom";
import type { Aim } from "../play/editing";
import type { Cell } from "./box";
import { BRUSH_KINDS, type Brush, type BrushKind, MAX_DABS, MAX_DEPTH, MAX_RADIUS } from "./brushes";
import { dabBox, dabsBetween, groundDabs, isTerrainBrush, strokeOps } from "./brushes";
import { type Form, Outline, Trail } from "./outline";
import { type Bench, COLORS, type Tool } from "./tool";
import { Choice, Slider, capitalised, hint, keysHint } from "./widgets";

const KINDS: Record<BrushKind, { help: string; form: Form; depth?: string }> = {
  sphere: { help: "Adds balls of the pattern.", form: "ball" },
  cylinder: { help: "Stands cylinders of the pattern on a surface.", form: "drum", depth: "Height" },
  paint: { help: "Gives the pattern to blocks that are there already.", form: "ball" },
  erase: { help: "Carves balls of air.", form: "ball" },
  raise: { help: "Lifts the ground, with what stands on it.", form: "drum", depth: "By" },
  lower: { help: "Sinks the ground, with what stands on it.", form: "drum", depth: "By" },
  smooth: { help: "Evens the ground out.", form: "box", depth: "Passes" },
};

export class BrushTool implements Tool {
  readonly element: HTMLElement;
  private readonly kind = new Choice<BrushKind>("Brush", BRUSH_KINDS, "sphere", () => this.putAway());
  private readonly radius = new Slider("Radius", 2, 0, MAX_RADIUS);
  private readonly depth = new Slider("Height", 1, 1, MAX_DEPTH);
  private readonly help = hint();
  private readonly paintSlot = el("div");
  private readonly marks = new Map<BrushKind, { cursor: Outline; trail: Trail }>();
  /** While the button is down: the last dab, the line of sight to it, and the dabs that are not sent yet. */
  private stroke?: { cell: Cell; aim: Aim; dabs: Cell[] };

  constructor(private readonly bench: Bench) {
    const keys = keysHint("Click or drag in the world. [[] and []] change the radius.");
    const sliders = [this.radius.element, this.depth.element];
    const parts = [this.kind.element, this.help, ...sliders, el("hr"), this.paintSlot, keys];
    this.element = el("div", { className: "ed-stack" }, ...parts);
  }

  take(): void {
    this.paintSlot.append(this.bench.paint.element);
  }

  putAway(): void {
    this.stroke = undefined;
    for (const { cursor, trail } of this.marks.values()) {
      cursor.show(undefined);
      trail.show([]);
    }
  }

  press(): void {
    const cell = this.aimed();
    if (!cell) return;
    this.stroke = { cell, aim: this.bench.context.aim(), dabs: [cell] };
    if (isTerrainBrush(this.kind.value)) void this.send();
  }

  /** A shape's stroke is one edit, and so one undo. Nor can it climb towards the eye over its own blocks. */
  release(): void {
    this.extend(this.aimed());
    void this.send();
    this.stroke = undefined;
  }

  key({ code }: KeyboardEvent): boolean {
    if (code === "BracketLeft") this.radius.value--;
    else if (code === "BracketRight") this.radius.value++;
    else if (code === "Escape" && this.stroke) this.stroke = undefined;
    else return false;
    return true;
  }

  update(): void {
    const { brush } = this;
    const { help, form, depth } = KINDS[brush.kind];
    setText(this.help, help);
    this.depth.element.hidden = !depth;
    this.depth.label = depth ?? "";

    const cell = this.aimed();
    this.extend(cell);
    let marks = this.marks.get(brush.kind);
    if (!marks) {
      const { stage } = this.bench.context;
      const color = brush.kind === "erase" || brush.kind === "lower" ? COLORS.erase : COLORS.brush;
      marks = {
        cursor: new Outline(stage, "brush", color, form),
        trail: new Trail(stage, color, form, MAX_DABS),
      };
      this.marks.set(brush.kind, marks);
    }
    marks.cursor.show(cell && dabBox(brush, cell));
    marks.trail.show(this.stroke?.dabs.map((dab) => dabBox(brush, dab)) ?? []);
  }

  private get brush(): Brush {
    return { kind: this.kind.value, radius: this.radius.value, depth: this.depth.value };
  }

  private aimed(): Cell | undefined {
    const { kind, radius } = this.brush;
    const isAdded = kind === "cylinder" || (kind === "sphere" && radius === 0);
    return this.bench.target()?.[isAdded ? "front" : "cell"];
  }

  private extend(cell: Cell | undefined): void {
    const { stroke, brush } = this;
    if (!stroke || !cell) return;
    if (isTerrainBrush(brush.kind)) {
      const aim = this.bench.context.aim();
      for (const dab of groundDabs(stroke, cell, aim, brush.radius)) {
        Object.assign(stroke, { cell: dab, aim, dabs: [dab] });
        void this.send();
      }
      return;
    }
    for (const dab of dabsBetween(stroke.cell, cell, brush.radius)) {
      if (stroke.dabs.length === MAX_DABS) void this.send();
      stroke.dabs.push((stroke.cell = dab));
    }
  }

  private async send(): Promise<void> {
    const dabs = this.stroke?.dabs.splice(0);
    if (!dabs?.length) return;
    const { work, paint, context } = this.bench;
    const ops = strokeOps(this.brush, dabs, paint.value, Math.floor(Math.random() * 2 ** 32));
    await work.edit(capitalised(this.kind.value), (options) => context.client.bulk(ops, options));
  }
}
