// A name above a head. It is painted as text on a canvas, so nothing in it can be markup.

import * as THREE from "three";
import { ORDER } from "../order";

const FONT = "600 40px system-ui, sans-serif";
const HEIGHT_PIXELS = 60;
const PADDING_PIXELS = 18;
/** A longer name is squeezed. */
const MAX_TEXT_PIXELS = 900;
const HEIGHT_BLOCKS = 0.3;
/** From this far on it keeps its size on the screen, and from that far on it is not shown. */
const STEADY_BLOCKS = 9;
const MAX_BLOCKS = 64;

export class NameTag {
  readonly object: THREE.Sprite;
  private readonly aspect: number;

  constructor(readonly text: string) {
    const canvas = document.createElement("canvas");
    const context = canvas.getContext("2d", { willReadFrequently: true })!;
    context.font = FONT;
    canvas.width = Math.min(context.measureText(text).width, MAX_TEXT_PIXELS) + 2 * PADDING_PIXELS;
    canvas.height = HEIGHT_PIXELS;
    context.fillStyle = "#11151cb0";
    context.roundRect(0, 0, canvas.width, canvas.height, 14);
    context.fill();
    Object.assign(context, { font: FONT, fillStyle: "#fff", textBaseline: "middle" });
    context.fillText(text, PADDING_PIXELS, HEIGHT_PIXELS / 2 + 2, MAX_TEXT_PIXELS);

    const map = new THREE.CanvasTexture(canvas);
    map.colorSpace = THREE.SRGBColorSpace;
    this.object = new THREE.Sprite(new THREE.SpriteMaterial({ map, depthWrite: false }));
    this.object.name = "name tag";
    this.object.userData.text = text;
    this.object.center.set(0.5, 0);
    this.object.renderOrder = ORDER.nodes;
    this.aspect = canvas.width / canvas.height;
  }

  seeFrom(distance: number, opacity = 1): void {
    const height = HEIGHT_BLOCKS * Math.max(distance / STEADY_BLOCKS, 1);
    this.object.scale.set(height * this.aspect, height, 1);
    this.object.visible = distance < MAX_BLOCKS;
    this.object.material.opacity = opacity;
  }

  dispose(): void {
    this.object.removeFromParent();
    this.object.material.map?.dispose();
    this.object.material.dispose();
  }
}
