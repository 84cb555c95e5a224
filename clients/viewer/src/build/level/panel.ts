/** The Level tab's own controls: the level, Play, the class to place and the list of actors. */

import { el, setText } from "../../dom";
import type { Control } from "../nodes/leaves";
import { button, keysHint, labelled } from "../widgets";
import type { Desk } from "./desk";
import { menuInput } from "./inputs";
import { Roster } from "./roster";

export interface PanelActions {
  chooseLevel(name: string): void;
  /** Without a name, it stops placing. */
  chooseClass(name: string | undefined): void;
  chooseActor(name: string): void;
  play(): void;
  back(): void;
}

export interface PanelState {
  /** Why there is nothing to edit. */
  readonly notice: string;
  readonly levels: readonly string[];
  readonly level?: string;
  /** None until its level is read. */
  readonly desk?: Desk;
  readonly isTesting: boolean;
  readonly isTravelling: boolean;
}

export class LevelPanel {
  readonly element: HTMLElement;
  /** It shows over the game during a test, while the editor is closed. */
  readonly banner: HTMLElement;
  private readonly notice = el("p", { className: "ed-warning", role: "status" });
  private readonly levels: Control;
  private readonly classes: Control;
  private readonly repeats = el("input", { type: "checkbox" });
  private readonly play: HTMLButtonElement;
  private readonly back: HTMLButtonElement;
  private readonly roster: Roster;
  private readonly top: HTMLElement;
  private readonly work: HTMLElement;
  private readonly placing = el(
    "div",
    { className: "ed-stack" },
    keysHint("Click in the world to place it. [R] turns it, and [Esc] stops."),
    el("label", { className: "ed-check" }, this.repeats, "Keep placing"),
  );
  private readonly moving = keysHint(
    "Drag an actor to move it. The arrows, [PgUp] and [PgDn] nudge, and [R] turns.",
  );
  private state?: PanelState;

  constructor(actions: PanelActions) {
    const menu = (
      path: string,
      names: () => readonly string[],
      mayBeNone: boolean,
      chosen: (name?: string) => void,
    ) =>
      menuInput(names, mayBeNone, {
        path,
        change: (edit) => (chosen((edit(null) as string | null) ?? undefined), true),
        remark() {},
      });
    const classes = () => [...(this.state?.desk?.classes.values() ?? [])].map(({ name }) => name);
    this.levels = menu(
      "Level",
      () => this.state?.levels ?? [],
      false,
      (name) => actions.chooseLevel(name!),
    );
    this.classes = menu("Class to place", classes, true, actions.chooseClass);
    this.roster = new Roster(actions.chooseActor);
    this.play = button("Play", actions.play, "Test the level in a throw-away fork of this room");
    this.back = button("Back to editing", actions.back);
    const leave = button("Back to editing", actions.back);
    this.play.className = this.back.className = leave.className = "primary";

    this.top = el("div", { className: "ed-item" }, labelled("Level", this.levels.element), this.play);
    const parts = [
      labelled("Place", this.classes.element),
      this.placing,
      this.moving,
      el("hr"),
      this.roster.element,
    ];
    this.work = el("div", { className: "ed-stack" }, ...parts);
    this.element = el("div", { className: "ed-stack ed-level" }, this.top, this.notice, this.back, this.work);
    this.banner = el("div", { className: "panel ed-testing", hidden: true }, "Testing the level", leave);
  }

  get keepsPlacing(): boolean {
    return this.repeats.checked;
  }

  show(state: PanelState): void {
    const { notice, level, desk, isTesting, isTravelling } = (this.state = state);
    setText(this.notice, notice);
    this.top.hidden = level === undefined;
    this.back.hidden = !isTesting;
    this.play.disabled = this.back.disabled = isTravelling;
    if (level !== undefined) this.levels.show(level);
    this.work.hidden = !desk;
    if (!desk) return this.roster.forget();
    this.classes.show(desk.template?.name ?? null);
    [this.placing.hidden, this.moving.hidden] = [!desk.template, Boolean(desk.template)];
    this.roster.show(desk.level, desk.selected?.name);
  }
}
