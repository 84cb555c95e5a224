/** The tab that lists the nodes in view, and opens one of them in the inspector. */

import type { WorldNode } from "worldd-client";
import { arrange, el, setText } from "../../dom";
import { REACH } from "../aiming";
import { counted, plus } from "../box";
import { Outline } from "../outline";
import { type Bench, COLORS, type Tool } from "../tool";
import { hint, iconButton } from "../widgets";
import { Inspector } from "./inspector";
import { MAX_ROWS, type Row, rowsOf, titleOf } from "./rows";

/** Nodes come and go all the time, and nobody reads a list faster than this. */
const LIST_SECONDS = 0.25;
const MAX_INDENT = 8;

export class NodeTool implements Tool {
  readonly element: HTMLElement;
  readonly inspector: Inspector;
  private readonly filter = el("input", {
    type: "search",
    placeholder: "Find a name, a tag or a trait",
    "aria-label": "Find nodes",
    oninput: () => this.list(),
  });
  private readonly tree = el("div", { className: "ed-tree", role: "tree", "aria-label": "Nodes" });
  private readonly count = hint();
  private readonly marker: Outline;
  private lines = new Map<number, Line>();
  private readonly folded = new Set<number>();
  /** It stays while its node is out of view, as during a reconnect. */
  private chosen?: number;
  private listAge = 0;

  constructor(private readonly bench: Bench) {
    const { client, stage } = bench.context;
    const actions = { visit: () => void this.visit(), close: () => this.choose(undefined) };
    this.inspector = new Inspector(client, actions, bench.work.report);
    this.marker = new Outline(stage, "node", COLORS.node, "ball", 0);
    const help = hint("Click a node, here or in the world, to inspect it.");
    this.element = el("div", { className: "ed-stack" }, help, this.filter, this.tree, this.count);
  }

  take(): void {
    this.list();
  }

  putAway(): void {
    this.marker.show(undefined);
    this.inspector.show(undefined);
  }

  forget(): void {
    this.folded.clear();
    this.chosen = undefined;
  }

  press(): void {
    const { client, stage } = this.bench.context;
    const { origin, direction } = this.bench.context.aim();
    const block = client.world.castRay(origin, direction, REACH);
    const id = stage.pickNode(origin, direction, block?.distance ?? REACH)?.id ?? block?.grid;
    if (!id) return;
    for (let above = client.world.node(id)?.parent; above; above = above.parent) this.folded.delete(above.id);
    this.choose(id);
    this.lines.get(id)?.element.scrollIntoView({ block: "nearest" });
  }

  key({ code }: KeyboardEvent): boolean {
    if (code !== "Escape" || !this.node) return false;
    this.choose(undefined);
    return true;
  }

  update(seconds: number): void {
    this.listAge += seconds;
    if (this.listAge >= LIST_SECONDS) this.list();
    const { node } = this;
    const { client } = this.bench.context;
    this.inspector.show(node);
    const place = node && node !== client.world.player ? client.shown(node) : undefined;
    if (place) this.marker.showAt(place.position, [1.8, 1.8, 1.8]);
    else this.marker.show(undefined);
  }

  private get node(): WorldNode | undefined {
    return this.chosen === undefined ? undefined : this.bench.context.client.world.node(this.chosen);
  }

  private choose(id: number | undefined): void {
    this.chosen = id;
    this.list();
  }

  private list(): void {
    this.listAge = 0;
    const { world } = this.bench.context.client;
    const rows = rowsOf(world.nodes.values(), this.filter.value, this.folded);
    const lines = new Map<number, Line>();
    for (const row of rows.slice(0, MAX_ROWS)) {
      const { id, children } = row.node;
      const line =
        this.lines.get(id) ??
        new Line(
          () => this.choose(id),
          () => this.twist(id),
        );
      const isOpen = children.length && !this.filter.value.trim() ? !this.folded.has(id) : undefined;
      line.show(row, { isOpen, isChosen: id === this.chosen, isOwn: row.node === world.player });
      lines.set(id, line);
    }
    this.lines = lines;
    arrange(
      this.tree,
      Array.from(lines.values(), (line) => line.element),
    );
    const all = `${counted(world.nodes.size, "node")} in view`;
    if (rows.length > MAX_ROWS) setText(this.count, `${all}. The first ${MAX_ROWS} are listed.`);
    else setText(this.count, rows.length ? all : `No match among ${all}`);
  }

  private twist(id: number): void {
    if (!this.folded.delete(id)) this.folded.add(id);
    this.list();
  }

  private async visit(): Promise<void> {
    const { node } = this;
    if (!node) return;
    const { work, context } = this.bench;
    // Three blocks short of it, so that it is ahead.
    const { yaw } = context.client.body;
    const place = plus(node.transform.position, [3 * Math.sin(yaw), 1, 3 * Math.cos(yaw)]);
    await context.client
      .teleport(place)
      .catch((error: Error) => work.report(`Go there: ${error.message}`, true));
  }
}

/** One row of the tree. It lasts as long as its node is listed, so that a click on it is never lost. */
class Line {
  readonly element: HTMLElement;
  private readonly twist: HTMLButtonElement;
  private readonly title = el("bdi");
  private readonly remark = el("span", { className: "muted" });

  constructor(choose: () => void, twist: () => void) {
    this.twist = iconButton("twist", "Fold or unfold", twist);
    const name = el("button", { className: "ed-name", onclick: choose }, this.title, this.remark);
    this.element = el("div", { role: "treeitem" }, this.twist, name);
  }

  show({ node, depth }: Row, state: { isOpen?: boolean; isChosen: boolean; isOwn: boolean }): void {
    const { element } = this;
    setText(this.title, titleOf(node));
    setText(this.remark, state.isOwn ? "you" : Object.hasOwn(node.traits, "player") ? "player" : "");
    element.ariaLevel = String(depth + 1);
    element.ariaSelected = String(state.isChosen);
    element.ariaExpanded = state.isOpen === undefined ? null : String(state.isOpen);
    element.style.paddingLeft = `${Math.min(depth, MAX_INDENT) * 14}px`;
  }
}
