// Which widgets a key has opened.

import { isPressable, type Widget } from "./widget";

export class Toggles {
  /** It rises with each change. */
  version = 0;
  /** Each key that has a widget, with the label of its button or an empty one. */
  labels: ReadonlyMap<string, string> = new Map();
  private readonly opened = new Set<string>();
  private widgets: readonly Widget[] = [];

  /** Takes the widgets as they now are. A key that has lost its last one starts closed again. */
  follow(widgets: readonly Widget[]): void {
    this.widgets = widgets.filter(({ hidden }) => !hidden);
    const labels = new Map<string, string>();
    for (const { key, label } of this.widgets) if (key && !labels.get(key)) labels.set(key, label);
    this.labels = labels;
    for (const key of this.opened) if (!labels.has(key)) this.opened.delete(key);
    this.version++;
  }

  isOpen(key: string): boolean {
    return this.opened.has(key);
  }

  shows({ hidden, key }: Widget): boolean {
    return !hidden && (!key || this.opened.has(key));
  }

  /** Whether something waits to be pressed. At the centre, a captured mouse would seem to point at it. */
  get needsCursor(): boolean {
    return this.widgets.some((it) => isPressable(it) && this.shows(it) && (it.key || it.anchor === "center"));
  }

  /** Gives whether any widget has the key. */
  toggle(key: string): boolean {
    if (!this.labels.has(key)) return false;
    if (!this.opened.delete(key)) this.opened.add(key);
    this.version++;
    return true;
  }

  /** Gives whether any was open. */
  closeAll(): boolean {
    if (this.opened.size === 0) return false;
    this.opened.clear();
    this.version++;
    return true;
  }
}
