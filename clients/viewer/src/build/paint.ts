/** The pattern and mask fields, which the selection and the brushes share. */

import { el } from "../dom";
import type { EditorContext } from "../play/editing";
import type { Paint } from "./ops";
import type { PointedError } from "./pointed";
import { labelled } from "./widgets";

const MAX_SUGGESTIONS = 2000;

export class PaintFields {
  readonly pattern = new TextField("Pattern", "Such as stone, or 70%stone,30%moss");
  readonly mask = new TextField("Mask", "Such as air, #existing, !water or grass,dirt %30");
  readonly element: HTMLElement;

  constructor(private readonly context: EditorContext) {
    const names = el("datalist", { id: "ed-block-names" });
    this.element = el("div", { className: "ed-stack" }, this.pattern.element, this.mask.element, names);
    this.mask.input.placeholder = "every cell";
    for (const { input } of [this.pattern, this.mask]) {
      input.setAttribute("list", names.id);
      input.onfocus = () => {
        const known = [...new Set(context.client.world.keys.map((key) => key.split("[")[0]!))];
        names.replaceChildren(...known.slice(0, MAX_SUGGESTIONS).map((value) => el("option", { value })));
      };
    }
  }

  get value(): Paint {
    const pattern = this.pattern.input.value;
    return { pattern: pattern.trim() ? pattern : this.context.heldBlock(), mask: this.mask.input.value };
  }

  get isShown(): boolean {
    return this.element.offsetParent !== null;
  }

  /** Shows an error under its field, or takes away those that are shown. */
  point(error?: PointedError): void {
    for (const name of ["pattern", "mask"] as const)
      this[name].point(error?.field === name ? error : undefined);
  }

  update(): void {
    const placeholder = `held: ${this.context.heldBlock()}`;
    if (this.pattern.input.placeholder !== placeholder) this.pattern.input.placeholder = placeholder;
  }
}

class TextField {
  readonly input: HTMLInputElement;
  readonly element: HTMLElement;
  private readonly error = el("div", { className: "ed-error", role: "alert", hidden: true });

  constructor(label: string, title: string) {
    const plain = { spellcheck: false, autocapitalize: "off", autocomplete: "off" } as const;
    this.input = el("input", {
      type: "text",
      title,
      "aria-label": label,
      ...plain,
      oninput: () => this.point(),
    });
    this.element = el("div", { className: "ed-stack" }, labelled(label, this.input), this.error);
  }

  point(error?: PointedError): void {
    this.error.hidden = !error;
    this.input.ariaInvalid = String(Boolean(error));
    if (!error) return;
    const excerpt = el("pre", {}, error.excerpt);
    this.error.replaceChildren(error.cause, excerpt);
    // The caret ends the second line, so this share of the width brings it into view.
    const [text = "", caret = ""] = error.excerpt.split("\n");
    const share = caret.length / Math.max(text.length, caret.length);
    excerpt.scrollLeft = share * excerpt.scrollWidth - excerpt.clientWidth / 2;
    this.input.setSelectionRange(error.column - 1, error.column - 1);
    this.error.scrollIntoView({ block: "nearest" });
  }
}
