// Joins the client, the stage, the devices, the overlay, the editor and the kit, and runs the frames.

import type { Client } from "worldd-client";
import type { Curtain } from "../page/curtain";
import { causeOf, type Notices } from "../page/notices";
import { CAMERAS, choose, type Settings } from "../page/settings";
import { Stage } from "../render/index";
import type { Pose } from "./camera";
import { type Action, Controls, followsLook, type Handlers } from "./controls";
import type { Aim, Editor, EditorContext } from "./editing";
import { Hands } from "./hands";
import { listenToKeyboard } from "./keyboard";
import { Kit } from "./kit";
import { CAMERA_NAMES, type Player } from "./menu";
import { listenToMouse, MouseLoan } from "./mouse";
import { Overlay } from "./overlay";
import { Viewpoint } from "./viewpoint";

export interface GameParts {
  canvas: HTMLCanvasElement;
  /** An empty element over the canvas. */
  root: HTMLElement;
  curtain: Curtain;
  notices: Notices;
  client: Client;
  settings: Settings;
  player: Player;
}

export class Game implements Handlers {
  readonly client: Client;
  readonly stage: Stage;
  readonly controls = new Controls();
  readonly hands: Hands;
  readonly kit: Kit;
  /** It is loaded only for a player who may use it. */
  editor: Editor | undefined;

  private readonly viewpoint: Viewpoint;
  private readonly loan: MouseLoan;
  private readonly overlay: Overlay;
  private readonly context: EditorContext;
  private editorLoad: Promise<void> | undefined;
  private lastMillis: number | undefined;
  /** Whether the last frame had the whole view. Between frames the client may hold chunks that the stage has not heard of. */
  private hadView = false;
  private hasWalked = false;
  private hasFailed = false;

  constructor(private readonly parts: GameParts) {
    const { canvas, root, client, settings, player, notices } = parts;
    const { controls } = this;
    const stage = new Stage(canvas, client);
    [this.client, this.stage] = [client, stage];
    const viewpoint = (this.viewpoint = new Viewpoint(client, stage, controls, settings));
    this.kit = new Kit({ client, stage, canvas, settings, viewpoint, aim: () => viewpoint.aim(this.aim()) });
    this.loan = new MouseLoan(canvas);
    const pointing = { canvas, controls, settings, game: this, editor: () => this.editor };
    this.overlay = new Overlay({ ...pointing, root, client, stage, player, kit: this.kit });
    this.context = {
      client,
      stage,
      root: this.overlay.editorRoot,
      token: player.token,
      aim: () => this.aim(),
      heldBlock: () => this.overlay.hotbar.held,
      fly: () => void (controls.isFlying = client.body.mayFly),
      notify: (text, kind) => notices.show(text, kind),
    };
    this.hands = new Hands(client, viewpoint, controls, this.context);
    listenToKeyboard(controls, this, pointing.editor);
    listenToMouse(pointing);
    canvas.focus();
    canvas.addEventListener("webglcontextlost", () => {
      const unpin = notices.pin(
        "The browser has stopped the graphics. Reload the page if they do not come back.",
      );
      canvas.addEventListener("webglcontextrestored", unpin, { once: true });
    });

    client.on("room", ({ name }) => {
      controls.isFlying = false;
      notices.show(`You are now in ${name}.`, "info", "room");
    });
    requestAnimationFrame(this.frame);
  }

  /** The camera in the last frame. */
  get pose(): Pose {
    return this.viewpoint.pose;
  }

  /** Turns the view, to a yaw of the world's and a pitch in radians. */
  face(yaw: number, pitch: number): void {
    this.viewpoint.face(yaw, pitch);
  }

  /** Whether the page is connected, has drawn every chunk of its view, and has the editor if it may. */
  isSettled(): boolean {
    const { client, stage } = this;
    const isReady = this.hadView && (!this.mayEdit || this.editor !== undefined);
    return isReady && client.status.state === "connected" && client.hasView && stage.stats.isSettled;
  }

  isCovered(): boolean {
    return this.parts.curtain.isShown || hasDialog();
  }

  isCursorFree(): boolean {
    return this.pointsWithCursor || this.kit.needsCursor;
  }

  chooseSlot(slot: number): void {
    if (this.kit.builds) this.overlay.hotbar.choose(slot);
  }

  stepSlot(by: number): void {
    if (this.kit.builds) this.overlay.hotbar.step(by);
  }

  act(action: Action): void {
    const { settings, notices } = this.parts;
    switch (action) {
      case "fly":
        if (this.client.body.mayFly) this.controls.isFlying = !this.controls.isFlying;
        else notices.show("This server does not let you fly.");
        return;
      case "camera":
        if (this.kit.setsCamera) return notices.show("This game chooses the camera.", "info", "camera");
        choose(settings, { camera: CAMERAS[(CAMERAS.indexOf(settings.camera) + 1) % CAMERAS.length] });
        return notices.show(CAMERA_NAMES[settings.camera], "info", "camera");
      case "nearer":
      case "farther":
        return this.viewpoint.rig.zoomBy(action === "nearer" ? -1 : 1);
      case "pick": {
        const { target } = this.hands;
        const key = target && this.client.world.block(target.cell, target.grid);
        return key && this.kit.builds ? this.overlay.hotbar.take(key) : undefined;
      }
      case "blocks":
        return this.kit.builds ? this.overlay.openPicker() : undefined;
      case "menu":
        return this.overlay.openMenu();
      case "chat":
      case "command":
        return this.overlay.openChat(action === "command" ? "/" : undefined);
      case "editor":
        if (this.mayEdit) void this.loadEditor().then(() => this.editor?.toggle());
        else
          notices.show('The editor is for the operator, who gets in by the link that "worldd link" prints.');
        return;
      case "debug":
        return choose(settings, { debug: !settings.debug });
      case "hud":
        settings.hud = !settings.hud;
        if (!settings.hud) notices.show("F1 brings the hotbar and the buttons back.");
    }
  }

  /** Whether the player points with the cursor, and not with the middle of the view. */
  private get pointsWithCursor(): boolean {
    return this.editor?.isOpen === true || !followsLook(this.viewpoint.view);
  }

  private get mayEdit(): boolean {
    const { isOperator, bulkEdits, undo } = this.client.rules;
    return isOperator || bulkEdits || undo;
  }

  private readonly frame = (nowMillis: number): void => {
    if (this.client.status.state === "closed") return;
    requestAnimationFrame(this.frame);
    try {
      this.advance(nowMillis);
    } catch (error) {
      // A lasting fault, such as a worker that did not load, would otherwise freeze the view without a word.
      if (!this.hasFailed) this.parts.notices.pin(`The viewer failed, so reload the page. ${causeOf(error)}`);
      this.hasFailed = true;
      throw error;
    }
  };

  private advance(nowMillis: number): void {
    const began = performance.now();
    const { client, stage, controls, hands, editor, kit, overlay, viewpoint } = this;
    const { settings } = this.parts;
    const seconds = (nowMillis - (this.lastMillis ?? nowMillis)) / 1000;
    this.lastMillis = nowMillis;

    const [isCovered, isEditing] = [this.isCovered(), editor?.isOpen === true];
    kit.prepare(isEditing);
    if (isCovered) for (const keys of [controls, kit]) keys.releaseAll();
    // Only a click can capture the mouse again, so it is kept while a cluster moves the player.
    const needsCursor = (isCovered && client.status.state !== "reconnecting") || this.isCursorFree();
    this.loan.update(needsCursor || hasDialog(), !isCovered && (kit.needsCursor || kit.setsCamera));
    const command = viewpoint.command();
    this.hasWalked ||= Boolean(command.right || command.forward);
    client.update(command);
    this.hadView = client.hasView;

    viewpoint.update(seconds);
    this.stage.showsHands = this.editor?.isOpen !== true;
    stage.horizonBlocks = settings.horizon;
    hands.update(this.aim(), kit.builds, seconds);
    if (!isEditing) stage.outline(settings.hud && kit.builds ? hands.target : undefined);
    kit.update(seconds);
    editor?.update(seconds);
    overlay.module.update(seconds);
    try {
      stage.draw(seconds);
    } catch (error) {
      // If the fault is the viewer's own after all, the next frame meets it again.
      if (!overlay.module.blame(error)) throw error;
    }
    controls.endFrame(seconds);
    overlay.show({ isCovered, isEditing, mayEdit: this.mayEdit, hasWalked: this.hasWalked });
    overlay.debug.count(seconds, performance.now() - began, hands.target);
    // Dropped files and the keys for undoing work while it is shut, so it can't wait to be opened.
    if (this.mayEdit && !this.editorLoad) void this.loadEditor();
  }

  private aim(): Aim {
    return this.viewpoint.sight(this.pointsWithCursor ? this.controls.cursor : [0, 0]);
  }

  private loadEditor(): Promise<void> {
    return (this.editorLoad ??= import("../build/index").then(
      ({ createEditor }) => void (this.editor = createEditor(this.context)),
      (error: unknown) =>
        void this.parts.notices.pin(`The editor did not load, so reload the page. ${causeOf(error)}`),
    ));
  }
}

function hasDialog(): boolean {
  return document.querySelector("dialog[open]") !== null;
}
