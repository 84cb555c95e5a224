/** Input that reaches the editor from the page, and not through the game. */

import { el } from "../dom";

/** Makes the controls in an element give the keys back after use. Else Space would press the last button again. */
export function returnKeys(element: HTMLElement): void {
  const leave = (selector: string) => {
    const focused = document.activeElement;
    if (focused instanceof HTMLElement && element.contains(focused) && focused.matches(selector))
      focused.blur();
  };
  element.addEventListener("click", (event) => {
    // A click that the keyboard made has no count, and its user needs the focus to stay.
    if (event.detail > 0) leave("button, summary, [type=checkbox]");
  });
  element.addEventListener("keydown", (event) => {
    const isField = (event.target as Element).matches("input, select, textarea");
    const isDone = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
    if (!isField || !isDone || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    leave("*");
  });
}

/** Takes files that are dropped anywhere on the window. The element shows while one is held over it. */
export function dropZone(dropped: (file: File) => void): HTMLElement {
  const label = el("p", { className: "panel" }, "Drop a .schem, a .vox or a .scene to place it");
  const zone = el("div", { className: "ed-drop", hidden: true }, label);
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.hidden = false;
  });
  addEventListener("dragleave", () => (zone.hidden = true));
  addEventListener("drop", (event) => {
    zone.hidden = true;
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    dropped(file);
  });
  return zone;
}
