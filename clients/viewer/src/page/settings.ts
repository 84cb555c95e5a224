import { recall, remember } from "./storage";

export const CAMERAS = ["first", "third", "top", "side"] as const;
export type CameraKind = (typeof CAMERAS)[number];

/** No server sends more. */
const MAX_HORIZON = 8192;

/** What the player has chosen. */
export interface Settings {
  camera: CameraKind;
  /** The view distance, in chunks. */
  radius: number;
  /** How far the land beyond the view is drawn, in blocks, or 0 for not at all. */
  horizon: number;
  /** How fast the view turns, where 1 is the usual. */
  sensitivity: number;
  /** How loud a game is, from 0 to 1. */
  volume: number;
  /** Whether the overlay of figures shows. */
  debug: boolean;
  /** Whether the hotbar, the buttons and the hints show. It is never saved. */
  hud: boolean;
}

/** The settings to start with: the address's parameters, or else those that were saved, or else the defaults. */
export function loadSettings(
  params: URLSearchParams,
  saved: unknown = recall("localStorage", "settings"),
): Settings {
  const kept: Partial<Record<keyof Settings, unknown>> = Object(saved);
  const given = (name: string) => Number.parseFloat(params.get(name) ?? "");
  const camera = [params.get("camera"), kept.camera].find((it): it is CameraKind =>
    CAMERAS.some((kind) => kind === it),
  );
  return {
    camera: camera ?? "first",
    radius: Math.round(within(1, 32, given("radius"), kept.radius) ?? 8),
    horizon: Math.round(
      within(0, MAX_HORIZON, params.get("horizon") === "off" ? 0 : given("horizon"), kept.horizon) ?? 2048,
    ),
    sensitivity: within(0.2, 3, kept.sensitivity) ?? 1,
    volume: within(0, 1, given("volume"), kept.volume) ?? 0.8,
    debug: params.has("debug") ? params.get("debug") !== "0" : kept.debug === true,
    hud: params.get("hud") !== "0",
  };
}

/** The distances that a menu offers, with the present one, for a server that sends up to `most`. */
export function horizonChoices(present: number, most: number): number[] {
  const choices = [0, 1024, 2048, 4096, MAX_HORIZON, present].map((blocks) => Math.min(blocks, most));
  return [...new Set(choices)].sort((a, b) => a - b);
}

/** Applies a choice and saves it. The address loses its say in it, or a reload would undo the choice. */
export function choose(settings: Settings, choice: Partial<Settings>): void {
  Object.assign(settings, choice);
  remember("localStorage", "settings", { ...Object(recall("localStorage", "settings")), ...choice });
  Object.keys(choice).forEach(dropParameter);
}

export function dropParameter(name: string): void {
  const url = new URL(location.href);
  if (!url.searchParams.has(name)) return;
  url.searchParams.delete(name);
  history.replaceState(null, "", url);
}

/** The first of the values that is a number, moved into the range. */
function within(least: number, most: number, ...values: unknown[]): number | undefined {
  const value = values.find((it): it is number => Number.isFinite(it));
  return value === undefined ? undefined : Math.min(most, Math.max(least, value));
}
