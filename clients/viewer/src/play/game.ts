// Joins the client, the stage, the devices, the chat, the editor, the kit and the game's module, and runs the frames.

import type { Client } from "worldd-client";
import { Chat } from "../chat/chat";
import { el } from "../dom";
import { ModuleHost } from "../module/host";
import type { Curtain } from "../page/curtain";
import { FaultPanel } from "../page/faults";
import { causeOf, type Notices } from "../page/notices";
import { CAMERAS, choose, type Settings } from "../page/settings";
import { Stage } from "../render/index";
import type { Pose } from "./camera";
import { type Action, Controls, followsLook, type Handlers } from "./controls";
import { DebugOverlay } from "./debug";
import type { Aim, Editor, EditorContext } from "./editing";
import { Hands } from "./hands";
import { Hotbar } from "./hotbar";
import { Hud } from "./hud";
import { listenToKeyboard } from "./keyboard";
import { Kit } from "./kit";
import { CAMERA_NAMES, Menu, type Player } from "./menu";
import { captureMouse, listenToMouse, MouseLoan } from "./mouse";
import { Pad } from "./pad";
import { Picker } from "./picker";
import { touchControls } from "./touch";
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
  private readonly pad: Pad;
  private readonly hotbar: Hotbar;
  private readonly picker: Picker;
  private readonly menu: Menu;
  private readonly debug: DebugOverlay;
  private readonly hud: Hud;
  private readonly chat: Chat;
  private readonly module: ModuleHost;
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
    this.hotbar = new Hotbar(client, stage);
    this.context = {
      client,
      stage,
      root: el("div", { className: "layer" }),
      token: player.token,
      aim: () => this.aim(),
      heldBlock: () => this.hotbar.held,
      notify: (text, kind) => notices.show(text, kind),
    };
    const viewpoint = (this.viewpoint = new Viewpoint(client, stage, controls, settings));
    this.kit = new Kit({ client, stage, canvas, settings, viewpoint, aim: () => viewpoint.aim(this.aim()) });
    this.loan = new MouseLoan(canvas);
    this.hands = new Hands(client, viewpoint, controls, this.context);
    this.picker = new Picker(client, stage, (key) => this.hotbar.take(key));
    this.menu = new Menu(client, settings, player, this.kit);
    this.debug = new DebugOverlay(client, stage);
    this.chat = new Chat(client);
    const scriptFault = new FaultPanel("Error in the game's scripts");
    const moduleFault = new FaultPanel("Error in the game's viewer module");
    client.on("fault", ({ fault }) => scriptFault.show(fault));
    this.module = new ModuleHost(client, stage.props, player.server, (fault) => moduleFault.show(fault));

    const pointing = { canvas, controls, settings, game: this, editor: () => this.editor };
    listenToKeyboard(controls, this, pointing.editor);
    listenToMouse(pointing);
    this.pad = new Pad(pointing, this.kit);
    this.hud = new Hud(
      (action) => this.act(action),
      this.hotbar.element,
      touchControls(pointing, this.pad.element),
    );
    root.append(
      this.kit.element,
      this.module.element,
      this.hud.element,
      this.context.root,
      this.debug.element,
      el("div", { className: "faults" }, scriptFault.element, moduleFault.element),
      this.chat.element,
      this.picker.element,
      this.menu.element,
    );
    // A button that kept the focus after a click would take the next Space.
    root.addEventListener("click", ({ detail }) => {
      if (
        detail > 0 &&
        !this.isCovered() &&
        document.activeElement?.matches("button, summary, [type=checkbox]")
      )
        canvas.focus();
    });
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
    if (this.kit.builds) this.hotbar.choose(slot);
  }

  stepSlot(by: number): void {
    if (this.kit.builds) this.hotbar.step(by);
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
        return key && this.kit.builds ? this.hotbar.take(key) : undefined;
      }
      case "blocks":
        if (!this.kit.builds) return;
        this.picker.open(this.hud.isTouch);
        return this.lendMouse(this.picker.element);
      case "menu":
        this.menu.open();
        return this.lendMouse(this.menu.element);
      case "chat":
      case "command":
        this.chat.open(action === "command" ? "/" : undefined);
        return this.lendMouse(this.chat.dialog);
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
    const { client, stage, controls, hands, editor, kit, viewpoint } = this;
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
    stage.horizonBlocks = settings.horizon;
    hands.update(this.aim(), kit.builds, seconds);
    if (!isEditing) stage.outline(settings.hud && kit.builds ? hands.target : undefined);
    kit.update(seconds);
    editor?.update(seconds);
    this.module.update(seconds);
    try {
      stage.draw(seconds);
    } catch (error) {
      // If the fault is the viewer's own after all, the next frame meets it again.
      if (!this.module.blame(error)) throw error;
    }
    controls.endFrame(seconds);
    this.showOverlay(isCovered, isEditing);
    this.debug.count(seconds, performance.now() - began, hands.target);
    // Dropped files and the keys for undoing work while it is shut, so it can't wait to be opened.
    if (this.mayEdit && !this.editorLoad) void this.loadEditor();
  }

  private showOverlay(isCovered: boolean, isEditing: boolean): void {
    const { client, controls, kit } = this;
    const { settings, canvas } = this.parts;
    const hasHotbar = (this.module.showsHotbar && kit.builds) || isEditing;
    this.pad.update();
    this.hotbar.show(hasHotbar);
    this.hud.show({
      isShown: settings.hud,
      hasHotbar,
      room: client.room,
      isCovered: isCovered || kit.needsCursor,
      isCursorFree: this.isCursorFree(),
      isCaptured: document.pointerLockElement === canvas,
      choosesCamera: !kit.setsCamera,
      gameKeys: kit.keyLines,
      mayFly: client.body.mayFly,
      isFlying: controls.isFlying,
      mayEdit: this.mayEdit,
      isEditing,
      hasWalked: this.hasWalked,
    });
    this.chat.show(settings.hud, this.hud.isTouch, isEditing);
    this.module.element.hidden = !settings.hud;
    this.debug.element.hidden = !settings.debug;
    this.debug.element.classList.toggle("aside", isEditing);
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

  /** Takes the mouse back once a dialog closes, if the game had it. */
  private lendMouse(dialog: HTMLDialogElement): void {
    const { canvas } = this.parts;
    const hadMouse = document.pointerLockElement === canvas;
    dialog.onclose = () => {
      if (this.isCovered()) return;
      canvas.focus();
      if (hadMouse && !this.isCursorFree()) captureMouse(canvas);
    };
  }
}

function hasDialog(): boolean {
  return document.querySelector("dialog[open]") !== null;
}
