import type { Client } from "worldd-client";
import { el } from "../dom";
import { causeOf } from "../page/notices";
import { glyph } from "../play/glyphs";
import { Completer } from "./completer";
import { History } from "./history";
import { ChatLog } from "./log";

/** The chat's lines, and the field that a player writes in. */
export class Chat {
  readonly element: HTMLElement;
  /** Holds the field. While it is open the game takes no input, as with any dialog. */
  readonly dialog: HTMLDialogElement;
  private readonly field = el("input", {
    placeholder: "Say something, or / for a command",
    "aria-label": "Message",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    enterKeyHint: "send",
  });
  private readonly log: ChatLog;
  private readonly completer: Completer;
  private readonly history = new History();
  /** Whether the key that opened the chat may still be down. */
  private isOpening = false;

  constructor(private readonly client: Client) {
    const { field } = this;
    this.log = new ChatLog(client.playerId);
    this.completer = new Completer(client, field);
    const close = el(
      "button",
      {
        type: "button",
        className: "square",
        "aria-label": "Close the chat",
        onclick: () => this.dialog.close(),
      },
      glyph("close"),
    );
    const send = el("button", { className: "square primary", "aria-label": "Send" }, glyph("send"));
    const form = el("form", {}, field, send, close);
    this.dialog = el("dialog", { "aria-label": "Write in the chat" }, this.completer.element, form);
    this.element = el("section", { className: "chat" }, this.log.element, this.dialog);

    form.onsubmit = (event) => {
      event.preventDefault();
      this.send();
    };
    field.oninput = () => this.completer.refresh();
    this.element.onkeydown = (event) => this.key(event);
    // A tap on an option must not take the focus, or a phone would put its keyboard away.
    this.completer.element.onmousedown = (event) => event.preventDefault();
    addEventListener(
      "pointerdown",
      ({ target }) => this.element.contains(target as Node) || this.dialog.close(),
    );
    client.on("chat", (line) => this.log.add(line));
    // Another room may have other commands.
    client.on("reset", () => this.dialog.open && this.completer.refresh());
  }

  /** Opens the field with a text, or else with what was left in it. */
  open(text = this.field.value): void {
    this.isOpening = true;
    this.history.rewind();
    // A hidden field would not take the focus.
    this.element.hidden = false;
    this.dialog.show();
    this.write(text);
    this.field.focus();
    this.log.element.scrollTop = 0;
  }

  /** It is called in each frame. A hidden HUD hides the lines, until the chat is opened. */
  show(hasHud: boolean, isTouch: boolean, isEditing: boolean): void {
    const isHidden = !hasHud && !this.dialog.open;
    if (this.element.hidden !== isHidden) this.element.hidden = isHidden;
    this.element.classList.toggle("touched", isTouch);
    this.element.classList.toggle("aside", isEditing);
  }

  private key(event: KeyboardEvent): void {
    // The key that closes the chat must not go on to the game.
    event.stopPropagation();
    const { key, target, shiftKey } = event;
    if ((this.isOpening &&= event.repeat)) return event.preventDefault();
    if (event.isComposing) return;
    if (key === "Escape") {
      this.write("");
      this.dialog.close();
    } else if (target !== this.field) return;
    else if (key === "Tab" && this.completer.hasCommand) void this.completer.step(shiftKey ? -1 : 1);
    else if (key === "ArrowUp") this.write(this.history.step(1, this.field.value));
    else if (key === "ArrowDown") this.write(this.history.step(-1, this.field.value));
    else if (key === "PageUp" || key === "PageDown") {
      this.log.element.scrollBy(0, (key === "PageUp" ? -0.8 : 0.8) * this.log.element.clientHeight);
    } else return;
    event.preventDefault();
  }

  private write(text: string): void {
    this.field.value = text;
    this.completer.refresh();
  }

  private send(): void {
    const text = this.field.value.trim();
    if (text) {
      try {
        this.client.say(text);
      } catch (error) {
        // The text stays, to be shortened or sent later.
        return this.log.warn(causeOf(error));
      }
      this.history.add(text);
    }
    this.write("");
    this.dialog.close();
  }
}
