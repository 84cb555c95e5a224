/** The editor's panel: it holds the tools, and hands input to the one in use. */

import { el, setText } from "../dom";
import type { Editor, EditorContext } from "../play/editing";
import { REACH, type Target, targetOf } from "./aiming";
import { BrushTool } from "./brush-tool";
import { Clipboard } from "./clipboard";
import { dropZone, returnKeys } from "./input";
import { LevelTool } from "./level/level-tool";
import { NodeTool } from "./nodes/node-tool";
import { PaintFields } from "./paint";
import { PasteTool } from "./paste-tool";
import { SelectTool } from "./select-tool";
import type { Bench, Tool } from "./tool";
import { Work } from "./work";
import { capitalised, icon, iconButton } from "./widgets";

const TABS = ["select", "brush", "paste", "nodes", "level"] as const;
type Tab = (typeof TABS)[number];

const NO_BULK_EDITS =
  'Guests may not make bulk edits on this server. Its operator can set guests.bulk_edits, or run "worldd link" for a link that logs in.';
const NO_UNDO = "Guests may not undo on this server. Its operator can set guests.undo.";

export class Workbench implements Editor, Bench {
  isOpen = false;
  isOverPanel = false;
  readonly paint: PaintFields;
  readonly work: Work;
  private readonly clipboard: Clipboard;
  private readonly tools: Record<Tab, Tool> & { select: SelectTool; level: LevelTool };
  private tab: Tab = "select";
  /** None while the editor is closed, or the tab's tool is not allowed. */
  private inHand?: Tool;

  private readonly tabs = TABS.map((tab) =>
    el(
      "button",
      { role: "tab", title: "T goes to the next tool", onclick: () => this.open(tab) },
      icon(tab),
      capitalised(tab),
    ),
  );
  private readonly body = el("div", { className: "ed-body", role: "tabpanel" });
  private readonly refusal = el("p", { className: "ed-warning" }, NO_BULK_EDITS);
  private readonly status = el("p", { className: "ed-status", role: "status" });
  private readonly panel: HTMLElement;

  constructor(readonly context: EditorContext) {
    this.paint = new PaintFields(context);
    this.work = new Work(this.paint, (text, isError) => this.report(text, isError));
    this.clipboard = new Clipboard(this);
    const nodes = new NodeTool(this);
    const level = new LevelTool(this, (isShown) => (isShown ? this.open("level") : this.close()));
    this.tools = {
      select: new SelectTool(this, this.clipboard),
      brush: new BrushTool(this),
      paste: new PasteTool(this, this.clipboard),
      nodes,
      level,
    };
    const fold = iconButton("fold", "Fold the panel", () => {
      fold.ariaExpanded = String(!this.panel.classList.toggle("ed-folded"));
    });
    const header = el(
      "header",
      {},
      el("h2", {}, "Build"),
      iconButton("undo", "Undo", () => this.history("undo"), "Ctrl+Z"),
      iconButton("redo", "Redo", () => this.history("redo"), "Ctrl+Y"),
      fold,
      iconButton("close", "Close the editor", () => this.toggle(), "B"),
    );
    const tabs = el("div", { className: "ed-tabs", role: "tablist" }, ...this.tabs);
    const props = { className: "panel ed-panel", "aria-label": "Editor", hidden: true };
    this.panel = el("section", props, header, tabs, this.body, this.status);

    const column = el("div", { className: "ed-column" }, this.panel, this.work.element);
    const element = el("div", { className: "ed" }, column, nodes.inspector.element, level.form.element);
    // On the window, because an element that goes away under the cursor tells of no leaving.
    addEventListener("pointerover", ({ target }) => (this.isOverPanel = element.contains(target as Node)));
    returnKeys(element);
    const zone = dropZone((file) => {
      this.open("paste");
      void this.clipboard.load(file);
    });
    context.root.append(element, level.panel.banner, zone);
    context.client.on("room", () => this.leaveRoom());
  }

  toggle(): void {
    if (this.isOpen) this.close();
    else this.open(this.tab);
  }

  press(button: number): boolean {
    if (!this.isOpen || button !== 0) return false;
    this.isOverPanel = false;
    this.inHand?.press();
    return true;
  }

  release(button: number): void {
    if (button === 0) this.inHand?.release?.();
  }

  key(event: KeyboardEvent): boolean {
    if (event.altKey) return false;
    return event.ctrlKey || event.metaKey ? this.shortcut(event) : this.plainKey(event);
  }

  /** The wheel stays with the hotbar, whose block is the pattern by default. */
  wheel(): boolean {
    return false;
  }

  update(seconds: number): void {
    this.work.update(seconds);
    this.tools.level.watch(seconds);
    if (!this.isOpen) return;
    // The rules and the game may be others after a reconnect.
    const offered = this.offeredTabs;
    this.tabs.forEach((tab, index) => (tab.hidden = !offered.includes(TABS[index]!)));
    if (!offered.includes(this.tab)) this.open("select");
    if (this.inHand !== this.allowedTool) this.refresh();
    this.context.stage.outline(undefined);
    this.paint.update();
    this.inHand?.update(seconds);
  }

  target(): Target | undefined {
    if (this.isOverPanel) return undefined;
    const aim = this.context.aim();
    const hit = this.context.client.world.castRay(aim.origin, aim.direction, REACH);
    return hit && targetOf(hit, aim);
  }

  private get offeredTabs(): Tab[] {
    return TABS.filter((tab) => tab !== "level" || this.tools.level.isOffered);
  }

  private get allowedTool(): Tool | undefined {
    const isAllowed = this.tab === "nodes" || this.tab === "level" || this.context.client.rules.bulkEdits;
    return this.isOpen && isAllowed ? this.tools[this.tab] : undefined;
  }

  /** Nothing that was meant for one room may happen in the next. */
  private leaveRoom(): void {
    this.work.cancel();
    this.clipboard.forget();
    this.inHand?.putAway();
    this.inHand = undefined;
    for (const tool of Object.values(this.tools)) tool.forget?.();
    this.refresh();
  }

  private open(tab: Tab): void {
    if (tab !== this.tab) setText(this.status, "");
    [this.isOpen, this.tab] = [true, tab];
    this.panel.classList.remove("ed-folded");
    this.refresh();
  }

  private close(): void {
    this.isOpen = this.isOverPanel = false;
    this.refresh();
  }

  private refresh(): void {
    this.panel.hidden = !this.isOpen;
    this.tabs.forEach((tab, index) => (tab.ariaSelected = String(TABS[index] === this.tab)));
    const tool = this.allowedTool;
    if (tool && tool === this.inHand) return;
    this.inHand?.putAway();
    this.inHand = tool;
    this.body.replaceChildren(tool?.element ?? this.refusal);
    tool?.take?.();
    tool?.update(0);
  }

  private shortcut(event: KeyboardEvent): boolean {
    // By the letter and not the key's place, as in every other program, unless the letter is not a Latin one.
    const isOtherScript = /^(?!\p{Script=Latin})\p{L}$/u.test(event.key);
    const letter = (isOtherScript ? event.code.replace("Key", "") : event.key).toLowerCase();
    if (letter === "z" || letter === "y") {
      if (!event.repeat) this.history(letter === "z" && !event.shiftKey ? "undo" : "redo");
      return true;
    }
    if (this.inHand?.shortcut?.(letter, event.repeat)) return true;
    if (!this.inHand || !this.context.client.rules.bulkEdits || event.repeat) return false;
    if (letter === "v") this.open("paste");
    else if (this.tab !== "select" || getSelection()?.toString()) return false;
    else if (letter === "c") void this.tools.select.copy();
    else if (letter === "x") void this.tools.select.cut();
    else return false;
    return true;
  }

  private plainKey(event: KeyboardEvent): boolean {
    if (!this.isOpen) return false;
    if (event.code !== "KeyT") return this.inHand?.key?.(event) ?? false;
    const tabs = this.offeredTabs;
    this.open(tabs.at((tabs.indexOf(this.tab) + (event.shiftKey ? -1 : 1)) % tabs.length)!);
    return true;
  }

  private history(step: "undo" | "redo"): void {
    const { client } = this.context;
    if (this.inHand?.history) this.inHand.history(step);
    else if (client.rules.undo) void this.work.edit(capitalised(step), (options) => client[step](options));
    else this.report(NO_UNDO, true);
  }

  private report(text: string, isError = false): void {
    if (!this.isOpen) return this.context.notify(text, isError ? "error" : "info");
    setText(this.status, text);
    this.status.classList.toggle("ed-error", isError);
  }
}
