/** The tab that edits a game's levels: it joins the room's hold, the files, the panels and the cursor. */

import { GameAssets } from "../../kit/assets";
import { nudgeOf } from "../aiming";
import { plus } from "../box";
import type { Bench, Tool } from "../tool";
import { Desk } from "./desk";
import { Draft, type Outcome } from "./draft";
import { LevelFiles } from "./files";
import { ActorForm } from "./form";
import { Hand } from "./hand";
import { Hold } from "./hold";
import { LevelPanel } from "./panel";
import { poseOf, stepsOf } from "./poses";
import { Travel } from "./travel";

const NEEDS_DEV = 'Levels can be edited only under "worldd dev", which serves the game from its folder.';
const NO_LEVELS =
  'The game\'s script does not use levels. It can start one with require("@kit/levels").start(NAME).';

export class LevelTool implements Tool {
  readonly element: HTMLElement;
  readonly form: ActorForm;
  readonly panel: LevelPanel;
  private readonly hold: Hold;
  private readonly files: LevelFiles;
  private readonly hand: Hand;
  private readonly travel: Travel;
  /** They are kept, so that undo outlasts a test and a visit to another tool. */
  private readonly desks = new Map<string, Desk>();
  private chosen?: string;
  private loaded: readonly Desk[] = [];
  private current?: Desk;
  /** Whether a new actor is being saved. A double click would place two. */
  private isPlacing = false;
  /** Whether the operator has come back from a test, and has yet to be put where they were. */
  private isBack = false;
  /** There is one while the tool is in hand. It is a new object each time, which tells a late answer from a due one. */
  private access?: { isWritable?: boolean; failure?: string };

  /** `showEditor` closes the editor for a test, and opens it at this tool afterwards. */
  constructor(
    private readonly bench: Bench,
    showEditor: (isShown: boolean) => void,
  ) {
    const { context, work } = bench;
    const { client } = context;
    this.files = new LevelFiles(context);
    this.hand = new Hand(bench);
    this.travel = new Travel(bench);
    this.hold = new Hold(client, {
      arrived: (isTest) => {
        this.isBack = !isTest;
        showEditor(!isTest);
      },
      failed: (text) => work.report(text, true),
    });
    this.panel = new LevelPanel({
      chooseLevel: (name) => (this.chosen = name),
      chooseClass: (name) => this.attempt((desk) => (name ? desk.takeClass(name) : desk.select(undefined))),
      chooseActor: (name) => this.attempt((desk) => desk.select(name)),
      play: () => void this.play(),
      back: () => this.hold.travel("return"),
    });
    this.element = this.panel.element;
    const choices = {
      asset: () => GameAssets.of(client).paths.sort(),
      // Air, which is the first, is seldom what is meant.
      block: () => [...new Set([...client.world.keys.slice(1), "air"].map((key) => key.replace(/\[.*/, "")))],
    };
    this.form = new ActorForm(choices, {
      attempt: (action) => this.attempt(action),
      visit: () => this.visit(),
    });
    // The file may have been saved in a text editor. If that broke the game, a fault comes in place of a new game.
    for (const event of ["game", "fault"] as const)
      client.on(event, () => this.loaded.forEach(({ draft }) => draft.refresh()));
    // The daemon may have been started again in another way.
    client.on("status", ({ state }) => state === "connected" && this.access && this.checkAccess());
  }

  get isOffered(): boolean {
    return this.hold.isOffered;
  }

  take(): void {
    // Its index is then in by the time that a field suggests from it.
    GameAssets.of(this.bench.context.client);
    this.checkAccess();
  }

  putAway(): void {
    this.current?.select(this.current.selected?.name);
    this.access = this.current = undefined;
    this.loaded = [];
    this.hold.want(false);
    this.hand.hide();
    this.form.show(undefined);
  }

  press(): void {
    this.attempt((desk) => {
      if (!desk.template) return this.hand.grip(desk);
      if (this.isPlacing) return;
      this.form.ask(desk.missing);
      const name = desk.place(this.hand.spotFor(desk.template, desk.classes));
      if (!this.panel.keepsPlacing) void this.selectOnceSaved(desk, name);
    });
  }

  release(): void {
    const step = this.hand.letGo(this.desk);
    if (step) this.attempt((desk) => desk.move(step));
  }

  key({ code, shiftKey, repeat }: KeyboardEvent): boolean {
    const subject = this.desk?.subject;
    if (!subject) return false;
    const isPlaced = !this.desk.template;
    const step = nudgeOf(code, this.bench.context.aim().direction);
    if (code === "Escape" && this.hand.isDragging) this.hand.letGo(undefined);
    else if (code === "Escape") this.desk.select(undefined);
    else if (code === "KeyR") this.attempt((desk) => desk.turnBy(shiftKey ? 1 : -1, repeat));
    else if (step && isPlaced)
      this.attempt((desk) => desk.move(plus([0, 0, 0], step, stepsOf(subject).move), repeat));
    else if ((code === "Delete" || code === "Backspace") && isPlaced) this.attempt((desk) => desk.remove());
    else return false;
    return true;
  }

  shortcut(letter: string, isRepeat: boolean): boolean {
    if (letter !== "d") return false;
    if (!isRepeat) this.attempt((desk) => desk.duplicate());
    return true;
  }

  history(step: "undo" | "redo"): void {
    this.hand.letGo(undefined);
    this.attempt((desk) => desk.draft.history(step));
  }

  /** Runs in every frame, also while the tool is not in hand. */
  watch(seconds: number): void {
    this.hold.update(seconds);
    this.panel.banner.hidden = !this.hold.isTesting || this.access !== undefined;
  }

  update(): void {
    const { offer, isTesting, isTravelling } = this.hold;
    if (this.isBack && offer) {
      this.isBack = false;
      this.travel.resume();
    }
    const levels = offer?.levels ?? [];
    const level = levels.find((name) => name === this.chosen) ?? levels[0];
    const loaded = levels.map((name) => this.deskOf(name));
    for (const desk of loaded) if (!this.loaded.includes(desk)) desk.draft.refresh();
    [this.loaded, this.current] = [loaded, loaded.find(({ draft }) => draft.name === level)];
    if (this.current && offer) this.current.classes = offer.classes;
    const { desk } = this;
    this.panel.show({ notice: desk ? "" : this.notice, levels, level, desk, isTesting, isTravelling });
    this.form.show(desk);
    if (desk) this.hand.show(desk);
    else this.hand.hide();
  }

  /** There is none while the level can't be edited. */
  private get desk(): Desk | undefined {
    return this.current?.draft.level && this.current;
  }

  private get notice(): string {
    const { hold, access } = this;
    if (hold.isTesting) return "This is a test in a throw-away fork. Nothing that happens here is kept.";
    if (access?.failure) return `The levels can't be listed: ${access.failure}.`;
    if (access?.isWritable === false) return NEEDS_DEV;
    if (hold.isIgnored) return NO_LEVELS;
    if (hold.offer?.levels.length === 0) return "The game's script has loaded no level in this room.";
    return this.current?.draft.problem ?? "Opening the level…";
  }

  private checkAccess(): void {
    const access: LevelTool["access"] = (this.access = {});
    void this.files
      .areWritable()
      .then((isWritable) => (access.isWritable = isWritable))
      .catch((error: Error) => (access.failure = error.message))
      .then(() => access === this.access && this.hold.want(access.isWritable === true));
  }

  private deskOf(name: string): Desk {
    if (!this.desks.has(name)) {
      const others = () => this.loaded.map(({ draft }) => draft).filter((draft) => draft.name !== name);
      this.desks.set(name, new Desk(new Draft(name, this.files, (outcome) => this.tell(outcome)), others));
    }
    return this.desks.get(name)!;
  }

  private tell({ text, isError, blame }: Outcome): void {
    const isByField = blame && this.form.blame(blame);
    this.bench.work.report(isByField ? `Not saved, as the game refuses ${blame.field}.` : text, isError);
  }

  private attempt(action: (desk: Desk) => void): void {
    try {
      if (this.desk) action(this.desk);
    } catch (error) {
      this.bench.work.report((error as Error).message, true);
    }
  }

  /** The class stays in hand until then, so that the values which were typed outlast a refusal. */
  private async selectOnceSaved(desk: Desk, name: string): Promise<void> {
    const { epoch } = desk;
    this.isPlacing = true;
    await desk.draft.settled();
    this.isPlacing = false;
    if (desk.epoch === epoch && desk.level.has(name)) desk.select(name);
  }

  private async play(): Promise<void> {
    await Promise.all([...this.desks.values()].map(({ draft }) => draft.settled()));
    if (!this.hold.offer) return;
    this.travel.mark();
    this.hold.travel("play");
  }

  private visit(): void {
    const { desk } = this;
    if (desk?.selected) this.travel.visit(poseOf(desk.level, desk.selected).position);
  }
}
