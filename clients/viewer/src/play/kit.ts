// Does what a game asks by the kit's traits and commands: its keys, its camera, its HUD and its sound.

import { type Client, type Fields, type Value, type Vec3, WorlddError } from "worldd-client";
import { el } from "../dom";
import { GameAssets } from "../kit/assets";
import { ScreenFlash } from "../kit/hud/flash";
import { GameHud } from "../kit/hud/hud";
import { Pictures } from "../kit/hud/pictures";
import { Sounds } from "../kit/sound/sounds";
import { airOf, VOLUME, type Volume, weightAt } from "../kit/sound/volumes";
import { traitOf, withDefaults } from "../kit/values";
import { hasKit, TraitWatch } from "../kit/watch";
import type { Settings } from "../page/settings";
import { fogOf } from "../render/daylight";
import type { Stage } from "../render/index";
import { ACTION, Actions } from "./actions";
import type { GameKeys } from "./controls";
import { gameKeys, type KeyLine } from "./keys";
import { SHOT, type Viewpoint } from "./viewpoint";

const CONTROLS = { actions: [] as Value[], builds: true };
const MAX_ACTIONS = 64;

export interface KitParts {
  client: Client;
  stage: Stage;
  canvas: HTMLCanvasElement;
  settings: Settings;
  viewpoint: Viewpoint;
  /** From the player's eye to what they point at. */
  aim(): Vec3;
}

/** In a game without the kit, and while the editor is open, it asks for nothing. */
export class Kit implements GameKeys {
  readonly element: HTMLElement;
  readonly actions: Actions;
  readonly pictures: Pictures;
  readonly sounds: Sounds;
  builds = true;
  private readonly hud: GameHud;
  private readonly volumes: TraitWatch<Volume>;
  /** The player's, which outlast the moment in which a room is rebuilt. */
  private traits: Record<string, Fields | undefined> = {};
  /** Those that are in force. */
  private applied: object | undefined;
  private isEditing = false;

  constructor(private readonly parts: KitParts) {
    const { client, viewpoint, aim } = parts;
    const flash = new ScreenFlash();
    this.pictures = new Pictures(GameAssets.of(client));
    this.actions = new Actions((name, phase) => this.send("kit:action", { name, phase, aim: aim() }));
    this.hud = new GameHud(client, this.pictures, (press) => this.send("kit:press", press));
    this.sounds = new Sounds(client);
    this.volumes = new TraitWatch(client, "kit:volume", (fields) => withDefaults(fields, VOLUME));
    this.element = el("div", { className: "layer" }, flash.element, this.hud.element);
    client.on("room", () => {
      this.actions.forget();
      this.traits = {};
    });
    client.on("command", ({ name, value }) => {
      if (this.isEditing) return;
      if (name === "kit:flash") flash.show(value);
      // A hidden page has no frames in which to use it up.
      else if (name === "kit:shake" && !document.hidden) viewpoint.shake.add(value, viewpoint.pivot);
    });
  }

  get isInUse(): boolean {
    return hasKit(this.parts.client);
  }

  get setsCamera(): boolean {
    return this.parts.viewpoint.gameView !== undefined;
  }

  get needsCursor(): boolean {
    return this.hud.needsCursor;
  }

  /** What the game's keys do. */
  get keyLines(): KeyLine[] {
    const toggles = this.isEditing
      ? []
      : [...this.hud.toggles.labels].map(([key, label]) => ({ key, label }));
    return gameKeys([
      ...this.actions.list.map(({ key, label, name }) => ({ key, label: label || name })),
      ...toggles,
    ]);
  }

  takes(key: string): boolean {
    return this.actions.takes(key) || (!this.isEditing && this.hud.toggles.labels.has(key));
  }

  press(key: string): void {
    if (!this.hud.element.hidden) this.hud.toggles.toggle(key);
    this.actions.pressKey(key);
  }

  release(key: string): void {
    this.actions.release(key);
  }

  releaseAll(): void {
    this.actions.releaseAll();
  }

  closeWidgets(): boolean {
    return !this.hud.element.hidden && this.hud.toggles.closeAll();
  }

  /** Reads what the game asks of the player's controls and camera. It comes first in a frame. */
  prepare(isEditing: boolean): void {
    this.isEditing = isEditing;
    this.traits = this.parts.client.world.player?.traits ?? this.traits;
    const traits = isEditing ? undefined : this.traits;
    if (traits === this.applied) return;
    this.applied = traits;
    const { actions, builds } = traitOf(traits && { traits }, "kit:controls", CONTROLS) ?? CONTROLS;
    this.builds = builds;
    this.actions.offer(actions.slice(0, MAX_ACTIONS).map((action) => withDefaults(action, ACTION)));
    this.parts.viewpoint.shot = traitOf(traits && { traits }, "kit:camera", SHOT) ?? SHOT;
  }

  /** It comes once the camera is placed, and before the frame is drawn. */
  update(seconds: number): void {
    const { client, stage, canvas, settings, viewpoint } = this.parts;
    const { pivot, pose, inside } = viewpoint;
    this.actions.update(seconds);

    const { environment } = client;
    const around = this.volumes.all.map(({ node, value: volume }) => {
      const frame = client.shown(node);
      return { volume, weight: frame ? weightAt(pivot, volume, frame) : 0 };
    });
    const air = airOf(around, { fog: fogOf(environment), fogDistance: environment.fogDistance });
    stage.fog = air.fog;
    this.sounds.update({ position: pivot, yaw: pose.yaw }, air, settings.volume, seconds);

    const { rotation, fov } = stage.camera;
    const isShown = settings.hud && !this.isEditing && this.isInUse;
    const [width, height] = isShown ? [canvas.clientWidth, canvas.clientHeight] : [0, 0];
    const hadCursor = this.needsCursor;
    this.hud.update(isShown, {
      eye: pose.eye,
      yaw: rotation.y,
      pitch: rotation.x,
      fov,
      width,
      height,
      inside,
    });
    if (this.needsCursor && !hadCursor) this.releaseAll();
  }

  private send(command: string, value: Fields): void {
    try {
      this.parts.client.send(command, value);
    } catch (error) {
      if (!(error instanceof WorlddError)) throw error;
      // The curtain tells of a lost connection.
      if (error.code === "invalid") console.warn(error.message);
    }
  }
}
