// The menu's slider for the room's time of day.

import type { Client } from "worldd-client";
import { el } from "../dom";

/** The server limits how fast a player sends, and a held arrow key makes many changes. */
const PAUSE_MILLIS = 600;

/** It sends `/time`, so it is for an operator. Gives the slider and its figure. */
export function clockSlider(client: Client): [HTMLInputElement, HTMLElement] {
  const { time } = client.environment;
  const slider = el("input", { type: "range", min: "0", max: "23.75", step: "0.25", value: String(time) });
  const figure = el("span", { className: "figure" }, clockText(time));
  let timer: number | undefined;
  let sentAt = -Infinity;
  const send = () => {
    [timer, sentAt] = [undefined, performance.now()];
    if (client.status.state === "connected") client.say(`/time ${clockText(slider.valueAsNumber)}`);
  };
  slider.oninput = () => (figure.textContent = clockText(slider.valueAsNumber));
  // Each command gets an answer in the chat, so a drag sends only where it ends.
  slider.onchange = () =>
    void (timer ??= window.setTimeout(send, Math.max(sentAt + PAUSE_MILLIS - performance.now(), 0)));
  return [slider, figure];
}

function clockText(hours: number): string {
  return [hours, (hours % 1) * 60].map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
}
