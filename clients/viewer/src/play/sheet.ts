import { type Child, el } from "../dom";
import { glyph } from "./glyphs";

/** A dialog with a title. Escape, its button and a click beside it all close it. */
export function sheet(title: string, ...children: Child[]): HTMLDialogElement {
  const close = el(
    "button",
    { className: "square", "aria-label": "Close", onclick: () => dialog.close() },
    glyph("close"),
  );
  const content = el(
    "div",
    { className: "content" },
    el("header", {}, el("h2", {}, title), close),
    ...children,
  );
  const dialog = el("dialog", { className: "panel sheet", "aria-label": title }, content);
  // The content fills the dialog, so only its backdrop is hit. A drag that began on a slider may also end there.
  let isBeside = false;
  dialog.onpointerdown = ({ target }) => (isBeside = target === dialog);
  dialog.onclick = ({ target }) => {
    if (isBeside && target === dialog) dialog.close();
  };
  return dialog;
}
