/** The panel with the fields of the selected actor, or of the one that is about to be placed. */

import type { Value } from "worldd-client";
import { el, setText } from "../../dom";
import type { Cell } from "../box";
import { named } from "../nodes/controls";
import { NotedField } from "../nodes/field";
import { type Control, type Slot, textControl } from "../nodes/leaves";
import type { Notation } from "../nodes/values";
import { button, hint, iconButton, row } from "../widgets";
import { type Arg, argsOf, isRequired, propertyOf } from "./classes";
import type { Desk } from "./desk";
import type { Outcome } from "./draft";
import { type Choices, WORDS, inputOf, menuInput, tripleInput } from "./inputs";
import type { Json } from "./json";
import { type Actor, type Level, lineageOf } from "./level";

const TAGS: Notation = {
  format: (tags) => (tags as string[]).join(", "),
  parse: (text) => [...new Set(text.split(",").map((tag) => tag.trim()))].filter(Boolean),
  help: "Tags, with commas between them",
};

export interface FormActions {
  /** Runs an action on the desk, and reports what it throws. */
  attempt(action: (desk: Desk) => void): void;
  visit(): void;
}

export class ActorForm {
  readonly element: HTMLElement;
  private readonly title = el("h2");
  private readonly help = hint();
  private readonly body = el("div", { className: "ed-stack" });
  private readonly visit: HTMLElement;
  private readonly buttons: HTMLElement;
  /** By their paths in the file, in lower case. */
  private fields = new Map<string, Field>();
  private built?: { readonly desk: Desk; readonly epoch: number; readonly args: string };

  constructor(
    private readonly choices: Pick<Choices, "asset" | "block">,
    { attempt, visit }: FormActions,
  ) {
    this.visit = button("Go there", visit, "Teleport to this actor");
    this.buttons = row(
      button("Duplicate", () => attempt((desk) => desk.duplicate()), "Ctrl+D"),
      button("Delete", () => attempt((desk) => desk.remove()), "Delete"),
    );
    const close = iconButton(
      "close",
      "Close the actor",
      () => attempt((desk) => desk.select(undefined)),
      "Esc",
    );
    this.element = el(
      "section",
      { className: "panel ed-panel ed-inspector ed-actor", "aria-label": "Actor", hidden: true },
      el("header", {}, this.title, this.visit, close),
      el("div", { className: "ed-body ed-stack" }, this.help, this.body),
      this.buttons,
    );
  }

  show(desk: Desk | undefined): void {
    const actor = desk?.subject;
    this.element.hidden = !actor;
    if (!desk || !actor) return;
    const args = JSON.stringify(argsOf(desk.classes, actor));
    if (this.built?.desk !== desk || this.built.epoch !== desk.epoch || this.built.args !== args) {
      this.built = { desk, epoch: desk.epoch, args };
      this.build(desk, actor);
    }
    const known = desk.classes.get(actor.class);
    setText(this.title, desk.template ? `New ${actor.name}` : actor.name);
    setText(
      this.help,
      known ? [known.name, known.help].filter(Boolean).join(": ") : `The game has no class ${actor.class}.`,
    );
    this.visit.hidden = this.buttons.hidden = Boolean(desk.template);
    for (const field of this.fields.values()) field.show(actor, desk.level);
  }

  /** Shows the daemon's reason by its field, and gives whether that field is on show. */
  blame({ actor, field, cause }: NonNullable<Outcome["blame"]>): boolean {
    const desk = this.built?.desk;
    // A new name or a new actor that was refused is no longer in the level.
    const isSubject = desk && (desk.selected?.name === actor || !desk.level.has(actor));
    const blamed = isSubject && desk.subject && !this.element.hidden ? this.fields.get(field) : undefined;
    blamed?.say(cause, true);
    return Boolean(blamed);
  }

  /** Marks the values that are still needed, and puts the cursor in the first. */
  ask(args: readonly Arg[]): void {
    const fields = args.flatMap(({ name }) => this.fields.get(`properties.${name.toLowerCase()}`) ?? []);
    for (const field of fields) field.say("It needs a value.", true);
    fields[0]?.element.querySelector<HTMLElement>("input, select, textarea")?.focus();
  }

  private build(desk: Desk, actor: Actor): void {
    const { epoch } = desk;
    // A field may be left, and so written, after another actor has been taken up.
    const subject = () => (desk.epoch === epoch ? desk.subject : undefined);
    const others = () => [...desk.level.keys()].filter((name) => name !== desk.selected?.name);
    const parents = () =>
      others().filter((name) => !lineageOf(desk.level, desk.level.get(name)!).includes(desk.selected!));
    const choices = {
      ...this.choices,
      actor: others,
      class: () => [...desk.classes.values()].map(({ name }) => name),
    };
    const own: Record<string, Binding> = {
      name: {
        control: (slot) => textControl(WORDS, slot),
        read: ({ name }) => name,
        write: (name) => desk.rename(String(name ?? "")),
      },
      at: {
        control: (slot) => tripleInput(["x", "y", "z"], slot),
        read: ({ at }) => at,
        write: (at) => desk.moveTo(at as Cell),
      },
      turn: {
        control: (slot) => tripleInput(["yaw", "pitch", "roll"], slot),
        read: ({ turn }) => turn,
        write: (turn) => desk.turnTo(turn as Cell),
        help: "Yaw, pitch and roll in degrees",
      },
      parent: {
        control: (slot) => menuInput(parents, true, slot),
        read: ({ parent }) => parent,
        write: (parent) => desk.setParent((parent as string | null) ?? undefined),
      },
      tags: {
        control: (slot) => textControl(TAGS, slot),
        read: ({ tags }) => tags,
        write: (tags) => desk.setTags(tags as string[]),
      },
    };
    const placement = Object.entries(desk.template ? {} : own).map(
      ([name, binding]) => new Field(name, name, subject, binding),
    );
    const properties = argsOf(desk.classes, actor).map(
      (arg) =>
        new Field(`properties.${arg.name}`, isRequired(arg) ? `${arg.name} *` : arg.name, subject, {
          control: (slot) => inputOf(arg, slot, choices),
          read: (actor) => propertyOf(actor, arg),
          write: (value) => desk.setProperty(arg, value),
          help: arg.help,
          mayReset: ({ properties }) => !isRequired(arg) && properties.has(arg.name.toLowerCase()),
        }),
    );
    this.fields = new Map([...placement, ...properties].map((field) => [field.path.toLowerCase(), field]));
    const rule = placement.length && properties.length ? [el("hr")] : [];
    const elements = (fields: Field[]) => fields.map((field) => field.element);
    this.body.replaceChildren(...elements(placement), ...rule, ...elements(properties));
  }
}

interface Binding {
  control(slot: Slot): Control;
  read(actor: Actor): Json | undefined;
  write(value: Json): void;
  readonly help?: string;
  mayReset?(actor: Actor): boolean;
}

class Field extends NotedField<{ readonly actor: Actor; readonly level: Level }> {
  readonly element: HTMLElement;
  private readonly control: Control;
  private readonly reset?: HTMLButtonElement;

  constructor(
    readonly path: string,
    label: string,
    private readonly subject: () => Actor | undefined,
    private readonly binding: Binding,
  ) {
    super();
    this.control = binding.control(this);
    const line = named(label, this.control);
    if (binding.help) line.querySelector("span")!.title = `${label}: ${binding.help}`;
    this.reset = binding.mayReset && iconButton("undo", `Reset ${label}`, () => this.change(() => null));
    this.element = el("fieldset", {}, el("div", { className: "ed-property" }, line, this.reset), this.note);
  }

  protected write(edit: (old: Value) => Value): void {
    const actor = this.subject();
    if (!actor) throw new Error("It is no longer selected.");
    this.binding.write(edit(this.binding.read(actor) ?? null) as Json);
  }

  override say(text: string, isError = false): void {
    super.say(text, isError);
    if (isError) this.note.scrollIntoView({ block: "nearest" });
  }

  show(actor: Actor, level: Level): void {
    if (this.shown?.actor === actor && this.shown.level === level) return;
    this.shown = { actor, level };
    this.control.show(this.binding.read(actor) ?? null);
    if (this.reset) this.reset.disabled = !this.binding.mayReset!(actor);
  }
}
