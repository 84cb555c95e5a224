// The meshing workers, and whose turn it is.

import type { Content } from "./mesh/cells";
import type { Drawn } from "./mesh/looks";
import type { RegionMesh } from "./mesh/region";
import type { Order } from "./mesh/worker";

const MAX_WORKERS = 3;
/** Enough to keep a worker busy through a slow frame, and few enough that an edit never waits long. */
const JOBS_PER_WORKER = 6;
const TIMES_KEPT = 255;

export interface Job {
  table: number;
  chunks: Content[];
  done(mesh: RegionMesh): void;
}

/** Something with regions to mesh. */
export interface JobSource {
  /** Up to `count` of its jobs, the most urgent first. */
  takeJobs(count: number): Job[];
}

let early: Workers | undefined;

/**
 * Starts the next stage's workers ahead of time. A worker needs the main thread to start, and that is
 * busy once chunks pour in.
 */
export function startWorkers(): void {
  early ??= new Workers();
}

/** The workers that were started early, or else new ones. */
export function takeWorkers(): Workers {
  const workers = early ?? new Workers();
  early = undefined;
  return workers;
}

export class Workers {
  /** Set once a worker has failed, after which nothing more is meshed. */
  failure?: Error;
  private readonly workers: { thread: Worker; jobs: Job[] }[];
  private readonly sources = new Set<JobSource>();
  private readonly chunkMillis: number[] = [];
  private tables = 0;
  private timer?: ReturnType<typeof setTimeout>;

  constructor() {
    const length = Math.min(Math.max((navigator.hardwareConcurrency || 2) - 1, 1), MAX_WORKERS);
    this.workers = Array.from({ length }, () => {
      const thread = new Worker(new URL("./mesh/worker.ts", import.meta.url), { type: "module" });
      const jobs: Job[] = [];
      thread.onerror = (event) => {
        this.failure = new Error(`A meshing worker failed: ${event.message ?? "its script did not load"}`);
      };
      thread.onmessage = ({ data: mesh }: MessageEvent<RegionMesh>) => {
        this.chunkMillis.push(...mesh.chunkMillis);
        this.chunkMillis.splice(0, this.chunkMillis.length - TIMES_KEPT);
        jobs.shift()?.done(mesh);
        this.assign();
      };
      return { thread, jobs };
    });
  }

  /** The median time that the latest chunks took. */
  get medianMillis(): number {
    return this.chunkMillis.toSorted((a, b) => a - b)[this.chunkMillis.length >> 1] ?? 0;
  }

  newTable(): number {
    return this.tables++;
  }

  /** Gives blocks the next ids of a table. */
  learn(table: number, blocks: Drawn[]): void {
    this.tellAll({ type: "learn", table, blocks });
  }

  forget(table: number): void {
    this.tellAll({ type: "forget", table });
  }

  /** Asks a source for jobs, from now until it is dismissed. */
  serve(source: JobSource): void {
    this.sources.add(source);
    this.timer ??= setTimeout(() => this.assign());
  }

  dismiss(source: JobSource): void {
    this.sources.delete(source);
  }

  /** Fills the workers' queues. Each source gets a share, so that a large one starves no other. */
  assign(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const worker of this.workers) {
      const share = Math.ceil(JOBS_PER_WORKER / this.sources.size);
      for (const source of [...this.sources]) {
        const count = Math.min(JOBS_PER_WORKER - worker.jobs.length, share);
        if (count === 0) break;
        // It goes to the back of the line.
        this.sources.delete(source);
        this.sources.add(source);
        for (const job of source.takeJobs(count)) {
          worker.jobs.push(job);
          worker.thread.postMessage({ type: "mesh", table: job.table, chunks: job.chunks } satisfies Order);
        }
      }
    }
  }

  dispose(): void {
    this.sources.clear();
    for (const { thread } of this.workers) thread.terminate();
  }

  private tellAll(order: Order): void {
    for (const { thread } of this.workers) thread.postMessage(order);
  }
}
