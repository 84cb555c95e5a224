/** What shows of one actor besides its marker: the outlines of its volumes, and lines to the actors that it names. */

import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";
import type { Stage } from "../../render/index";
import { type Cell, plus } from "../box";
import { type Form, Outline } from "../outline";
import { COLORS } from "../tool";
import { isSame } from "./json";
import type { Volume } from "./volumes";

export class Highlight {
  private readonly outlines: Record<Form, Outline[]> = { box: [], ball: [], drum: [] };
  private readonly lines = new LineSegments2(
    new LineSegmentsGeometry(),
    new LineMaterial({ color: COLORS.link, linewidth: 2.5, transparent: true, depthTest: false }),
  );
  private ends: number[] = [];

  constructor(private readonly stage: Stage) {
    Object.assign(this.lines, { name: "links", renderOrder: 10 });
  }

  show(volumes: readonly Volume[], from: Cell, to: readonly Cell[]): void {
    const used = { box: 0, ball: 0, drum: 0 };
    for (const { form, position, rotation, size } of volumes) {
      const outline = (this.outlines[form][used[form]++] ??= new Outline(
        this.stage,
        "actor",
        COLORS.selection,
        form,
        0.08,
      ));
      outline.object.quaternion.copy(rotation);
      outline.showAt(position, size);
    }
    for (const form of Object.keys(used) as Form[])
      for (const outline of this.outlines[form].slice(used[form])) outline.show(undefined);

    if (!to.length) return void this.lines.removeFromParent();
    const ends = to.flatMap((point) => [0, 0, 0, ...plus(point, from, -1)]);
    if (!isSame(ends, this.ends)) {
      // A geometry that has been drawn can't grow.
      this.lines.geometry.dispose();
      this.lines.geometry = new LineSegmentsGeometry().setPositions((this.ends = ends));
    }
    this.stage.anchor(this.lines, from);
  }

  hide(): void {
    this.show([], [0, 0, 0], []);
  }
}
