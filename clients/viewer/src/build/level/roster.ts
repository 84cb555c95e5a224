/** The list of a level's actors, with its filter. */

import { arrange, el, setText } from "../../dom";
import { counted } from "../box";
import { MAX_ROWS } from "../nodes/rows";
import { hint } from "../widgets";
import type { Actor, Level } from "./level";

export class Roster {
  readonly element: HTMLElement;
  private readonly filter = el("input", {
    type: "search",
    placeholder: "Find a name, a class or a tag",
    "aria-label": "Find actors",
  });
  private readonly list = el("div", { className: "ed-tree ed-roster", role: "list", "aria-label": "Actors" });
  private readonly count = hint();
  /** A row lasts as long as its actor is listed, so that a click on it is never lost. */
  private rows = new Map<string, HTMLElement>();
  private shown?: { readonly level: Level; readonly selected?: string; readonly wanted: string };

  constructor(private readonly choose: (name: string) => void) {
    this.element = el("div", { className: "ed-stack" }, this.filter, this.list, this.count);
  }

  /** A list that is hidden loses its place, so the next `show` scrolls to the selected actor again. */
  forget(): void {
    this.shown = undefined;
  }

  show(level: Level, selected: string | undefined): void {
    const { shown } = this;
    const wanted = this.filter.value.trim().toLowerCase();
    if (shown?.level === level && shown.selected === selected && shown.wanted === wanted) return;
    this.shown = { level, selected, wanted };
    const matches = [...level.values()].filter((actor) =>
      [actor.name, actor.class, ...actor.tags].some((word) => word.toLowerCase().includes(wanted)),
    );
    this.rows = new Map(matches.slice(0, MAX_ROWS).map((actor) => [actor.name, this.rowOf(actor, selected)]));
    arrange(this.list, [...this.rows.values()]);
    if (selected && selected !== shown?.selected)
      this.rows.get(selected)?.scrollIntoView({ block: "nearest" });

    const all = counted(level.size, "actor");
    if (matches.length > MAX_ROWS) setText(this.count, `${all}. The first ${MAX_ROWS} are listed.`);
    else setText(this.count, matches.length || !level.size ? all : `No match among ${all}`);
  }

  private rowOf(actor: Actor, selected: string | undefined): HTMLElement {
    const { name } = actor;
    let row = this.rows.get(name);
    if (!row) {
      const parts = [el("bdi", {}, name), el("span", { className: "muted" })];
      const choose = el("button", { className: "ed-name", onclick: () => this.choose(name) }, ...parts);
      row = el("div", { role: "listitem" }, choose);
    }
    setText(row.querySelector(".muted")!, actor.class);
    row.ariaCurrent = String(name === selected);
    return row;
  }
}
