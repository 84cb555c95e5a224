// All that is drawn of nodes and of the game's events, with the assets that they share.

import * as THREE from "three";
import type { Client } from "worldd-client";
import { GameAssets } from "../kit/assets";
import { Library } from "./assets/library";
import type { Atmosphere } from "./atmosphere";
import { Effects } from "./effects/effects";
import type { Frame } from "./frame";
import type { Masonry } from "./nodes/blocks";
import { Cast } from "./nodes/cast";
import { Surfaces } from "./surface";
import type { Tiles } from "./tiles";

export class Ensemble {
  readonly object = new THREE.Group();
  readonly cast: Cast;
  private readonly surfaces: Surfaces;
  private readonly library: Library;
  private readonly effects: Effects;
  private readonly stops: (() => void)[];

  constructor(client: Client, atmosphere: Atmosphere, tiles: Tiles, masonry: Masonry) {
    const surfaces = (this.surfaces = new Surfaces(atmosphere));
    const library = (this.library = new Library(GameAssets.of(client)));
    const effects = (this.effects = new Effects(client, atmosphere, tiles, library));
    this.cast = new Cast({ ...masonry, client, surfaces, library, effects });
    this.object.add(this.cast.object, effects.object);
    this.stops = [client.on("room", () => library.age(Infinity)), client.on("game", () => library.retry())];
  }

  get isSettled(): boolean {
    return this.cast.isSettled && this.library.isSettled;
  }

  update(frame: Frame): void {
    this.cast.update(frame);
    this.effects.update(frame, (node) => this.cast.handOf(node, frame));
    this.library.age(frame.seconds);
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    for (const part of [this.cast, this.effects, this.library, this.surfaces]) part.dispose();
  }
}
