// Clicks, taps and drags on the HUD. It reads pointers, since a second finger makes no click while a thumb is down.

import { el } from "../../dom";

/** A press that moves less is no drag. */
const DRAG_PIXELS = 8;

export interface SlotPlace {
  widget: number;
  /** From 1. */
  slot: number;
}

interface Target {
  press(): void;
  /** Present for a slot. */
  place?: SlotPlace;
}

interface Press {
  pointer: number;
  button: HTMLButtonElement;
  start: PointerEvent;
  /** What follows the pointer once it drags. */
  ghost?: HTMLElement;
  over?: HTMLButtonElement;
}

export class Pressing {
  private readonly targets = new WeakMap<Element, Target>();
  private current: Press | undefined;

  constructor(
    private readonly root: HTMLElement,
    private readonly drop: (from: SlotPlace, onto: SlotPlace) => void,
  ) {
    root.addEventListener("pointerdown", (event) => this.begin(event));
    addEventListener("pointermove", (event) => this.move(event));
    addEventListener("pointerup", (event) => this.end(event));
    addEventListener(
      "pointercancel",
      ({ pointerId }) => pointerId === this.current?.pointer && this.cancel(),
    );
    addEventListener("blur", () => this.cancel());
    // A button with the focus would take the next Space.
    root.addEventListener("mousedown", (event) => event.preventDefault());
    root.addEventListener("contextmenu", (event) => event.preventDefault());
    root.addEventListener("click", (event) => {
      const button = this.buttonOf(event.target);
      // Only a key or a screen reader clicks with no pointer.
      if (button && event.detail === 0 && !(event as PointerEvent).pointerType)
        this.targets.get(button)!.press();
    });
  }

  /** Makes a button work, unless it is `aria-disabled`. A `disabled` one would swallow the release of a held mouse. */
  add<T extends HTMLButtonElement>(button: T, press: () => void, place?: SlotPlace): T {
    this.targets.set(button, { press, place });
    return button;
  }

  /** Gives up a press whose button has gone or been hidden. */
  update(): void {
    if (this.current && (!this.current.button.isConnected || this.root.hidden)) this.cancel();
  }

  private begin(event: PointerEvent): void {
    const button = this.buttonOf(event.target);
    if (!button || event.button !== 0) return;
    // Otherwise a tap goes on as a click, to whatever is there by then.
    if (event.pointerType !== "mouse") event.preventDefault();
    this.cancel();
    this.current = { pointer: event.pointerId, button, start: event };
    button.classList.add("down");
  }

  private move({ pointerId, clientX, clientY }: PointerEvent): void {
    const press = this.current;
    if (press?.pointer !== pointerId) return;
    const { button, start } = press;
    if (!press.ghost) {
      const hasMoved = Math.hypot(clientX - start.clientX, clientY - start.clientY) > DRAG_PIXELS;
      if (!hasMoved || !button.classList.contains("filled")) return;
      const content = [...button.childNodes].map((child) => child.cloneNode(true));
      press.ghost = this.root.appendChild(el("div", { className: "kit-slot kit-ghost" }, ...content));
      press.ghost.style.width = press.ghost.style.height = `${button.offsetWidth}px`;
      button.classList.replace("down", "lifted");
    }
    Object.assign(press.ghost.style, { left: `${clientX}px`, top: `${clientY}px` });
    press.over?.classList.remove("over");
    const over = this.buttonOf(document.elementFromPoint(clientX, clientY));
    press.over = over && over !== button && this.targets.get(over)!.place ? over : undefined;
    press.over?.classList.add("over");
  }

  private end(event: PointerEvent): void {
    const press = this.current;
    if (press?.pointer !== event.pointerId) return;
    this.move(event);
    this.cancel();
    const target = this.targets.get(press.button)!;
    if (!this.buttonOf(press.button)) return;
    if (press.over) return this.drop(target.place!, this.targets.get(press.over)!.place!);
    // A finger that has wobbled within one slot still means a tap.
    if (this.buttonOf(document.elementFromPoint(event.clientX, event.clientY)) === press.button)
      target.press();
  }

  private cancel(): void {
    this.current?.button.classList.remove("down", "lifted");
    this.current?.over?.classList.remove("over");
    this.current?.ghost?.remove();
    this.current = undefined;
  }

  private buttonOf(target: EventTarget | null): HTMLButtonElement | undefined {
    const button = target instanceof Element ? target.closest("button") : null;
    return button && button.ariaDisabled !== "true" && this.targets.has(button) ? button : undefined;
  }
}
