import { el } from "../dom";
import { publishSize } from "../kit/hud/patch";
import type { Action } from "./controls";
import { glyph, type GlyphName } from "./glyphs";
import type { KeyLine } from "./keys";

const BUTTONS: [action: Action & GlyphName, label: string, key: string][] = [
  ["editor", "Editor", "B"],
  ["fly", "Fly", "F"],
  ["blocks", "Blocks", "E"],
  ["chat", "Chat", "T"],
  ["camera", "Camera", "V"],
  ["menu", "Menu", "M"],
];

/** How many of a game's keys the hint has room for. */
const HINTED_KEYS = 4;

export interface HudState {
  isShown: boolean;
  hasHotbar: boolean;
  room: string;
  /** Whether a dialog or a widget has the input. */
  isCovered: boolean;
  isCursorFree: boolean;
  isCaptured: boolean;
  choosesCamera: boolean;
  gameKeys: KeyLine[];
  mayFly: boolean;
  isFlying: boolean;
  mayEdit: boolean;
  isEditing: boolean;
  /** Whether the player has walked, and so needs no hint for that. */
  hasWalked: boolean;
}

/** What lies over the view during play: the crosshair, the room's name, the buttons and a hint. */
export class Hud {
  readonly element: HTMLElement;
  /** Whether the screen was last touched, and not clicked. */
  isTouch = matchMedia("(pointer: coarse)").matches;
  private readonly crosshair = el("div", { className: "crosshair" });
  private readonly hint = el("div", { className: "panel hint" });
  private readonly room = el("div", { className: "room", title: "The room that you are in" });
  private readonly buttons = new Map<Action, HTMLElement>();
  private shown = "";

  constructor(
    act: (action: Action) => void,
    hotbar: HTMLElement,
    private readonly touch: HTMLElement,
  ) {
    for (const [action, label, key] of BUTTONS) {
      const props = { className: "square", title: `${label} (${key})`, "aria-label": label };
      this.buttons.set(action, el("button", { ...props, onclick: () => act(action) }, glyph(action)));
    }
    const bar = el("div", { className: "bar" }, this.room, ...this.buttons.values());
    publishSize(bar, "buttons");
    publishSize(this.hint, "hint");
    this.element = el("div", { className: "layer hud" }, this.crosshair, this.hint, touch, hotbar, bar);
    addEventListener("pointerdown", ({ pointerType }) => (this.isTouch = pointerType !== "mouse"), true);
  }

  /** It is called in each frame, and touches the page only for a change. */
  show(state: HudState): void {
    const summary = JSON.stringify([state, this.isTouch]);
    if (summary === this.shown) return;
    this.shown = summary;
    this.element.hidden = !state.isShown;
    this.element.classList.toggle("touched", this.isTouch);
    this.room.textContent = state.room;
    this.buttons.get("blocks")!.hidden = !state.hasHotbar;
    this.buttons.get("camera")!.hidden = !state.choosesCamera;
    this.touch.hidden = !this.isTouch;
    this.crosshair.hidden = state.isCursorFree;
    Object.assign(this.buttons.get("fly")!, { hidden: !state.mayFly, ariaPressed: String(state.isFlying) });
    Object.assign(this.buttons.get("editor")!, {
      hidden: !state.mayEdit,
      ariaPressed: String(state.isEditing),
    });

    const part = (key: string, text: string) => el("span", {}, el("kbd", {}, key), ` ${text}`);
    const mustClick = !state.isCursorFree && !state.isCaptured;
    this.hint.hidden = this.isTouch || state.isCovered || state.isEditing || (state.hasWalked && !mustClick);
    this.hint.replaceChildren(
      state.isCaptured
        ? part("Esc", "free the mouse")
        : part(mustClick ? "Click" : "Right drag", "look around"),
      part("WASD", "walk"),
      part("Space", "jump"),
      ...state.gameKeys.slice(0, HINTED_KEYS).map(([keys, does]) => part(keys[0]!, does)),
      part("T", "chat"),
      part("M", "menu"),
    );
  }
}
