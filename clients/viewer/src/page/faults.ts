import type { ScriptFault } from "worldd-client";
import { el } from "../dom";

const MAX_LETTERS = 8000;

/** Shows the latest error of one source, until it is past or dismissed. Play goes on beneath it. */
export class FaultPanel {
  readonly element: HTMLElement;
  private readonly place = el("p", { className: "place" });
  private readonly message = el("p", { className: "message" });
  private readonly stack = el("pre", { className: "muted" });
  private latest = "";

  constructor(title: string) {
    const dismiss = el("button", { onclick: () => (this.element.hidden = true) }, "Dismiss");
    this.element = el(
      "section",
      { className: "panel fault", role: "alert", "aria-label": title, hidden: true },
      el("header", {}, el("h2", {}, title), dismiss),
      el("div", { className: "details" }, this.place, this.message, this.stack),
    );
  }

  show(fault: ScriptFault | undefined): void {
    // A script that fails in each tick must not bring a dismissed panel back.
    const summary = JSON.stringify(fault ?? "");
    if (summary === this.latest) return;
    this.latest = summary;
    this.element.hidden = !fault;
    const { file = "", line = 0, message = "", stack = "" } = fault ?? {};
    const place = line ? `${file || "line "}${file && ":"}${line}` : file;
    for (const [element, text] of [
      [this.place, place],
      [this.message, message],
      [this.stack, stack],
    ] as const) {
      element.textContent = text.length > MAX_LETTERS ? `${text.slice(0, MAX_LETTERS)}…` : text;
      element.hidden = !text;
    }
  }
}
