/** Input that reaches the editor from the page, and not through the game. */

import { el, takesKeys } from "../dom";

/** Makes the fields in an element give the keys back after use. Else W would go on to choose from a menu. */
export function returnKeys(element: HTMLElement): void {
  let isByPointer = false;
  element.addEventListener("pointerdown", () => (isByPointer = true));
  element.addEventListener("change", ({ target }) => {
    if (isByPointer && target instanceof HTMLSelectElement) target.blur();
  });
  element.addEventListener("keydown", (event) => {
    isByPointer = false;
    const isDone = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
    if (!takesKeys(event.target) || !isDone || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    (event.target as HTMLElement).blur();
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
