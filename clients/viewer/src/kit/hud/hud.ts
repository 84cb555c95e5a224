// A game's HUD, made of the widgets in view.

import type { Client, Fields } from "worldd-client";
import { el } from "../../dom";
import { TraitWatch } from "../watch";
import { Markers, type Outlook } from "./markers";
import type { Pictures } from "./pictures";
import { Pressing } from "./pressing";
import { Screen } from "./screen";
import { Toggles } from "./toggles";
import { type ViewContext, WidgetView } from "./view";
import { type Placed, readWidget, type Widget } from "./widget";

const MAX_ON_SCREEN = 256;

export class GameHud {
  readonly element = el("div", { className: "layer kit-hud" });
  readonly toggles = new Toggles();
  /** Whether something that shows waits for the cursor. */
  needsCursor = false;
  private readonly widgets: TraitWatch<Widget>;
  private readonly context: ViewContext;
  private readonly screen: Screen;
  private readonly markers: Markers;
  /** Only for the widgets that were drawn in the last frame. */
  private views = new Map<number, WidgetView>();
  private onScreen: Placed[] = [];
  private atNodes: Placed[] = [];
  /** The versions that the page shows. */
  private readonly shown = { widgets: -1, toggles: -1 };

  constructor(
    private readonly client: Client,
    pictures: Pictures,
    send: (press: Fields) => void,
  ) {
    this.widgets = new TraitWatch(client, "kit:widget", readWidget);
    const pressing = new Pressing(this.element, (from, onto) =>
      send({ ...from, onto: onto.widget, onto_slot: onto.slot }),
    );
    this.context = {
      pictures,
      pressing,
      press: (widget, slot) => send({ widget, slot, onto: null, onto_slot: 0 }),
    };
    this.screen = new Screen(this.toggles, pressing);
    this.markers = new Markers(client);
    this.element.append(this.markers.element, ...this.screen.elements);
  }

  /** It is called in each frame. */
  update(isShown: boolean, outlook: Outlook): void {
    const { widgets, toggles, shown, views: before } = this;
    if (this.element.hidden === isShown) this.element.hidden = !isShown;
    this.context.pressing.update();
    if (shown.widgets !== widgets.version) toggles.follow(widgets.all.map(({ value }) => value));
    shown.widgets = widgets.version;
    this.needsCursor = isShown && toggles.needsCursor;
    if (!isShown) return;

    const { time } = this.client;
    this.views = new Map();
    const draw = ({ node: { id }, value }: Placed) => {
      const known = before.get(id);
      const view = known?.kind === value.kind ? known : new WidgetView(id, value.kind, this.context);
      this.views.set(id, view);
      view.show(value, time);
      return view.element;
    };
    if (shown.toggles === toggles.version) this.onScreen.forEach(draw);
    else {
      shown.toggles = toggles.version;
      const all = widgets.all.filter(({ value }) => toggles.shows(value));
      this.atNodes = all.filter(({ value }) => value.anchor === "node");
      this.onScreen = all.filter(({ value }) => value.anchor !== "node").slice(0, MAX_ON_SCREEN);
      this.screen.arrange(this.onScreen, draw);
    }
    this.markers.update(this.atNodes, outlook, draw);
  }
}
