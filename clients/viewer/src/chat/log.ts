import type { ChatLine, ChatSpan } from "worldd-client";
import { el } from "../dom";

const MAX_LINES = 200;
/** How long a line shows while the chat is closed. The style sheet then fades it out. */
const FRESH_MILLIS = 10_000;
const FADE_MILLIS = 1000;

/** The lines that have been heard, the newest last. */
export class ChatLog {
  private readonly lines = el("div");
  /** It is laid out from the bottom, so it stays at the newest line unless it is scrolled away. */
  readonly element = el(
    "div",
    { className: "log", role: "log", "aria-label": "Chat", tabIndex: -1 },
    this.lines,
  );

  constructor(private readonly ownId: string) {}

  add({ kind, playerId, name, to, spans }: ChatLine): void {
    const isSent = kind === "private" && playerId === this.ownId && to;
    const tag =
      kind === "team" ? "[team] " : kind === "private" && (isSent ? "[to] " : name ? "[from] " : "");
    const who = isSent ? to : name;
    // Each part is isolated, so that a name which runs from right to left can't reorder the rest.
    const sender = who ? [el("bdi", { className: "name" }, who), ": "] : [];
    this.append(el("p", { "data-kind": kind }, tag, ...sender, el("bdi", {}, ...spans.map(spanOf))));
  }

  /** Adds a line of the viewer's own. */
  warn(text: string): void {
    this.append(el("p", { "data-kind": "error" }, text));
  }

  private append(line: HTMLElement): void {
    this.lines.append(line);
    if (this.lines.childElementCount > MAX_LINES) this.lines.firstElementChild!.remove();
    setTimeout(() => line.classList.add("fading"), FRESH_MILLIS);
    setTimeout(() => line.classList.add("old"), FRESH_MILLIS + FADE_MILLIS);
  }
}

function spanOf({ text, color, bold, italic }: ChatSpan): HTMLElement {
  const span = el("span", {}, text);
  if (color) span.style.color = `rgb(${color.join(" ")})`;
  if (bold) span.style.fontWeight = "bold";
  if (italic) span.style.fontStyle = "italic";
  return span;
}
