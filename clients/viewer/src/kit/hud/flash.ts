// `kit:flash` at the edges of the screen.

import type { Value } from "worldd-client";
import { el } from "../../dom";
import { parseColor, withDefaults } from "../values";

const FLASH = { is_screen: false, color: "", seconds: 0.15 };
const MAX_SECONDS = 10;

export class ScreenFlash {
  readonly element = el("div", { className: "kit-flash" });
  private fading: Animation | undefined;

  /** A new flash takes the place of the last. */
  show(command: Value): void {
    const { is_screen, color, seconds } = withDefaults(command, FLASH);
    if (!is_screen || seconds <= 0) return;
    this.element.style.color = parseColor(color) ? color : "#ffffff";
    this.fading?.cancel();
    const duration = 1000 * Math.min(seconds, MAX_SECONDS);
    this.fading = this.element.animate(
      { opacity: [1, 0], visibility: ["visible", "visible"] },
      { duration, easing: "ease-in" },
    );
  }
}
