// All that lies over the view, and when each part of it shows.

import type { Client } from "worldd-client";
import { Chat } from "../chat/chat";
import { el } from "../dom";
import { ModuleHost } from "../module/host";
import { FaultPanel } from "../page/faults";
import type { Stage } from "../render/index";
import { DebugOverlay } from "./debug";
import { Hotbar } from "./hotbar";
import { Hud } from "./hud";
import type { Kit } from "./kit";
import { Menu, type Player } from "./menu";
import { captureMouse, type PointerContext } from "./mouse";
import { Pad } from "./pad";
import { Picker } from "./picker";
import { touchControls } from "./touch";

export interface OverlayParts extends PointerContext {
  /** An empty element over the canvas. */
  root: HTMLElement;
  client: Client;
  stage: Stage;
  kit: Kit;
  player: Player;
}

export class Overlay {
  readonly hotbar: Hotbar;
  readonly debug: DebugOverlay;
  readonly module: ModuleHost;
  /** An empty layer for the editor. */
  readonly editorRoot = el("div", { className: "layer" });
  private readonly picker: Picker;
  private readonly menu: Menu;
  private readonly chat: Chat;
  private readonly pad: Pad;
  private readonly hud: Hud;

  constructor(private readonly parts: OverlayParts) {
    const { canvas, root, client, stage, kit, settings, player, game } = parts;
    this.hotbar = new Hotbar(client, stage);
    this.picker = new Picker(client, stage, (key) => this.hotbar.take(key));
    this.menu = new Menu(client, settings, player, kit);
    this.debug = new DebugOverlay(client, stage);
    this.chat = new Chat(client);
    const scriptFault = new FaultPanel("Error in the game's scripts");
    const moduleFault = new FaultPanel("Error in the game's viewer module");
    client.on("fault", ({ fault }) => scriptFault.show(fault));
    this.module = new ModuleHost(client, stage.props, player.server, (fault) => moduleFault.show(fault));
    this.pad = new Pad(parts, kit);
    this.hud = new Hud(
      (action) => game.act(action),
      this.hotbar.element,
      touchControls(parts, this.pad.element),
    );
    root.append(
      kit.element,
      this.module.element,
      this.hud.element,
      this.editorRoot,
      this.debug.element,
      el("div", { className: "faults" }, scriptFault.element, moduleFault.element),
      this.chat.element,
      this.picker.element,
      this.menu.element,
    );
    // A button that kept the focus after a click would take the next Space.
    root.addEventListener("click", ({ detail }) => {
      const hasFocus = document.activeElement?.matches("button, summary, [type=checkbox]");
      if (detail > 0 && !game.isCovered() && hasFocus) canvas.focus();
    });
  }

  openPicker(): void {
    this.picker.open(this.hud.isTouch);
    this.lendMouse(this.picker.element);
  }

  openMenu(): void {
    this.menu.open();
    this.lendMouse(this.menu.element);
  }

  openChat(text?: string): void {
    this.chat.open(text);
    this.lendMouse(this.chat.dialog);
  }

  /** It is called in each frame. */
  show(state: { isCovered: boolean; isEditing: boolean; mayEdit: boolean; hasWalked: boolean }): void {
    const { canvas, client, controls, kit, settings, game } = this.parts;
    const { isEditing } = state;
    const hasHotbar = (this.module.showsHotbar && kit.builds) || isEditing;
    this.pad.update();
    this.hotbar.show(hasHotbar);
    this.hud.show({
      ...state,
      isShown: settings.hud,
      hasHotbar,
      room: client.room,
      isCovered: state.isCovered || kit.needsCursor,
      isCursorFree: game.isCursorFree(),
      isCaptured: document.pointerLockElement === canvas,
      choosesCamera: !kit.setsCamera,
      gameKeys: kit.keyLines,
      mayFly: client.body.mayFly,
      isFlying: controls.isFlying,
    });
    this.chat.show(settings.hud, this.hud.isTouch, isEditing);
    this.module.element.hidden = !settings.hud;
    this.debug.element.hidden = !settings.debug;
    this.debug.element.classList.toggle("aside", isEditing);
  }

  /** Takes the mouse back once a dialog closes, if the game had it. */
  private lendMouse(dialog: HTMLDialogElement): void {
    const { canvas, game } = this.parts;
    const hadMouse = document.pointerLockElement === canvas;
    dialog.onclose = () => {
      if (game.isCovered()) return;
      canvas.focus();
      if (hadMouse && !game.isCursorFree()) captureMouse(canvas);
    };
  }
}
