import type { Settings } from "../page/settings";
import type { Controls, Handlers } from "./controls";
import type { Editor } from "./editing";

const [LEFT, MIDDLE, RIGHT] = [0, 1, 2];
const RADIANS_PER_PIXEL = 0.0025;
/** A dragging cursor stops at the window's edge, so it turns the view faster. */
const DRAG_GAIN = 2;
/** A press that moves less is a click. */
export const CLICK_PIXELS = 6;
/** A touchpad reports a notch's worth in many small parts. */
const NOTCH_PIXELS = 50;

export interface PointerContext {
  canvas: HTMLCanvasElement;
  controls: Controls;
  settings: Settings;
  game: Handlers;
  editor(): Editor | undefined;
}

export function pointAt({ canvas, controls }: PointerContext, { clientX, clientY }: MouseEvent): void {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  controls.cursor = [(2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height];
}

/** A captured mouse looks around by moving. A free one points, and looks around by dragging with the right button. */
export function listenToMouse(context: PointerContext): void {
  const { canvas, controls, settings, game, editor } = context;
  const isCaptured = () => document.pointerLockElement === canvas;
  /** How far the mouse has moved with the right button down. */
  let dragged: number | undefined;
  let canCapture = "requestPointerLock" in canvas;
  let hasCaptured = false;
  let scrolled = 0;
  const editing = new Set<number>();

  function press(button: number): void {
    if (editor()?.press(button)) editing.add(button);
    else if (game.kit.needsCursor) game.kit.closeWidgets();
    else if (game.kit.takes(`Mouse${button}`)) game.kit.press(`Mouse${button}`);
    else if (button === MIDDLE) game.act("pick");
    else if (button === LEFT) controls.hold(`mouse ${button}`, "break");
    else if (button === RIGHT) controls.hold(`mouse ${button}`, "place");
  }

  function release(button: number): void {
    if (editing.delete(button)) editor()?.release(button);
    controls.release(`mouse ${button}`);
    game.kit.release(`Mouse${button}`);
  }

  // Unlike pointer events, these tell of a second button that is pressed while the first is down.
  canvas.addEventListener("mousedown", (event) => {
    event.preventDefault();
    canvas.focus();
    if (isCaptured()) return press(event.button);
    pointAt(context, event);
    const isPointing = game.isCursorFree() && !game.kit.needsCursor;
    if (event.button === RIGHT && !(isPointing && game.kit.takes("Mouse2"))) dragged = 0;
    else if (game.isCursorFree() || !canCapture) press(event.button);
    else captureMouse(canvas);
  });
  addEventListener("mouseup", ({ button }) => {
    if (button === RIGHT) {
      if (dragged !== undefined && dragged < CLICK_PIXELS) press(RIGHT);
      dragged = undefined;
    }
    release(button);
  });
  addEventListener("mousemove", (event) => {
    const turn = (gain: number) => {
      const scale = gain * RADIANS_PER_PIXEL * settings.sensitivity;
      controls.turn(event.movementX * scale, event.movementY * scale);
    };
    if (isCaptured()) return turn(1);
    pointAt(context, event);
    if (dragged === undefined) return;
    dragged += Math.hypot(event.movementX, event.movementY);
    if (dragged >= CLICK_PIXELS) turn(DRAG_GAIN);
  });
  canvas.addEventListener(
    "wheel",
    (event) => {
      if (event.ctrlKey) return;
      event.preventDefault();
      // With Shift down, browsers turn the wheel sideways.
      scrolled +=
        (event.deltaY || event.deltaX) * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : NOTCH_PIXELS);
      if (Math.abs(scrolled) < NOTCH_PIXELS) return;
      const notch = Math.sign(scrolled);
      scrolled = 0;
      if (!editor()?.wheel(notch)) game.stepSlot(notch);
    },
    { passive: false },
  );
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  addEventListener("blur", () => {
    dragged = undefined;
    editing.forEach(release);
  });
  document.addEventListener("pointerlockchange", () => {
    hasCaptured ||= isCaptured();
    canCapture = true;
  });
  // A frame may forbid it for good. Browsers also refuse for a moment after Escape.
  document.addEventListener("pointerlockerror", () => (canCapture = hasCaptured));
}

/** Frees a captured mouse while the cursor is needed. One that a game has freed is taken back afterwards. */
export class MouseLoan {
  private isOwed = false;

  constructor(private readonly canvas: HTMLCanvasElement) {}

  /** It is called in each frame. */
  update(needsCursor: boolean, isForGame: boolean): void {
    if (needsCursor && document.pointerLockElement) {
      this.isOwed = isForGame;
      document.exitPointerLock();
    } else if (!needsCursor && this.isOwed) {
      this.isOwed = false;
      captureMouse(this.canvas);
    }
  }
}

/** Asks for the mouse. A refusal arrives as `pointerlockerror`, and some browsers return no promise. */
export function captureMouse(canvas: HTMLCanvasElement): void {
  Promise.resolve(canvas.requestPointerLock?.()).catch(() => {});
}
