import type { Client } from "worldd-client";
import { type Child, el } from "../dom";
import { keyControls, nameForm } from "../page/account";
import { logOut } from "../page/login";
import type { Profile } from "../page/profile";
import { CAMERAS, type CameraKind, choose, horizonChoices, type Settings } from "../page/settings";
import { clockControls } from "./clock";
import { type KeyLine, ownKeys } from "./keys";
import type { Kit } from "./kit";
import { sheet } from "./sheet";

export const CAMERA_NAMES: Record<CameraKind, string> = {
  first: "First person",
  third: "Third person",
  top: "Top-down",
  side: "From the side",
};

/** Who is playing, and where. */
export interface Player {
  profile: Profile;
  token: string | undefined;
  /** The host that served the page. In a cluster, the player may be on another. */
  server: URL;
  /** Forgets the chunks and tiles that the browser has kept. */
  clearCache(): Promise<void>;
}

/** The player's name, the settings and the list of keys. */
export class Menu {
  private readonly body = el("div", { className: "scroll" });
  readonly element = sheet("Menu", this.body);

  constructor(
    private readonly client: Client,
    private readonly settings: Settings,
    private readonly player: Player,
    private readonly kit: Kit,
  ) {}

  /** It is made anew, because keys change the settings too, and the time of day moves on. */
  open(): void {
    const lists = [this.kit.keyLines, ownKeys(this.kit)].filter((lines) => lines.length > 0);
    this.body.replaceChildren(this.who(), ...this.choices(), ...lists.map(keyList));
    this.element.showModal();
  }

  private who(): HTMLElement {
    const { profile, token } = this.player;
    const { isOperator } = this.client.rules;
    const leave = () => {
      logOut();
      location.reload();
    };
    const standing = isOperator ? "the operator" : token ? "logged in" : "a guest";
    return el(
      "div",
      {},
      nameForm(profile),
      // With a signed token, the key does not say who plays.
      (!token || this.client.playerId === profile.identity.playerId) && keyControls(profile),
      el(
        "p",
        { className: "muted standing" },
        el("span", {}, `You are ${standing} in the room ${this.client.room}.`),
        isOperator && this.dashboardLink(),
        token && el("button", { type: "button", onclick: leave }, "Log out"),
      ),
    );
  }

  private dashboardLink(): HTMLElement {
    const url = new URL("dashboard", this.client.url);
    const onclick = (event: Event) => {
      if (url.origin === location.origin) return;
      // Another host's page can't read this tab's token. It stays out of the link, which may be copied.
      event.preventDefault();
      location.assign(`${url.href}#token=${encodeURIComponent(this.player.token ?? "")}`);
    };
    return el("a", { href: url.href, onclick }, "Dashboard");
  }

  private choices(): HTMLElement[] {
    const { settings, client, kit } = this;
    const camera = el(
      "select",
      { value: settings.camera, onchange: () => choose(settings, { camera: camera.value as CameraKind }) },
      ...CAMERAS.map((value) => el("option", { value }, CAMERA_NAMES[value])),
    );
    const slider = (
      key: "radius" | "sensitivity" | "volume",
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
    const { maxHorizon } = client.rules;
    const horizon = el(
      "select",
      {
        value: String(Math.min(settings.horizon, maxHorizon)),
        disabled: maxHorizon === 0,
        onchange: () => choose(settings, { horizon: Number(horizon.value) }),
      },
      ...horizonChoices(settings.horizon, maxHorizon).map((blocks) =>
        el("option", { value: String(blocks) }, blocks ? `${blocks.toLocaleString("en")} m` : "Off"),
      ),
    );
    const debug = el("input", { type: "checkbox", checked: settings.debug });
    debug.onchange = () => choose(settings, { debug: debug.checked });
    const clock = client.rules.isOperator && clockControls(client);
    return [
      row(
        "Camera",
        kit.setsCamera ? el("select", { disabled: true }, el("option", {}, "The game's")) : camera,
      ),
      row(
        "View distance",
        ...slider("radius", [1, client.rules.maxViewRadius, 1], (chunks) => `${16 * chunks} m`),
      ),
      row("Horizon", horizon),
      ...(clock ? [row("Time of day", clock.slider, clock.figure), row("Time passes", clock.passes)] : []),
      row("Look speed", ...slider("sensitivity", [0.2, 3, 0.1], (speed) => `×${speed.toFixed(1)}`)),
      ...(kit.isInUse
        ? [row("Volume", ...slider("volume", [0, 1, 0.05], (share) => `${Math.round(100 * share)}%`))]
        : []),
      row("Debug figures", debug),
      this.cacheRow(),
    ];
  }

  private cacheRow(): HTMLElement {
    const note = el("span", { className: "muted", role: "status" });
    const onclick = () =>
      this.player.clearCache().then(
        () => (note.textContent = "Cleared."),
        () => (note.textContent = "The browser does not allow it."),
      );
    return row(
      "Kept chunks",
      el("button", { type: "button", "aria-label": "Clear kept chunks", onclick }, "Clear"),
      note,
    );
  }
}

function keyList(lines: KeyLine[]): HTMLElement {
  const items = lines.map(([keys, does]) =>
    el("div", {}, el("dt", {}, ...keys.map((key) => el("kbd", {}, key))), el("dd", {}, does)),
  );
  return el("dl", { className: "keys" }, ...items);
}

function row(label: string, control: Child, ...after: Child[]): HTMLElement {
  return el("div", { className: "row" }, el("label", {}, el("span", {}, label), control), ...after);
}
