import { el } from "../../../src/dom";
import type { Player } from "../api";
import { type Area, SIDE, type Tiles } from "./tiles";

/** In pixels to a block. */
const [MIN_ZOOM, FIRST_ZOOM, MAX_ZOOM] = [1 / 256, 2, 16];

/** How far the middle of the view may go from 0. */
const BORDER = 29_990_000;

const DOT = 5;
const MAX_NAMES = 100;

const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

/** A world from above with its players, north at the top. It is dragged and zoomed. */
export class Board {
  readonly element = el("canvas", {
    tabIndex: 0,
    role: "img",
    "aria-label": "The map. The arrow keys move it.",
  });
  tiles: Tiles | undefined;
  players: Player[] = [];
  chosen: string | undefined;
  private x = 0;
  private z = 0;
  private zoom = FIRST_ZOOM;
  private isDrawDue = false;

  constructor(events: { picked(player?: Player): void; pointed(x: number, z: number): void }) {
    const canvas = this.element;
    let dragged = 0;
    canvas.onpointerdown = ({ pointerId }) => {
      dragged = 0;
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = ({ pointerId, movementX, movementY, offsetX, offsetY }) => {
      if (canvas.hasPointerCapture(pointerId)) {
        dragged += Math.hypot(movementX, movementY);
        this.shift(movementX, movementY);
      }
      events.pointed(...this.place(offsetX, offsetY));
    };
    canvas.onclick = ({ offsetX, offsetY }) =>
      dragged < DOT && events.picked(this.playerAt(offsetX, offsetY));
    canvas.onwheel = (event) => {
      event.preventDefault();
      const [x, z] = this.place(event.offsetX, event.offsetY);
      this.magnify(event.deltaY < 0 ? 1.25 : 0.8);
      const [across, down] = this.pixel(x, z);
      this.shift(event.offsetX - across, event.offsetY - down);
    };
    canvas.onkeydown = (event) => {
      const [across, down] = ARROWS[event.key] ?? [];
      if (across === undefined || down === undefined) return;
      event.preventDefault();
      this.shift(64 * across, 64 * down);
    };
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** Nothing while it is not on the screen. */
  area(): Area | undefined {
    const { isConnected, clientWidth, clientHeight } = this.element;
    const [[west, north], [east, south]] = [this.place(0, 0), this.place(clientWidth, clientHeight)];
    return isConnected && !document.hidden ? { west, north, east, south } : undefined;
  }

  center(x: number, z: number): void {
    [this.x, this.z] = [clamp(x, -BORDER, BORDER), clamp(z, -BORDER, BORDER)];
    this.draw();
  }

  magnify(factor: number): void {
    this.zoom = clamp(this.zoom * factor, MIN_ZOOM, MAX_ZOOM);
    this.draw();
  }

  /** Brings all of some positions into view. */
  fit(positions: number[][]): void {
    const [[west, east], [north, south]] = [0, 2].map((axis) => {
      const values = positions.map((position) => position[axis]!);
      return [Math.min(...values), Math.max(...values)];
    }) as [[number, number], [number, number]];
    const { clientWidth, clientHeight } = this.element;
    const zoom = 0.8 * Math.min(clientWidth / (east - west + 1), clientHeight / (south - north + 1));
    this.zoom = clamp(zoom, MIN_ZOOM, FIRST_ZOOM);
    this.center((west + east) / 2, (north + south) / 2);
  }

  draw(): void {
    if (this.isDrawDue) return;
    this.isDrawDue = true;
    requestAnimationFrame(() => {
      this.isDrawDue = false;
      this.paint();
      void this.tiles?.fill();
    });
  }

  private paint(): void {
    const canvas = this.element;
    [canvas.width, canvas.height] = [
      canvas.clientWidth * devicePixelRatio,
      canvas.clientHeight * devicePixelRatio,
    ];
    const pen = canvas.getContext("2d")!;
    pen.imageSmoothingEnabled = this.zoom < 1;
    for (const { x, z, picture } of this.tiles?.all() ?? []) {
      // On whole pixels, so that no seam shows.
      const corners = [...this.pixel(x * SIDE, z * SIDE), ...this.pixel((x + 1) * SIDE, (z + 1) * SIDE)];
      const [left = 0, top = 0, right = 0, bottom = 0] = corners.map((it) =>
        Math.round(it * devicePixelRatio),
      );
      if (picture) pen.drawImage(picture, left, top, right - left, bottom - top);
    }
    pen.scale(devicePixelRatio, devicePixelRatio);
    [pen.font, pen.strokeStyle, pen.lineWidth, pen.lineJoin] = [
      "600 12px system-ui, sans-serif",
      "#11151c",
      3,
      "round",
    ];
    const dots = this.dots().sort(
      (a, b) => Number(b.player.id === this.chosen) - Number(a.player.id === this.chosen),
    );
    for (const { player, across, down } of [...dots].reverse()) {
      pen.fillStyle = player.id === this.chosen ? "#ffcf70" : "#ff4d8d";
      pen.beginPath();
      pen.arc(across, down, DOT, 0, 2 * Math.PI);
      pen.stroke();
      pen.fill();
    }
    // A name that would cover another is left out.
    const named: { left: number; right: number; down: number }[] = [];
    pen.fillStyle = "#fff";
    for (const { player, across, down } of dots.slice(0, MAX_NAMES)) {
      const left = across + DOT + 4;
      const right = left + pen.measureText(player.name).width;
      if (named.some((it) => it.left < right && left < it.right && Math.abs(it.down - down) < 14)) continue;
      named.push({ left, right, down });
      pen.strokeText(player.name, left, down + 4);
      pen.fillText(player.name, left, down + 4);
    }
  }

  /** The players in view. */
  private dots(): { player: Player; across: number; down: number }[] {
    const { clientWidth, clientHeight } = this.element;
    return this.players.flatMap((player) => {
      if (!player.position) return [];
      const [across, down] = this.pixel(player.position[0], player.position[2]);
      return across >= 0 && down >= 0 && across <= clientWidth && down <= clientHeight
        ? [{ player, across, down }]
        : [];
    });
  }

  private playerAt(across: number, down: number): Player | undefined {
    const distance = (dot: { across: number; down: number }) =>
      Math.hypot(dot.across - across, dot.down - down);
    const near = this.dots().filter((dot) => distance(dot) <= 3 * DOT);
    return near.sort((a, b) => distance(a) - distance(b))[0]?.player;
  }

  private shift(across: number, down: number): void {
    this.center(this.x - across / this.zoom, this.z - down / this.zoom);
  }

  private pixel(x: number, z: number): [number, number] {
    const { clientWidth, clientHeight } = this.element;
    return [(x - this.x) * this.zoom + clientWidth / 2, (z - this.z) * this.zoom + clientHeight / 2];
  }

  private place(across: number, down: number): [number, number] {
    const { clientWidth, clientHeight } = this.element;
    return [this.x + (across - clientWidth / 2) / this.zoom, this.z + (down - clientHeight / 2) / this.zoom];
  }
}

function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}
