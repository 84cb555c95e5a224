// The widgets that are anchored to nodes.

import type { Client, Vec3, WorldNode } from "worldd-client";
import { arrange, el } from "../../dom";
import { along, between, clearRun } from "../../play/camera";
import { isWithin } from "../watch";
import { setStyle } from "./patch";
import { type Lens, type Spot, spotOf } from "./spot";
import type { Placed } from "./widget";

const MAX_MARKERS = 64;
/** How far one shows that is not pinned. */
const RANGE = 64;
/** Rays are dear, so the markers take turns. */
const RAYS_PER_FRAME = 6;
/** A node may lie a little inside a block, such as the floor. */
const SLACK = 0.25;
/** Around one that is held at the edge, which leaves room for its arrow. */
const EDGE_PIXELS = 26;

export interface Outlook extends Lens {
  /** The body that the camera looks out of. */
  inside: WorldNode | undefined;
}

interface Marker {
  element: HTMLElement;
  arrow: HTMLElement;
  /** How far it reaches from its spot, to the sides and upwards. */
  reach: readonly [number, number];
  isInSight: boolean;
  /** The frame in which that was found. */
  checked: number;
}

export class Markers {
  readonly element = el("div", { className: "kit-markers" });
  private markers = new Map<number, Marker>();
  private frame = 0;

  constructor(private readonly client: Pick<Client, "shown" | "world">) {}

  /** `draw` gives a widget's element, and is called only for those on the screen. */
  update(widgets: readonly Placed[], outlook: Outlook, draw: (widget: Placed) => HTMLElement): void {
    if (widgets.length === 0 && this.markers.size === 0) return;
    this.frame++;
    const shown = this.choose(widgets, outlook);
    this.markers = new Map(shown.map(({ widget, marker }) => [widget.node.id, marker]));
    const due = shown.filter(({ widget }) => !widget.value.pinned);
    for (const { marker, point } of due
      .sort((a, b) => a.marker.checked - b.marker.checked)
      .slice(0, RAYS_PER_FRAME)) {
      [marker.isInSight, marker.checked] = [this.isInSight(outlook.eye, point), this.frame];
    }
    shown.forEach(({ widget, marker, spot }, rank) => {
      const { element, arrow } = marker;
      arrange(element, [draw(widget), arrow]);
      element.classList.toggle("covered", !widget.value.pinned && !marker.isInSight);
      element.classList.toggle("pinned", widget.value.pinned);
      element.classList.toggle("aside", spot.bearing !== undefined);
      setStyle(element, "z-index", String(MAX_MARKERS - rank));
      setStyle(element, "transform", `translate(${spot.x.toFixed(1)}px, ${spot.y.toFixed(1)}px)`);
      if (spot.bearing !== undefined) setStyle(arrow, "--bearing", `${spot.bearing.toFixed(2)}rad`);
    });
    const byId = [...this.markers].sort(([a], [b]) => a - b);
    arrange(
      this.element,
      byId.map(([, marker]) => marker.element),
    );
  }

  /** Those that have a place on the screen: the pinned ones, and then the nearest. */
  private choose(widgets: readonly Placed[], outlook: Outlook) {
    const found: { widget: Placed; point: Vec3; spot: Spot; distance: number }[] = [];
    for (const widget of widgets) {
      const { node, value } = widget;
      const point = this.client.shown(node)?.position;
      if (!point || (outlook.inside && isWithin(node, outlook.inside))) continue;
      const distance = between(point, outlook.eye);
      if (!value.pinned && distance > RANGE) continue;
      const [width, height] = this.markers.get(node.id)?.reach ?? [0, 0];
      const spot = spotOf(
        point,
        outlook,
        value.pinned ? [width + EDGE_PIXELS, height + EDGE_PIXELS] : undefined,
      );
      if (spot) found.push({ widget, point, spot, distance });
    }
    return found
      .sort(
        (a, b) => Number(b.widget.value.pinned) - Number(a.widget.value.pinned) || a.distance - b.distance,
      )
      .slice(0, MAX_MARKERS)
      .map((each) => ({ ...each, marker: this.markers.get(each.widget.node.id) ?? newMarker() }));
  }

  private isInSight(eye: Vec3, point: Vec3): boolean {
    const distance = between(eye, point);
    if (distance <= SLACK) return true;
    const way = along([0, 0, 0], along(point, eye, -1), 1 / distance);
    const most = distance - SLACK;
    return clearRun(this.client.world, eye, way, most, ({ mode }) => mode === "opaque") >= most;
  }
}

function newMarker(): Marker {
  const element = el("div", { className: "kit-marker" });
  const arrow = el("div", { className: "kit-arrow" });
  const marker: Marker = { element, arrow, reach: [0, 0], isInSight: false, checked: 0 };
  // To ask for its size in each frame would lay the page out anew.
  const observer = new ResizeObserver(([entry]) => {
    if (!element.isConnected) observer.disconnect();
    marker.reach = [entry!.contentRect.width / 2, entry!.contentRect.height];
  });
  observer.observe(element);
  return marker;
}
