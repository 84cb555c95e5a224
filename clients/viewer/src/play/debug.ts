import type { Client, RayHit } from "worldd-client";
import { el } from "../dom";
import type { Stage } from "../render/index";

const PERIOD_SECONDS = 0.5;

/** Figures about the frames and the connection, each over the last half second. */
export class DebugOverlay {
  readonly element = el("pre", { className: "debug", hidden: true });
  private frames = 0;
  private seconds = 0;
  private longest = 0;
  private work = 0;
  private totals = new Map<string, number>();

  constructor(
    private readonly client: Client,
    private readonly stage: Stage,
  ) {}

  /** Counts a frame that came `seconds` after the last, of which this page's script took `workMillis`. */
  count(seconds: number, workMillis: number, target: RayHit | undefined): void {
    this.frames++;
    this.seconds += seconds;
    this.work += workMillis;
    this.longest = Math.max(this.longest, seconds);
    if (this.seconds < PERIOD_SECONDS) return;
    const { bytesByMessage, bytesSent, bytesReceived } = this.client.stats;
    const kinds = Object.entries(bytesByMessage).sort(([a], [b]) => a.localeCompare(b));
    const totals = new Map([
      ["sent", bytesSent],
      ["received", bytesReceived],
      ...kinds.map(([kind, bytes]) => [` ${kind}`, bytes] as const),
    ]);
    if (!this.element.hidden) {
      const lines = [...this.figures(target), ...this.traffic(totals)];
      this.element.textContent = lines.map(([name, value]) => `${name.padEnd(11)} ${value}`).join("\n");
    }
    this.totals = totals;
    this.frames = this.seconds = this.longest = this.work = 0;
  }

  private figures(target: RayHit | undefined): [string, string][] {
    const { client, frames } = this;
    const { world, stats } = client;
    const drawn = this.stage.stats;
    const millis = (value: number) => `${value.toFixed(1)} ms`;
    return [
      ["frame", `${millis((1000 * this.seconds) / frames)}, longest ${millis(1000 * this.longest)}`],
      ["script", millis(this.work / frames)],
      ["round trip", `${millis(1000 * client.roundTrip)} by ${client.transport}`],
      ["chunks", `${drawn.chunksDrawn} drawn, ${drawn.meshMillis.toFixed(2)} ms to mesh`],
      ["pending", `${world.view?.missing ?? 0} to come, ${drawn.chunksPending} to mesh`],
      [
        "horizon",
        `${Math.round(drawn.horizonReach)} m, ${drawn.patchesDrawn} patches drawn, ${drawn.patchesPending} to mesh`,
      ],
      ["drawing", `${drawn.drawCalls} calls, ${drawn.triangles} triangles`],
      ["nodes", String(world.nodes.size)],
      ["feet", client.position.map((part) => part.toFixed(2)).join(" ")],
      ["corrections", String(stats.corrections)],
      ["target", target ? `${target.cell.join(",")} ${world.block(target.cell, target.grid)}` : "none"],
    ];
  }

  private traffic(totals: Map<string, number>): [string, string][] {
    return [...totals].map(([kind, total]) => {
      const rate = (total - (this.totals.get(kind) ?? 0)) / this.seconds;
      return [kind, `${size(total).padStart(8)} ${size(rate).padStart(8)}/s`];
    });
  }
}

function size(bytes: number): string {
  if (bytes < 1e3) return `${Math.round(bytes)} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
