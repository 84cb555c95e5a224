/** The Level tool's part in the world: it draws the actors' marks, and picks, drags and places with the cursor. */

import type { WorldNode } from "worldd-client";
import type { Aim } from "../../play/editing";
import { REACH, crossing, targetOf } from "../aiming";
import { type Cell, distance, perAxis, plus } from "../box";
import type { Bench } from "../tool";
import { type Classes, linksOf, namesIn, sizeIn } from "./classes";
import type { Desk } from "./desk";
import { Highlight } from "./highlight";
import type { Actor, Level } from "./level";
import { type Mark, Markers, markAt, markOf, sideAt } from "./markers";
import { cellOf, cellsOf, fillsCells, movedBy, snapped, stepsOf, tidy } from "./poses";
import { type Volume, distanceTo, sensorsOf, volumesOf } from "./volumes";

/** Where an actor goes if the cursor points at nothing, as in an empty world. */
const AIR_BLOCKS = 8;
/** A cursor that has moved by less, in radians, has clicked. */
const CLICK_ANGLE = 0.012;
const TOP_FACE = 3;

interface Drag {
  readonly name: string;
  /** The point that was gripped, which slides on its level plane. */
  readonly grip: Cell;
  readonly direction: Cell;
  step?: Cell;
}

export class Hand {
  private readonly markers: Markers;
  private readonly highlight: Highlight;
  private drag?: Drag;
  private marked?: { readonly level: Level; readonly marks: ReadonlyMap<string, Mark> };

  constructor(private readonly bench: Bench) {
    this.markers = new Markers(bench.context.stage);
    this.highlight = new Highlight(bench.context.stage);
  }

  get isDragging(): boolean {
    return this.drag?.step !== undefined;
  }

  /** Where the cursor would put an actor: on half blocks along the face that it points at, or in the cell before it. */
  spotFor(actor: Actor, classes: Classes): Cell {
    const { client } = this.bench.context;
    const aim = this.bench.context.aim();
    const hit = client.world.castRay(aim.origin, aim.direction, REACH);
    const point = hit?.point ?? plus(aim.origin, aim.direction, AIR_BLOCKS);
    if (fillsCells(actor)) return hit ? targetOf(hit, aim).front : cellOf(point);
    // A box is around its actor, and would be half in the floor.
    const lift = hit?.face === TOP_FACE ? (sizeIn(classes, actor)?.[1] ?? 0) / 2 : 0;
    return perAxis((axis) => {
      const isOnFace = hit && !hit.grid && axis === hit.face >> 1;
      return tidy(
        (isOnFace ? point[axis] : snapped(point[axis], stepsOf(actor).move)) + (axis === 1 ? lift : 0),
      );
    });
  }

  /** Selects what the cursor points at, and takes hold of it. */
  grip(desk: Desk): void {
    const aim = this.bench.context.aim();
    const found = this.pick(desk, aim);
    const name = found?.mark.actor.name;
    // A floor is under every click that misses, and should not slide away at a slip of the hand.
    const isHeld = found && (!found.isBackdrop || name === desk.selected?.name);
    this.drag = isHeld
      ? { name: name!, grip: plus(aim.origin, aim.direction, found.depth), direction: aim.direction }
      : undefined;
    desk.select(name);
  }

  /** Gives the step that the selected actor was dragged by, if any. */
  letGo(desk: Desk | undefined): Cell | undefined {
    if (desk) this.slide(desk);
    const step = this.drag?.step;
    this.drag = undefined;
    return desk && step?.some(Boolean) ? step : undefined;
  }

  hide(): void {
    this.drag = undefined;
    this.markers.hide();
    this.highlight.hide();
  }

  show(desk: Desk): void {
    this.slide(desk);
    const { template, selected, level } = desk;
    const { isOverPanel, context } = this.bench;
    const aim = context.aim();
    const step = this.drag?.step;
    const dragged = step && selected && { ...selected, at: movedBy(level, selected, step) };
    const marks = dragged ? marksOf(new Map(level).set(dragged.name, dragged)) : this.marksIn(level);
    const ghost =
      template && !isOverPanel
        ? markOf(level, { ...template, at: this.spotFor(template, desk.classes) })
        : undefined;
    const chosen = ghost ?? (selected && marks.get(selected.name));
    const hovered = isOverPanel || template || dragged ? undefined : this.markerAt(marks, aim);
    this.markers.show([...marks.values(), ...(ghost ? [ghost] : [])], aim.origin, [
      hovered,
      ghost ? undefined : chosen,
    ]);
    if (!chosen) return this.highlight.hide();

    const { actor, pose, point } = chosen;
    const size = perAxis(() => 1.25 * sideAt(point, aim.origin));
    const frame: Volume = { form: "box", position: point, rotation: pose.rotation, size };
    const node = ghost ? undefined : this.nodesOf(desk).get(actor.name);
    const names = linksOf(desk.classes, actor).flatMap((arg) => namesIn(actor, arg));
    const ends = names.map((name) => marks.get(name)?.point).filter((end) => end !== undefined);
    this.highlight.show([frame, ...volumesOf(desk.classes, actor, pose, node)], point, ends);
  }

  private marksIn(level: Level): ReadonlyMap<string, Mark> {
    if (this.marked?.level !== level) this.marked = { level, marks: marksOf(level) };
    return this.marked.marks;
  }

  private markerAt(marks: ReadonlyMap<string, Mark>, aim: Aim): Mark | undefined {
    const block = this.bench.context.client.world.castRay(aim.origin, aim.direction, REACH);
    return markAt(marks.values(), aim, block?.distance ?? Infinity);
  }

  private slide(desk: Desk): void {
    const { drag } = this;
    const actor = desk.selected;
    if (!drag || drag.name !== actor?.name) return void (this.drag = undefined);
    const aim = this.bench.context.aim();
    if (!drag.step && distance(aim.direction, drag.direction) < CLICK_ANGLE) return;
    const point = crossing(aim, drag.grip[1]);
    if (!point || distance(point, aim.origin) > REACH) return;
    const { position } = this.marksIn(desk.level).get(actor.name)!.pose;
    const { move } = stepsOf(actor);
    drag.step = perAxis((axis) => {
      const way = point[axis] - drag.grip[axis];
      // One that is off the grid stays so along an axis that it is not moved on.
      if (Math.abs(way) < move / 2) return 0;
      return fillsCells(actor) ? Math.round(way) : snapped(position[axis] + way, move) - position[axis];
    });
  }

  /** A marker goes first, then what is drawn of an actor, then the cells of one, and last a sensor, which is unseen. */
  private pick(desk: Desk, aim: Aim): { mark: Mark; depth: number; isBackdrop?: boolean } | undefined {
    const { client, stage } = this.bench.context;
    const marks = this.marksIn(desk.level);
    const marker = this.markerAt(marks, aim);
    if (marker) return { mark: marker, depth: distance(marker.point, aim.origin) };

    const nodes = this.nodesOf(desk);
    const block = client.world.castRay(aim.origin, aim.direction, REACH);
    const reach = block?.distance ?? REACH;
    const drawn = stage.pickNode(aim.origin, aim.direction, reach);
    for (let node = client.world.node(drawn?.id ?? block?.grid ?? 0); node; node = node.parent) {
      const mark = nodes.get(node.name) === node && marks.get(node.name);
      if (mark) return { mark, depth: drawn?.distance ?? reach };
    }

    // Of two that share a cell, the later one has filled it.
    const filler = [...marks.values()].findLast(({ actor, pose }) => {
      if (!block || block.grid || !fillsCells(actor)) return false;
      const { min, max } = cellsOf(desk.classes, actor, pose);
      return block.cell.every((at, axis) => at >= min[axis]! && at <= max[axis]!);
    });
    if (filler) return { mark: filler, depth: reach, isBackdrop: true };

    const entries = [...marks.values()].flatMap((mark) => {
      const node = nodes.get(mark.actor.name);
      const sensors = node ? sensorsOf(node, mark.pose) : [];
      return sensors.map((sensor) => ({
        mark,
        depth: distanceTo(sensor, aim) ?? Infinity,
        isBackdrop: true,
      }));
    });
    return entries.filter(({ depth }) => depth < reach).sort((a, b) => a.depth - b.depth)[0];
  }

  /** The nodes in view of the level's actors, by name. Another level may use the same names. */
  private nodesOf(desk: Desk): Map<string, WorldNode> {
    const nodes = new Map<string, WorldNode>();
    for (const node of this.bench.context.client.world.nodes.values())
      if (node.traits["kit:actor"]?.level === desk.draft.name) nodes.set(node.name, node);
    return nodes;
  }
}

function marksOf(level: Level): Map<string, Mark> {
  return new Map([...level.values()].map((actor) => [actor.name, markOf(level, actor)]));
}
