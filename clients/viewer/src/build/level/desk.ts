/** What is being worked on in one level: the selected actor or the class in hand, and what can be done to them. */

import { type Cell, sizeOf } from "../box";
import { type Arg, type Classes, argsOf, isRequired, stored } from "./classes";
import type { Draft } from "./draft";
import { type Change, addActor, changeActor, copyActor, removeActor, renameActor } from "./edits";
import type { Json } from "./json";
import { type Actor, type Level, freeName } from "./level";
import { cellsOf, fillsCells, movedBy, poseOf, reparented, stepsOf, storedTurn, turnedBy } from "./poses";

const NO_ACTORS: Level = new Map();

/** The methods throw errors that are for the person who edits. */
export class Desk {
  classes: Classes = new Map();
  /** The actor that the next click places. */
  template?: Actor;
  /** It grows whenever another actor or class is taken up, but not at a change of name. */
  epoch = 0;
  /** It stays while its actor is gone, so that an undo brings both back. */
  private name?: string;
  private seen = NO_ACTORS;

  /** `others` are the levels that are loaded beside this one, with which it may share no name. */
  constructor(
    readonly draft: Draft,
    private readonly others: () => readonly Draft[] = () => [],
  ) {}

  get level(): Level {
    const level = this.draft.level ?? NO_ACTORS;
    if (level !== this.seen) this.follow(level);
    return level;
  }

  get selected(): Actor | undefined {
    const { level } = this;
    return this.name === undefined ? undefined : level.get(this.name);
  }

  /** What the form shows, and the keys work on. */
  get subject(): Actor | undefined {
    return this.template ?? this.selected;
  }

  /** The values that must be given before the template can be placed. */
  get missing(): Arg[] {
    const { template } = this;
    const args = template ? argsOf(this.classes, template) : [];
    return args.filter((arg) => isRequired(arg) && !template!.properties.has(arg.name.toLowerCase()));
  }

  select(name: string | undefined): void {
    if (name === this.name && !this.template) return;
    [this.name, this.template] = [name, undefined];
    this.epoch++;
  }

  takeClass(name: string): void {
    this.select(undefined);
    this.template = {
      name,
      class: name.toLowerCase(),
      at: [0, 0, 0],
      turn: [0, 0, 0],
      tags: [],
      properties: new Map(),
    };
    this.epoch++;
  }

  /** Adds an actor like the template, and gives its name. */
  place(at: Cell): string {
    const { template, missing } = this;
    if (!template) throw new Error("Choose a class first.");
    if (missing.length) throw new Error(`Give its ${missing.map((arg) => arg.name).join(" and ")} first.`);
    const name = freeName(this.takenNames, template.name);
    const values = argsOf(this.classes, template).map((arg) => [
      arg.name,
      template.properties.get(arg.name.toLowerCase()),
    ]);
    const actor = {
      name,
      class: template.name,
      at,
      turn: storedTurn(template.turn),
      properties: Object.fromEntries(values),
    };
    this.draft.edit(`Place ${name}`, (text) => addActor(text, actor));
    return name;
  }

  /** `step` is in the world's frame. */
  move(step: Cell, continues = false): void {
    this.change("Move", { at: movedBy(this.level, this.actor, step) }, continues);
  }

  moveTo(at: Cell): void {
    this.change("Move", { at });
  }

  /** By steps of the class's size, anticlockwise. */
  turnBy(steps: number, continues = false): void {
    const actor = this.template ?? this.actor;
    this.turnTo(turnedBy(actor.turn, steps * stepsOf(actor).turn), continues);
  }

  turnTo(turn: Cell, continues = false): void {
    if (this.template) this.template = { ...this.template, turn };
    else this.change("Turn", { turn: storedTurn(turn) }, continues);
  }

  rename(next: string): void {
    const { name } = this.actor;
    const owner = this.others().find(({ level }) => level?.has(next.toLowerCase()));
    if (owner) throw new Error(`The level ${owner.name} is loaded too, and has an actor of that name.`);
    this.draft.edit(`Rename ${name}`, (text) => renameActor(text, this.classes, name, next));
  }

  setParent(parent: string | undefined): void {
    this.change("Set the parent of", reparented(this.level, this.actor, parent));
  }

  setTags(tags: readonly string[]): void {
    this.change("Set the tags of", { tags: tags.length ? tags : undefined });
  }

  /** Without a value, it resets the property. */
  setProperty(arg: Arg, value: Json | undefined): void {
    const kept = stored(arg, value);
    if (this.template) {
      const properties = new Map(this.template.properties);
      if (kept === undefined) properties.delete(arg.name.toLowerCase());
      else properties.set(arg.name.toLowerCase(), kept);
      this.template = { ...this.template, properties };
    } else if (kept === undefined && isRequired(arg)) throw new Error("It needs a value.");
    else this.change(`Set the ${arg.name} of`, { properties: { [arg.name]: kept } });
  }

  /** Selects a copy, which stands east of the original. */
  duplicate(): void {
    const { actor, level, classes } = this;
    const width = fillsCells(actor) ? sizeOf(cellsOf(classes, actor, poseOf(level, actor)))[0] : 1;
    const copy = { name: freeName(this.takenNames, actor.name), at: movedBy(level, actor, [width, 0, 0]) };
    this.draft.edit(`Duplicate ${actor.name}`, (text) => copyActor(text, actor.name, copy));
    this.select(copy.name);
  }

  remove(): void {
    const { name } = this.actor;
    this.draft.edit(`Delete ${name}`, (text) => removeActor(text, this.classes, name));
  }

  private get actor(): Actor {
    const { selected } = this;
    if (!selected) throw new Error("Select an actor first.");
    return selected;
  }

  private get takenNames(): Set<string> {
    return new Set([this.draft, ...this.others()].flatMap(({ level }) => [...(level?.keys() ?? [])]));
  }

  private change(verb: string, change: Change, continues = false): void {
    const { name } = this.actor;
    this.draft.edit(`${verb} ${name}`, (text) => changeActor(text, name, change), continues);
  }

  /** A new name in the selected actor's place is a renaming, be it typed, undone, refused or made in the file. */
  private follow(level: Level): void {
    const old = this.seen;
    this.seen = level;
    if (this.name === undefined || level.has(this.name) || level.size !== old.size) return;
    const name = [...level.keys()][[...old.keys()].indexOf(this.name)];
    if (name !== undefined && !old.has(name)) this.name = name;
  }
}
