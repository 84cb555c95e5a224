// One run of a game's module, from its start to its stop, and all that it has added.

import * as THREE from "three";
import type { Client, GameIndex, Vec3, WorldNode } from "worldd-client";
import { el } from "../dom";
import type { Props } from "../render/index";
import type { CleanUp, ViewerApi, ViewerModule } from "./api";
import type { Assets } from "./assets";

export interface RunParts {
  client: Client;
  props: Props;
  /** Where its HUD goes. */
  root: HTMLElement;
  index: GameIndex;
  assets: Assets;
  report(error: unknown): void;
}

export class Run {
  showsHotbar = true;
  private readonly life = new AbortController();
  private readonly hud = el("div", { className: "layer" });
  private readonly frames = new Set<(seconds: number) => void>();
  private readonly listeners = new Set<() => void>();
  private cleanUp: CleanUp | undefined;

  constructor(private readonly parts: RunParts) {}

  async start(main: ViewerModule): Promise<void> {
    this.parts.root.append(this.hud);
    const given = main(this.api());
    // Without the wait, the clean-up of a plain function is known at once.
    const cleanUp = given instanceof Promise ? await given : given;
    if (typeof cleanUp !== "function") return;
    if (this.isStopped) this.call(cleanUp);
    else this.cleanUp = cleanUp;
  }

  update(seconds: number): void {
    for (const frame of [...this.frames]) if (this.frames.has(frame)) frame(seconds);
  }

  stop(): void {
    if (this.isStopped) return;
    this.life.abort();
    if (this.cleanUp) this.call(this.cleanUp);
    for (const stop of this.listeners) stop();
    this.frames.clear();
    this.hud.remove();
    this.showsHotbar = true;
    this.call(() => this.parts.props.clear());
  }

  private get isStopped(): boolean {
    return this.life.signal.aborted;
  }

  /** A timer of the module's may outlive it, so once it has stopped, nothing that it adds is kept. */
  private api(): ViewerApi {
    const { index, assets, props } = this.parts;
    return {
      client: this.lentClient(),
      hud: this.hud,
      three: THREE,
      signal: this.life.signal,
      onFrame: (callback) => {
        const stop = () => void this.frames.delete(frame);
        const frame = (seconds: number) => this.call(() => callback(seconds), stop);
        if (!this.isStopped) this.frames.add(frame);
        return stop;
      },
      showHotbar: (isShown) => void (this.showsHotbar = isShown || this.isStopped),
      asset: (path) => {
        if (!index.assets.has(path)) throw new Error(`the game has no asset ${JSON.stringify(path)}`);
        return assets.urlOf(path);
      },
      attach: (object, to) => {
        if (!(object instanceof THREE.Object3D))
          throw new TypeError("attach takes an object of three.js first");
        if (!this.isStopped) props.attach(object, placeOf(to));
      },
    };
  }

  /** The client, but with listeners that end with the module. */
  private lentClient(): Client {
    const { client } = this.parts;
    const on: Client["on"] = (name, listener) => {
      if (this.isStopped) return () => {};
      // The client may be in the middle of an event's listeners when the module stops.
      const off = client.on(name, (event) => this.isStopped || this.call(() => listener(event)));
      const stop = () => {
        off();
        this.listeners.delete(stop);
      };
      this.listeners.add(stop);
      return stop;
    };
    return new Proxy(client, {
      get(target, name) {
        const value: unknown = name === "on" ? on : Reflect.get(target, name);
        // Its methods use private fields, which a proxy lacks.
        return typeof value === "function" ? value.bind(target) : value;
      },
    });
  }

  /** Runs the module's code, which may be `async`. */
  private call(work: () => unknown, failed?: () => void): void {
    const fail = (error: unknown) => {
      failed?.();
      this.parts.report(error);
    };
    try {
      const result = work();
      if (result instanceof Promise) result.catch(fail);
    } catch (error) {
      fail(error);
    }
  }
}

function placeOf(to: Vec3 | WorldNode | number): Vec3 | number {
  const given: unknown = (to as WorldNode | undefined)?.id ?? to;
  if (typeof given === "number" && Number.isSafeInteger(given) && given >= 0) return given;
  if (Array.isArray(given) && given.length === 3 && given.every(Number.isFinite))
    return [given[0], given[1], given[2]];
  throw new TypeError(`attach takes a node, its id or [x, y, z], and not ${String(to)}`);
}
