/** The panel that shows one node's traits, and writes their fields. */

import type { Client, FieldSchema, Schemas, Value, WorldNode } from "worldd-client";
import { arrange, el, setText } from "../../dom";
import { button, hint, iconButton } from "../widgets";
import { controlOf, named } from "./controls";
import { NotedField } from "./field";
import type { Control } from "./leaves";
import { titleOf } from "./rows";

export class Inspector {
  readonly element: HTMLElement;
  private readonly title = el("h2");
  private readonly facts = el("p", { className: "ed-hint ed-facts" });
  private readonly rights = hint();
  private readonly traits = el("div", { className: "ed-stack" });
  private sections = new Map<string, HTMLElement>();
  private fields = new Map<string, Field>();
  /** What the controls were built for. Neither a node's object nor its id is enough, across a reconnect. */
  private subject?: { id: number; schemas: Schemas; signature: string };

  constructor(
    private readonly client: Client,
    actions: { visit(): void; close(): void },
    report: (text: string, isError: boolean) => void,
  ) {
    const visit = button("Go there", actions.visit, "Teleport to this node");
    const header = el(
      "header",
      {},
      this.title,
      visit,
      iconButton("close", "Close the inspector", actions.close),
    );
    const body = el("div", { className: "ed-body ed-stack" }, this.facts, this.rights, this.traits);
    const props = { className: "panel ed-panel ed-inspector", "aria-label": "Inspector", hidden: true };
    this.element = el("section", props, header, body);
    client.on("refused", ({ write, refusal }) => {
      if (!write) return;
      const path = `${write.trait}.${write.field}`;
      const field = write.node === this.subject?.id && !this.element.hidden && this.fields.get(path);
      if (field) field.say(refusal.reason, true);
      else report(`${path}: ${refusal.reason}`, true);
    });
  }

  show(node: WorldNode | undefined): void {
    this.element.hidden = !node;
    if (!node) return;
    const { schemas } = this.client.world;
    if (this.subject?.id !== node.id || this.subject.schemas !== schemas) {
      const signature = JSON.stringify(schemas.traits);
      if (this.subject?.id !== node.id || this.subject.signature !== signature) {
        [this.sections, this.fields] = [new Map(), new Map()];
      }
      this.subject = { id: node.id, schemas, signature };
    }
    setText(this.title, titleOf(node));
    const place = node.transform.position.map((axis) => axis.toFixed(1)).join(", ");
    setText(
      this.facts,
      `Node ${node.id} at ${place}${node.tags.length ? `\nTags: ${node.tags.join(", ")}` : ""}`,
    );

    const present = schemas.traits.filter(
      ({ name }) => Object.hasOwn(node.traits, name) && node.traits[name],
    );
    const sections = present.map(({ name, fields }) => {
      const section = this.sections.get(name) ?? this.sectionOf(node.id, name, fields);
      for (const field of fields) this.fields.get(`${name}.${field.name}`)!.show(node);
      return section;
    });
    arrange(this.traits, sections);
    if (!present.length) setText(this.rights, "It has no traits that you can see.");
    else if (this.client.rules.isOperator) setText(this.rights, "Enter writes a field, and Esc gives it up.");
    else
      setText(
        this.rights,
        "Guests may write only some fields of their own nodes. The operator may write the rest.",
      );
  }

  private sectionOf(id: number, trait: string, schemas: readonly FieldSchema[]): HTMLElement {
    const fields = schemas.map((schema) => new Field(this.client, id, trait, schema));
    for (const field of fields) this.fields.set(field.path, field);
    const body = el("div", { className: "ed-stack" }, ...fields.map((field) => field.element));
    const section = el("details", { open: true }, el("summary", {}, trait), body);
    this.sections.set(trait, section);
    return section;
  }
}

/** One field of a trait, which is written whole. */
class Field extends NotedField<Value> {
  readonly path: string;
  readonly element: HTMLFieldSetElement;
  private readonly control: Control;

  constructor(
    private readonly client: Client,
    private readonly id: number,
    private readonly trait: string,
    private readonly schema: FieldSchema,
  ) {
    super();
    this.path = `${trait}.${schema.name}`;
    this.control = controlOf(schema.kind, this);
    this.element = el("fieldset", {}, named(schema.name, this.control), this.note);
  }

  protected write(edit: (old: Value) => Value): void {
    const node = this.client.world.node(this.id);
    const old = node && this.valueIn(node);
    if (old === undefined) throw new Error("It is no longer in view.");
    this.client.write(this.id, this.trait, this.schema.name, edit(old));
  }

  show(node: WorldNode): void {
    const value = this.valueIn(node);
    const { client, schema, element } = this;
    element.hidden = value === undefined;
    element.disabled = !client.rules.isOperator && !(schema.authority === "owner" && node.isOurs);
    if (value !== undefined && value !== this.shown) this.control.show((this.shown = value));
  }

  private valueIn(node: WorldNode): Value | undefined {
    const fields = node.traits[this.trait];
    return fields && Object.hasOwn(fields, this.schema.name) ? fields[this.schema.name] : undefined;
  }
}
