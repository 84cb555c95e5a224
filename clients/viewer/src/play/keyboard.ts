import { takesKeys } from "../dom";
import type { Action, Controls, Handlers, Hold } from "./controls";
import type { Editor } from "./editing";
import { RESERVED_KEYS } from "./keys";

// By `KeyboardEvent.code`, which is a key's place whatever the layout.
const PUSHES: Record<string, readonly [right: number, forward: number]> = {
  KeyW: [0, 1],
  KeyA: [-1, 0],
  KeyS: [0, -1],
  KeyD: [1, 0],
  ArrowUp: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowDown: [0, -1],
  ArrowRight: [1, 0],
};
// Ctrl holds nothing, because with W it closes the tab.
const HOLDS: Record<string, Hold> = {
  Space: "jump",
  KeyC: "crouch",
  ShiftLeft: "sprint",
  ShiftRight: "sprint",
};
const ACTIONS: Record<string, Action> = {
  KeyF: "fly",
  KeyV: "camera",
  KeyE: "blocks",
  KeyQ: "pick",
  KeyB: "editor",
  KeyM: "menu",
  KeyT: "chat",
  Enter: "chat",
  NumpadEnter: "chat",
  F1: "hud",
  F3: "debug",
  Equal: "nearer",
  Minus: "farther",
};

export function listenToKeyboard(controls: Controls, game: Handlers, editor: () => Editor | undefined): void {
  addEventListener("keydown", (event) => {
    if (game.isCovered() || takesKeys(event.target) || pressesControl(event)) return;
    if (editor()?.key(event) || press(event)) event.preventDefault();
  });
  addEventListener("keyup", (event) => {
    // macOS reports no key that goes up while Command is down.
    if (event.key === "Meta") releaseAll();
    controls.release(event.code);
    game.kit.release(event.code);
  });
  addEventListener("blur", releaseAll);

  function releaseAll(): void {
    controls.releaseAll();
    game.kit.releaseAll();
  }

  function press({ code, key, repeat, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
    // Ctrl and Alt may be a game's keys, but what is pressed with them is the browser's.
    if (metaKey || (ctrlKey && key !== "Control") || (altKey && key !== "Alt")) return false;
    if (code === "Escape" && game.kit.closeWidgets()) return true;
    // The slash goes by its sign, which many layouts have on a digit's key.
    if (key === "/") {
      if (!repeat) game.act("command");
      return true;
    }
    const [push, hold, action, digit] = [
      PUSHES[code],
      HOLDS[code],
      ACTIONS[code],
      /^Digit([1-9])$/.exec(code),
    ];
    const isTaken = !RESERVED_KEYS.includes(code) && game.kit.takes(code);
    if (isTaken && !repeat) game.kit.press(code);
    if (push) controls.push(code, ...push);
    else if (hold) controls.hold(code, hold);
    else if (isTaken) return true;
    else if (digit) game.chooseSlot(Number(digit[1]) - 1);
    else if (!action) return false;
    else if (!repeat) game.act(action);
    return true;
  }
}

/** Whether the key works a control that was reached with Tab. One that was clicked gives the keys back to the game. */
function pressesControl({ code, target }: KeyboardEvent): boolean {
  return (
    (code === "Space" || code === "Enter") &&
    target instanceof Element &&
    target.matches("button, input, summary")
  );
}
