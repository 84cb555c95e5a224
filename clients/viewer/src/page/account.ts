// The controls for a player's name and key. Both are given at the login, so a change of either joins again.

import { exportKey, importKey } from "worldd-client";
import { download, el } from "../dom";
import { causeOf } from "./notices";
import { cleanName, type Profile } from "./profile";
import { dropParameter } from "./settings";

/** Enough for the library to tell that a larger file is no key. */
const MAX_FILE_BYTES = 1 << 16;

export function nameForm({ name, rename }: Profile): HTMLElement {
  const field = el("input", { value: name, maxLength: 64, required: true, spellcheck: false });
  const onsubmit = (event: Event) => {
    event.preventDefault();
    field.value = cleanName(field.value) || name;
    if (field.value === name) return;
    rename(field.value);
    joinAgain();
  };
  const label = el("label", {}, el("span", {}, "Name"), field);
  return el("form", { className: "row", onsubmit }, label, el("button", {}, "Rename"));
}

export function keyControls({ identity, name, adopt }: Profile): HTMLElement {
  const note = el("p", { className: "muted", role: "status" });
  const save = () => {
    const file = new Blob([exportKey({ identity, name })], { type: "application/json" });
    download(`worldd-key-${identity.playerId.slice(0, 8)}.json`, file);
    note.textContent = "Keep the file to yourself. Whoever has it can play as you.";
  };
  const picker = el("input", { type: "file", hidden: true });
  picker.onchange = async () => {
    const file = picker.files?.[0];
    picker.value = "";
    if (!file) return;
    try {
      adopt(importKey(await file.slice(0, MAX_FILE_BYTES).text()));
      joinAgain();
    } catch (error) {
      note.textContent = causeOf(error);
    }
  };
  const button = (label: string, onclick: () => void) =>
    el("button", { type: "button", "aria-label": `${label} key`, onclick }, label);
  const buttons = [button("Export", save), button("Import", () => picker.click())];
  return el("div", {}, el("div", { className: "row" }, el("span", {}, "Your key"), ...buttons, picker), note);
}

function joinAgain(): void {
  dropParameter("name");
  location.reload();
}
