import type { Client, Completions } from "worldd-client";
import { el } from "../dom";

/** The server answers 20 questions a second, which a held key would pass. */
const PAUSE_MILLIS = 80;
const NOTHING: Completions = { options: [], usage: undefined };

/** Shows how the command in a field is written and how it could go on, and completes it. */
export class Completer {
  private readonly usage = el("p", { className: "usage" });
  private readonly list = el("div", { className: "options" });
  readonly element = el("div", { className: "help", hidden: true }, this.usage, this.list);
  /** The options that are shown, the text that they are for, and the one that Tab has put in the field. */
  private offer?: { text: string; options: readonly string[]; chosen?: number };
  /** Counts the changes of the text, so that a late answer is known for one. */
  private changes = 0;
  private timer?: number;

  constructor(
    private readonly client: Pick<Client, "complete">,
    private readonly field: HTMLInputElement,
  ) {}

  get hasCommand(): boolean {
    return this.field.value.startsWith("/");
  }

  /** Call this whenever the field's text has changed. */
  refresh(): void {
    clearTimeout(this.timer);
    this.changes++;
    this.offer = undefined;
    if (this.hasCommand) this.timer = window.setTimeout(() => void this.ask(), PAUSE_MILLIS);
    else this.show("", NOTHING);
  }

  /** Takes the only option, or else the next (1) or the one before (-1). */
  async step(by: 1 | -1): Promise<void> {
    if (!this.offer?.options.length) await this.ask();
    const { offer } = this;
    const count = offer?.options.length;
    if (!count) return;
    if (count === 1) return this.take(offer.text, offer.options[0]!);
    const chosen = (offer.chosen = ((offer.chosen ?? (by > 0 ? -1 : 0)) + by + count) % count);
    this.field.value = withOption(offer.text, offer.options[chosen]!);
    [...this.list.children].forEach((button, at) => (button.ariaPressed = String(at === chosen)));
    this.list.children[chosen]!.scrollIntoView({ block: "nearest" });
  }

  private async ask(): Promise<void> {
    clearTimeout(this.timer);
    const [text, { changes }] = [this.field.value, this];
    // Sending the text says what is wrong with it, or with the connection.
    const answer = await this.client.complete(text).catch(() => NOTHING);
    // An earlier answer to the same text may be in use by now.
    if (changes === this.changes && !this.offer?.options.length) this.show(text, answer);
  }

  private show(text: string, { options, usage = "" }: Completions): void {
    this.offer = { text, options };
    this.usage.textContent = usage;
    this.list.replaceChildren(
      ...options.map((option) =>
        el("button", { type: "button", tabIndex: -1, onclick: () => this.take(text, option) }, option),
      ),
    );
    this.element.hidden = !usage && options.length === 0;
  }

  private take(text: string, option: string): void {
    this.field.value = `${withOption(text, option)} `;
    this.field.focus();
    this.refresh();
  }
}

function withOption(text: string, option: string): string {
  return text.slice(0, text.lastIndexOf(" ") + 1) + option;
}
