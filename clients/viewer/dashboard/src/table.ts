import { type Child, el } from "../../src/dom";
import { count } from "./format";
import { setText } from "./widgets";

const MAX_ROWS = 200;

export type Column<Row> = [title: string, text: (row: Row) => string, className?: string];

export interface TableOptions<Row> {
  columns: Column<Row>[];
  key(row: Row): string;
  /** What it says while it has no rows. */
  empty: string;
  /** Made again only when `actionsKey` changes, so that a click or the focus survives a refresh. */
  actions?(row: Row): Child[];
  actionsKey?(row: Row): string;
  isAlarming?(row: Row): boolean;
}

/** A table whose rows are changed in place. */
export class Table<Row> {
  readonly element: HTMLElement;
  private readonly body = el("tbody");
  private readonly note = el("p", { className: "muted note" }, "Loading…");
  private rows = new Map<string, HTMLTableRowElement>();

  constructor(private readonly options: TableOptions<Row>) {
    const titles = options.columns.map(([title, , className]) => el("th", { className }, title));
    const head = el("tr", {}, ...titles, options.actions && el("th", { "aria-label": "Actions" }));
    const table = el("table", {}, el("thead", {}, head), this.body);
    this.element = el("div", { className: "table" }, table, this.note);
  }

  show(all: Row[]): void {
    const before = this.rows;
    this.rows = new Map();
    for (const row of all.slice(0, MAX_ROWS)) {
      const key = this.options.key(row);
      this.rows.set(key, this.fill(before.get(key), row));
    }
    for (const [key, line] of before) if (!this.rows.has(key)) line.remove();
    [...this.rows.values()].forEach((line, place) => {
      if (this.body.rows[place] !== line) this.body.insertBefore(line, this.body.rows[place] ?? null);
    });
    const more = all.length > MAX_ROWS ? `The first ${MAX_ROWS} of ${count(all.length)}.` : "";
    setText(this.note, all.length ? more : this.options.empty);
  }

  private fill(old: HTMLTableRowElement | undefined, row: Row): HTMLTableRowElement {
    const { columns, actions, actionsKey, isAlarming } = this.options;
    const line = old ?? el("tr", {}, ...columns.map(([, , className]) => el("td", { className })));
    columns.forEach(([, text], place) => setText(line.cells[place]!, text(row)));
    line.classList.toggle("alarming", !!isAlarming?.(row));
    const key = actionsKey?.(row) ?? "";
    if (actions && line.dataset.actions !== key) {
      line.dataset.actions = key;
      line.cells[columns.length]?.remove();
      line.append(el("td", { className: "actions" }, ...actions(row)));
    }
    return line;
  }
}
