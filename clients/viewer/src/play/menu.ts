import type { Client } from "worldd-client";
import { type Child, el } from "../dom";
import { logOut } from "../page/login";
import { cleanName } from "../page/profile";
import { CAMERAS, type CameraKind, choose, dropParameter, type Settings } from "../page/settings";
import { clockControls } from "./clock";
import { sheet } from "./sheet";

export const CAMERA_NAMES: Record<CameraKind, string> = {
  first: "First person",
  third: "Third person",
  top: "Top-down",
  side: "From the side",
};

const KEYS: [keys: string[], does: string][] = [
  [["W", "A", "S", "D"], "walk"],
  [["Space"], "jump, or go up"],
  [["Shift"], "sprint"],
  [["C"], "crouch, or go down"],
  [["F"], "fly"],
  [["Left click"], "break"],
  [["Right click"], "place, or use"],
  [["Q"], "take the block in sight"],
  [["1–9", "Wheel"], "hotbar"],
  [["E"], "all blocks"],
  [["V"], "camera"],
  [["−", "="], "camera's distance"],
  [["T", "/"], "chat; a command"],
  [["B"], "editor"],
  [["F1", "F3"], "hide all; figures"],
];

/** Who is playing, and where. */
export interface Player {
  name: string;
  token: string | undefined;
  server: URL;
  /** Saves a name for the next login. */
  rename(name: string): void;
}

/** The player's name, the settings and the list of keys. */
export class Menu {
  private readonly body = el("div", { className: "scroll" });
  readonly element = sheet("Menu", this.body);

  constructor(
    private readonly client: Client,
    private readonly settings: Settings,
    private readonly player: Player,
  ) {}

  /** It is made anew, because keys change the settings too, and the time of day moves on. */
  open(): void {
    const keys = KEYS.map(([keys, does]) =>
      el("div", {}, el("dt", {}, ...keys.map((key) => el("kbd", {}, key))), el("dd", {}, does)),
    );
    this.body.replaceChildren(this.who(), ...this.choices(), el("dl", { className: "keys" }, ...keys));
    this.element.showModal();
  }

  private who(): HTMLElement {
    const { name, rename } = this.player;
    const field = el("input", { value: name, maxLength: 64, required: true, spellcheck: false });
    const { isOperator } = this.client.rules;
    // A name and a token are given at the login, so a change of either joins again.
    const onsubmit = (event: Event) => {
      event.preventDefault();
      field.value = cleanName(field.value) || name;
      if (field.value === name) return;
      rename(field.value);
      dropParameter("name");
      location.reload();
    };
    const leave = () => {
      logOut();
      location.reload();
    };
    return el(
      "form",
      { onsubmit },
      row("Name", field, el("button", {}, "Rename")),
      el(
        "p",
        { className: "muted standing" },
        `You are ${isOperator ? "the operator" : "a guest"} in the room ${this.client.room}.`,
        isOperator && el("button", { type: "button", onclick: leave }, "Log out"),
      ),
    );
  }

  private choices(): HTMLElement[] {
    const { settings, client } = this;
    const camera = el(
      "select",
      { value: settings.camera, onchange: () => choose(settings, { camera: camera.value as CameraKind }) },
      ...CAMERAS.map((value) => el("option", { value }, CAMERA_NAMES[value])),
    );
    const slider = (
      key: "radius" | "sensitivity",
      range: number[],
      show: (value: number) => string,
    ): [Child, Child] => {
      const [min, max, step] = range.map(String);
      const input = el("input", { type: "range", min, max, step, value: String(settings[key]) });
      const output = el("span", { className: "figure" }, show(input.valueAsNumber));
      input.oninput = () => {
        choose(settings, { [key]: input.valueAsNumber });
        output.textContent = show(input.valueAsNumber);
        if (key === "radius") client.setViewRadius(settings.radius);
      };
      return [input, output];
    };
    const debug = el("input", { type: "checkbox", checked: settings.debug });
    debug.onchange = () => choose(settings, { debug: debug.checked });
    const clock = client.rules.isOperator && clockControls(client);
    return [
      row("Camera", camera),
      row(
        "View distance",
        ...slider("radius", [1, client.rules.maxViewRadius, 1], (chunks) => `${16 * chunks} m`),
      ),
      ...(clock ? [row("Time of day", clock.slider, clock.figure), row("Time passes", clock.passes)] : []),
      row("Look speed", ...slider("sensitivity", [0.2, 3, 0.1], (speed) => `×${speed.toFixed(1)}`)),
      row("Debug figures", debug),
    ];
  }
}

function row(label: string, control: Child, ...after: Child[]): HTMLElement {
  return el("div", { className: "row" }, el("label", {}, el("span", {}, label), control), ...after);
}
