import { el } from "../dom";
import { CLICK_PIXELS, pointAt, type PointerContext } from "./mouse";

const RADIANS_PER_PIXEL = 0.006;
/** In shares of the stick's radius: it rests within the first, and sprints beyond the second. */
const DEAD_ZONE = 0.15;
const SPRINT_ZONE = 1.3;
/** A finger wobbles more than a mouse. */
const TAP_PIXELS = 2 * CLICK_PIXELS;

/** Makes the view a look pad, and returns the stick beside the buttons. Each follows a finger of its own. */
export function touchControls(context: PointerContext, buttons: HTMLElement): HTMLElement {
  lookPad(context);
  return el("div", { className: "touch" }, stick(context), buttons);
}

function stick({ controls }: PointerContext): HTMLElement {
  const knob = el("div", { className: "knob" });
  const base = el("div", { className: "stick", role: "img", "aria-label": "Walking stick" }, knob);
  const move = ({ clientX, clientY }: PointerEvent) => {
    const { left, top, width } = base.getBoundingClientRect();
    const radius = width / 2;
    const [x, y] = [(clientX - left) / radius - 1, (clientY - top) / radius - 1];
    const reach = Math.hypot(x, y);
    const scale = reach < DEAD_ZONE ? 0 : 1 / Math.max(1, reach);
    controls.push("stick", x * scale, -y * scale);
    if (reach > SPRINT_ZONE) controls.hold("stick's rim", "sprint");
    else controls.release("stick's rim");
    knob.style.translate = `${x * scale * radius}px ${y * scale * radius}px`;
  };
  const end = () => {
    controls.release("stick");
    controls.release("stick's rim");
    knob.style.translate = "";
  };
  follow(base, (start) => {
    move(start);
    return { move, end };
  });
  return base;
}

/** Turns the view with a finger, once that has moved too far for a tap. */
export function looking({ controls, settings }: PointerContext, start: PointerEvent) {
  let last = start;
  const look = {
    isDrag: false,
    move(event: PointerEvent) {
      look.isDrag ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > TAP_PIXELS;
      if (!look.isDrag) return;
      const scale = RADIANS_PER_PIXEL * settings.sensitivity;
      controls.turn((event.clientX - last.clientX) * scale, (event.clientY - last.clientY) * scale);
      last = event;
    },
  };
  return look;
}

/** A drag looks around. A tap points: in the editor it is a click, and where nobody builds it uses what is there. */
function lookPad(context: PointerContext): void {
  const { canvas, controls, game, editor } = context;
  follow(canvas, (start) => {
    const look = looking(context, start);
    return {
      move: look.move,
      end(event) {
        if (look.isDrag || event.type !== "pointerup") return;
        pointAt(context, event);
        // No mouse event follows to do this, and a field that kept the focus would keep the keyboard up.
        canvas.focus();
        if (game.kit.needsCursor) game.kit.closeWidgets();
        else if (!game.kit.builds && !game.kit.takes("Mouse2")) {
          controls.hold("tap", "place");
          controls.release("tap");
        }
        const open = editor();
        if (!open?.isOpen) return;
        // No move came before this click, so the editor has yet to see where the cursor is.
        open.update(0);
        if (open.press(0)) open.release(0);
      },
    };
  });
}

interface Gesture {
  move?(event: PointerEvent): void;
  end(event: PointerEvent): void;
}

/** Follows one finger at a time from an element, wherever it goes. */
export function follow(element: HTMLElement, begin: (event: PointerEvent) => Gesture): void {
  let isFollowing = false;
  element.addEventListener("pointerdown", (start) => {
    if (start.pointerType === "mouse") return;
    // Otherwise the browser adds mouse events.
    start.preventDefault();
    if (isFollowing) return;
    isFollowing = true;
    const [gesture, following] = [begin(start), new AbortController()];
    const listen = (event: PointerEvent) => {
      if (event.pointerId !== start.pointerId) return;
      if (event.type === "pointermove") return gesture.move?.(event);
      following.abort();
      isFollowing = false;
      gesture.end(event);
    };
    // On the window, since a game may take a button away from under the finger.
    for (const type of ["pointermove", "pointerup", "pointercancel"] as const) {
      addEventListener(type, listen, { signal: following.signal });
    }
  });
  element.addEventListener("contextmenu", (event) => event.preventDefault());
}
