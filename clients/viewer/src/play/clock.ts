// The menu's controls for the room's time of day.

import type { Client } from "worldd-client";
import { el } from "../dom";

/** A day that the menu lets pass takes twenty minutes. */
const DAY_SECONDS = 20 * 60;
/** The server takes two messages a second, and a slider makes many more. */
const PAUSE_MILLIS = 600;

/** They send `/time`, so they are for a player who may use that. */
export function clockControls(client: Client) {
  const { time, daySeconds } = client.environment;
  const slider = el("input", { type: "range", min: "0", max: "23.75", step: "0.25", value: String(time) });
  const figure = el("span", { className: "figure" }, clockText(time));
  const passes = el("input", { type: "checkbox", checked: daySeconds > 0 });
  /** What the slider was moved to, until that is sent. */
  let hour: number | undefined;
  let timer: number | undefined;
  let sentAt = -Infinity;
  const send = () => {
    const length = passes.checked ? client.environment.daySeconds || DAY_SECONDS : 0;
    const hours = hour ?? Math.floor(client.environment.time * 100) / 100;
    [hour, timer, sentAt] = [undefined, undefined, performance.now()];
    if (client.status.state === "connected") client.say(`/time ${hours} ${length}`);
  };
  const sendSoon = () =>
    void (timer ??= window.setTimeout(send, Math.max(sentAt + PAUSE_MILLIS - performance.now(), 0)));
  slider.oninput = () => (figure.textContent = clockText(slider.valueAsNumber));
  // Each command gets an answer in the chat, so a drag sends only where it ends.
  slider.onchange = () => {
    hour = slider.valueAsNumber;
    sendSoon();
  };
  passes.onchange = sendSoon;
  return { slider, figure, passes };
}

function clockText(hours: number): string {
  return [hours, (hours % 1) * 60].map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
}
