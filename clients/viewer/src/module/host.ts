// Keeps the module of the room's game running: loads it, replaces it, and stops it.

import type { Client, GameIndex, ScriptFault } from "worldd-client";
import { el } from "../dom";
import type { Props } from "../render/index";
import type { ViewerModule } from "./api";
import { Assets, assetUrl } from "./assets";
import { faultOf, stackOf } from "./fault";
import { Run } from "./run";

/** One attempt to run one version of a game's module. */
interface Turn {
  readonly assets: Assets;
  readonly loading: AbortController;
  path?: string;
  run?: Run;
}

export class ModuleHost {
  readonly element = el("div", { className: "layer module" });
  private turn: Turn | undefined;
  /** The last index that was fetched. Each new epoch names it again. */
  private known: { content: string; index: GameIndex } | undefined;
  private assets: Assets | undefined;
  private failedImports = 0;

  /** `home` is the page's host. `show` is given the module's latest error, or nothing once that is past. */
  constructor(
    private readonly client: Client,
    private readonly props: Props,
    private readonly home: URL,
    private readonly show: (fault: ScriptFault | undefined) => void,
  ) {
    client.on("reset", () => this.stop());
    client.on("status", ({ state }) => state === "closed" && this.stop());
    client.on("game", ({ content }) => this.start(content));
    // A module's timers and DOM listeners are called by the browser, so only their stacks tell whose errors they are.
    addEventListener("error", (event) => this.claim(event, event.error, event.filename));
    addEventListener("unhandledrejection", (event) => this.claim(event, event.reason, ""));
  }

  get showsHotbar(): boolean {
    return this.turn?.run?.showsHotbar ?? true;
  }

  update(seconds: number): void {
    this.turn?.run?.update(seconds);
  }

  /** Takes an error in drawing for the module's if that has objects in the scene, and stops it. Gives whether it did. */
  blame(error: unknown): boolean {
    const { turn } = this;
    if (!turn?.run || this.props.isEmpty) return false;
    turn.run.stop();
    this.report(turn, error);
    return true;
  }

  private start(content: string): void {
    if (this.turn?.assets.content === content) return;
    this.stop();
    if (this.assets?.content !== content) {
      this.assets?.dispose();
      this.assets = new Assets(this.client, this.home, content);
    }
    const turn = (this.turn = { assets: this.assets, loading: new AbortController() });
    this.load(turn).catch((error: unknown) => this.report(turn, error));
  }

  private stop(): void {
    const { turn } = this;
    if (!turn) return;
    this.show(undefined);
    turn.loading.abort();
    // It is still the module's turn, so that an error in its clean-up shows.
    turn.run?.stop();
    this.turn = undefined;
  }

  private async load(turn: Turn): Promise<void> {
    const { client, props, known } = this;
    const { assets } = turn;
    const { content, base } = assets;
    const { signal } = turn.loading;
    const index = known?.content === content ? known.index : await client.fetchIndex(content, { signal });
    this.known = { content, index };
    if (!(turn.path = index.viewer)) return;
    const [main] = await Promise.all([this.import(assetUrl(base, turn.path)), assets.prepare(index, signal)]);
    if (signal.aborted) return;
    if (typeof main !== "function") throw new TypeError("the module's default export must be a function");
    const report = (error: unknown) => this.report(turn, error);
    turn.run = new Run({ client, props, root: this.element, index, assets, report });
    await turn.run.start(main as ViewerModule);
  }

  private async import(url: URL): Promise<unknown> {
    // A browser never asks again for an address that has failed, even if the server was only restarting.
    if (this.failedImports > 0) url.hash = String(this.failedImports);
    try {
      return ((await import(/* @vite-ignore */ url.href)) as { default?: unknown }).default;
    } catch (error) {
      this.failedImports++;
      throw error;
    }
  }

  private claim(event: Event, error: unknown, file: string): void {
    const { turn } = this;
    if (!turn || !(file + stackOf(error)).includes(turn.assets.base.href)) return;
    event.preventDefault();
    this.report(turn, error);
  }

  private report(turn: Turn, error: unknown): void {
    // What waited on the module's signal rejects when it stops, which is no fault.
    if (turn !== this.turn || (error instanceof DOMException && error.name === "AbortError")) return;
    // The console has the line of a syntax error, which the error itself lacks.
    console.error(error);
    this.show(faultOf(error, turn.assets.base, turn.path ?? ""));
  }
}
