// Blocks' pictures, as the layers of one texture.

import * as THREE from "three";
import type { BlockDefinition, Client, Quad, Rgb } from "worldd-client";
import type { Drawn, TilePlace } from "./mesh/looks";

export const TILE_SIDE = 16;
const TILE_BYTES = 4 * TILE_SIDE ** 2;
/** Counting number 0, which stands still. Further animations show their first frame. */
export const MAX_ANIMATIONS = 64;
/** The layer that is all white, for flat colours. */
export const WHITE: TilePlace = { layer: 0, animation: 0 };

interface Tile {
  /** The layer of each frame. */
  layers: number[];
  isAnimated: boolean;
  pixels?: Uint8Array;
}

export class Tiles {
  readonly texture = { value: new THREE.DataArrayTexture() };
  /** For each animation, how many layers its frame of the moment lies beyond its first. */
  readonly shifts = { value: new Float32Array(MAX_ANIMATIONS) };
  private pixels = new Uint8Array(64 * TILE_BYTES).fill(255);
  private layers = 1;
  private isStale = true;
  private readonly tiles = new Map<string, Tile>();
  private readonly animations: { tile: Tile; frameMillis: number }[] = [];
  private readonly missing = new Set<string>();
  private readonly fetches = new Set<Promise<void>>();

  /** Past `maxLayers`, which is the graphics card's limit, blocks are drawn in their flat colours. */
  constructor(
    private readonly client: Client,
    private readonly maxLayers: number,
  ) {}

  get isSettled(): boolean {
    return this.fetches.size === 0 && !this.isStale;
  }

  /** Finds room for the blocks' tiles, and fetches them. Until they come, each shows its block's flat colour. */
  place(blocks: readonly BlockDefinition[]): Drawn[] {
    const drawn = blocks.map((block) => {
      const { key, mode, hiding, covers, emission, opacity, liquid } = block;
      const quads = block.quads.map((quad) => {
        const place = this.placeOf(quad, block.color);
        const { corners, uv, cull } = quad;
        return { corners, uv, cull, tint: place ? quad.tint : block.color, ...(place ?? WHITE) };
      });
      return {
        key,
        mode,
        hiding,
        covers,
        emission,
        opacity,
        liquid,
        isSolid: block.collision.length > 0,
        quads,
      };
    });
    if (this.missing.size > 0) this.fetch([...this.missing]);
    this.missing.clear();
    return drawn;
  }

  /** Frees every layer, for a new table of blocks. Meshes that were made before show the wrong pictures. */
  clear(): void {
    this.tiles.clear();
    this.animations.length = 0;
    [this.layers, this.isStale] = [1, true];
  }

  /** Moves the animations on, and uploads what has changed. */
  update(millis: number): void {
    this.animations.forEach(({ tile: { layers }, frameMillis }, index) => {
      this.shifts.value[index + 1] = layers[Math.floor(millis / frameMillis) % layers.length]! - layers[0]!;
    });
    if (!this.isStale) return;
    this.isStale = false;
    this.texture.value.dispose();
    const pixels = this.pixels.subarray(0, this.layers * TILE_BYTES);
    const texture = new THREE.DataArrayTexture(pixels, TILE_SIDE, TILE_SIDE, this.layers);
    texture.wrapS = texture.wrapT = THREE.RepeatWrapping;
    texture.minFilter = THREE.NearestMipmapLinearFilter;
    texture.generateMipmaps = texture.needsUpdate = true;
    this.texture.value = texture;
  }

  private placeOf({ tile: hash, tint, frameMillis }: Quad, color: Rgb): TilePlace | undefined {
    let tile = this.tiles.get(hash);
    if (!tile) {
      if (this.layers >= this.maxLayers) return undefined;
      this.tiles.set(hash, (tile = { layers: [this.addLayer()], isAnimated: false }));
      const pixel = [...color.map((level, at) => Math.min(255, (255 * level) / (tint[at] || 1))), 255];
      const layer = this.layerPixels(tile.layers[0]!);
      for (let at = 0; at < TILE_BYTES; at += 4) layer.set(pixel, at);
    }
    if (!tile.pixels) this.missing.add(hash);
    return { layer: tile.layers[0]!, animation: frameMillis > 0 ? this.animationOf(tile, frameMillis) : 0 };
  }

  private animationOf(tile: Tile, frameMillis: number): number {
    const known = this.animations.findIndex((it) => it.tile === tile && it.frameMillis === frameMillis);
    if (known >= 0 || this.animations.length + 1 === MAX_ANIMATIONS) return known + 1;
    tile.isAnimated = true;
    this.paint(tile);
    return this.animations.push({ tile, frameMillis });
  }

  private fetch(hashes: string[]): void {
    const fetching = this.client
      .tiles(hashes)
      .then((found) => {
        for (const [hash, pixels] of found) {
          const tile = this.tiles.get(hash);
          if (tile) this.paint(Object.assign(tile, { pixels }));
        }
      })
      // The connection has ended. A new one names its blocks again, and that asks for their tiles again.
      .catch(() => undefined)
      .finally(() => this.fetches.delete(fetching));
    this.fetches.add(fetching);
  }

  private paint({ layers, isAnimated, pixels }: Tile): void {
    if (!pixels) return;
    const frames = isAnimated ? pixels.length / TILE_BYTES : 1;
    while (layers.length < frames && this.layers < this.maxLayers) layers.push(this.addLayer());
    layers.forEach((layer, frame) => {
      const target = this.layerPixels(layer);
      target.set(pixels.subarray(frame * TILE_BYTES, (frame + 1) * TILE_BYTES));
      colorHoles(target);
    });
    this.isStale = true;
  }

  private addLayer(): number {
    if (this.layers * TILE_BYTES === this.pixels.length) {
      const old = this.pixels;
      (this.pixels = new Uint8Array(2 * old.length)).set(old);
    }
    this.isStale = true;
    return this.layers++;
  }

  private layerPixels(layer: number): Uint8Array {
    return this.pixels.subarray(layer * TILE_BYTES, (layer + 1) * TILE_BYTES);
  }
}

/** Gives clear pixels the mean colour of the rest, or their black would seep into the smaller copies seen from afar. */
export function colorHoles(pixels: Uint8Array): void {
  for (let channel = 0; channel < 3; channel++) {
    let [sum, weight] = [0, 0];
    for (let at = 0; at < pixels.length; at += 4) {
      sum += pixels[at + channel]! * pixels[at + 3]!;
      weight += pixels[at + 3]!;
    }
    for (let at = 0; at < pixels.length; at += 4) if (!pixels[at + 3]) pixels[at + channel] = sum / weight;
  }
}
