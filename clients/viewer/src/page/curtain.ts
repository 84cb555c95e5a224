import { el } from "../dom";
// It is shown when the server that would serve it is gone.
import icon from "./icon.svg?inline";

export interface Message {
  title: string;
  /** Paragraphs under the title. Empty ones are left out. */
  details?: (string | undefined)[];
  /** The label of a button that loads the page again. A message without one shows that the page is at work. */
  retry?: string;
  beforeRetry?: () => void;
  /** What lets the player mend the cause. */
  controls?: HTMLElement[];
}

/** Covers the window while the player can't play, and says why. */
export class Curtain {
  readonly element = el("div", { className: "curtain", role: "status", hidden: true });
  private readonly logo = el("img", { src: icon, alt: "" });
  private isFinal = false;

  get isShown(): boolean {
    return !this.element.hidden;
  }

  /** Shows a message. One that only a reload ends stays, since the first cause says the most. */
  show({ title, details = [], retry, beforeRetry, controls = [] }: Message): void {
    if (this.isFinal) return;
    this.isFinal = retry !== undefined;
    const onclick = () => {
      beforeRetry?.();
      location.reload();
    };
    const button = this.isFinal && el("button", { className: "primary", onclick }, retry);
    const { logo } = this;
    logo.classList.toggle("busy", !button);
    const paragraphs = details.map((text) => text && el("p", { className: "muted" }, text));
    this.element.replaceChildren(
      el("div", { className: "panel" }, logo, el("h1", {}, title), ...paragraphs, ...controls, button),
    );
    this.element.hidden = false;
    if (!button) return;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    document.exitPointerLock?.();
    button.focus();
  }

  hide(): void {
    if (!this.isFinal) this.element.hidden = true;
  }
}
