// The buttons under the right thumb: the viewer's own, and the game's actions.

import { arrange, el, setText } from "../dom";
import { publishSize, setStyle } from "../kit/hud/patch";
import type { GameAction } from "./actions";
import type { Hold } from "./controls";
import { glyph, type GlyphName } from "./glyphs";
import type { Kit } from "./kit";
import type { PointerContext } from "./mouse";
import { follow, looking } from "./touch";

export class Pad {
  readonly element = el("div", { className: "pad" });
  private readonly own: Record<"jump" | "crouch" | "place" | "use" | "break", HTMLElement>;
  /** By the names of their actions. Each lasts while that does, since a finger may be on it. */
  private buttons = new Map<string, HTMLElement>();
  private shown: unknown[] = [];

  constructor(
    private readonly context: PointerContext,
    private readonly kit: Kit,
  ) {
    this.own = {
      jump: this.ownButton("jump", "Jump", "jump"),
      crouch: this.ownButton("crouch", "Crouch", "crouch"),
      place: this.ownButton("place", "Place", "place"),
      use: this.ownButton("use", "Use", "place"),
      break: this.ownButton("break", "Break", "break"),
    };
    publishSize(this.element, "pad");
  }

  /** It is called in each frame, and touches the page only for a change. */
  update(): void {
    const { kit, own, buttons: before } = this;
    const state = [kit.actions.list, kit.builds, kit.takes("Mouse0"), kit.takes("Mouse2")] as const;
    if (state.every((part, at) => part === this.shown[at])) return;
    this.shown = [...state];
    const [actions, builds, hasLeft, hasRight] = state;
    this.buttons = new Map();
    for (const action of actions) {
      if (!(action.label || action.icon) || this.buttons.has(action.name)) continue;
      const button = before.get(action.name) ?? this.actionButton(action.name);
      this.buttons.set(action.name, button);
      this.dress(button, action);
    }
    const [first, ...others] = this.buttons.values();
    // They fill the pad from its lower right corner, so the game's first action is beside the jump.
    const all = [
      own.jump,
      first,
      own.crouch,
      !hasRight && (builds ? own.place : own.use),
      builds && !hasLeft && own.break,
      ...others,
    ].filter((button) => !!button);
    arrange(this.element, all);
    setStyle(this.element, "--pairs", String(Math.ceil(all.length / 2)));
  }

  private ownButton(name: GlyphName, label: string, what: Hold): HTMLElement {
    const { controls } = this.context;
    const element = el("button", { className: name, "aria-label": label, tabIndex: -1 }, glyph(name));
    follow(element, () => {
      controls.hold(`touch ${what}`, what);
      element.classList.add("down");
      return {
        end() {
          controls.release(`touch ${what}`);
          element.classList.remove("down");
        },
      };
    });
    return element;
  }

  /** A drag from it looks around, so that one thumb can aim and fire. */
  private actionButton(name: string): HTMLElement {
    const { actions, pictures } = this.kit;
    const element = el("button", { className: "action", tabIndex: -1 }, pictures.make(), el("span"));
    follow(element, (start) => {
      actions.press(`touch ${name}`, name);
      element.classList.add("down");
      return {
        move: looking(this.context, start).move,
        end() {
          actions.release(`touch ${name}`);
          element.classList.remove("down");
        },
      };
    });
    return element;
  }

  private dress(button: HTMLElement, { name, label, icon }: GameAction): void {
    button.ariaLabel = label || name;
    this.kit.pictures.show(button.querySelector("img")!, icon);
    setText(button.querySelector("span")!, label || name);
  }
}
