import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { vi } from "vitest";

/** The top of the checkout. */
export const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));

/** How long to wait for what must come. Only a failing test waits it out. */
export const PATIENCE_MS = 60_000;

const BINARY = resolve(ROOT, process.env.WORLDD_BIN ?? "target/debug/worldd");

export interface DaemonOptions {
  /** By default `flat`, or the game's. */
  generator?: string;
  /** The name of a folder in `games`. A copy of it is run, which `save` changes. */
  game?: string;
  /** A game's files by their paths, such as `game.toml` and `scripts/main.luau`. They are laid over `game`, if any. */
  files?: Record<string, string | Uint8Array>;
  /** Whether the game is run by `worldd dev`. */
  dev?: boolean;
  /** More arguments for `worldd serve`. */
  args?: string[];
  /** The text of a configuration file. A `[web]` table in it must leave `root` out. */
  config?: string;
  /** A folder to serve at `/`. By default `$WORLDD_VIEWER_DIR`, or else the embedded viewer. */
  viewerDir?: string;
  /** An example to run in place of the daemon, which takes a data folder and a configuration file. */
  example?: string;
  /** Runs on the data folder before the first start, to import a world for instance. */
  prepare?: (dataDir: string) => void | Promise<void>;
}

/** The path of the daemon, or of the Rust example with that name. */
export function binary(example?: string): string {
  const path = example ? join(dirname(BINARY), "examples", example) : BINARY;
  if (!existsSync(path)) throw new Error(`${path} is missing: build it, or set WORLDD_BIN`);
  return path;
}

/** The path of a Python that has the client library. */
export function python(): string {
  const path = resolve(ROOT, process.env.WORLDD_PYTHON ?? "target/venv/bin/python");
  if (!existsSync(path)) throw new Error(`${path} is missing: run scripts/python.sh, or set WORLDD_PYTHON`);
  return path;
}

/** The operator's ways into a daemon, be it single or a host of a cluster. */
export abstract class Server {
  /** `http://127.0.0.1:PORT`, with no slash at the end. */
  url = "";
  token = "";
  abstract readonly dataDir: string;

  /** Calls the HTTP API as the operator. A path with no slash at the start is under the world `main`. */
  async api<T = Record<string, unknown>>(path: string, body?: unknown, method?: string): Promise<T> {
    const response = await fetch(this.url + (path.startsWith("/") ? path : `/v1/worlds/main/${path}`), {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { authorization: `Bearer ${this.token}` },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return (await response.json()) as T;
  }

  /** Runs a command of `worldd` on its data folder, and gives what that prints. */
  command(...args: string[]): string {
    return execFileSync(binary(), [...args, "--data", this.dataDir], { encoding: "utf8" }).trim();
  }

  /** The key that the server has in a cell. */
  async block(cell: readonly number[]): Promise<string> {
    return (await this.api<{ block: string }>(`blocks/${cell.join(",")}?light=false`)).block;
  }

  async fill(min: readonly number[], max: readonly number[], pattern: string): Promise<void> {
    await this.api("edits", { ops: [{ op: "fill", min, max, pattern }] });
  }

  /** A fresh link that logs the operator in. */
  async loginLink(): Promise<string> {
    return (await this.api<{ url: string }>("/v1/login-links", {})).url;
  }
}

/** A real daemon on free loopback ports, with a data folder of its own. */
export class Daemon extends Server {
  /** The UDP address, as `127.0.0.1:PORT`. */
  udp = "";
  /** All that it has printed. */
  output = "";
  readonly dataDir: string;
  private readonly folder = mkdtempSync(join(tmpdir(), "worldd-viewer-"));
  private readonly gameDir = join(this.folder, "game");
  private child?: ChildProcess;

  private constructor(private readonly options: DaemonOptions) {
    super();
    this.dataDir = join(this.folder, "data");
  }

  static async start(options: DaemonOptions = {}): Promise<Daemon> {
    const daemon = new Daemon(options);
    try {
      if (options.game) cpSync(join(ROOT, "games", options.game), daemon.gameDir, { recursive: true });
      for (const [path, content] of Object.entries(options.files ?? {})) daemon.save(path, content);
      await options.prepare?.(daemon.dataDir);
      await daemon.resume();
    } catch (error) {
      await daemon.close();
      throw error;
    }
    return daemon;
  }

  /** Writes a file of the game. */
  save(path: string, content: string | Uint8Array): void {
    const file = join(this.gameDir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }

  /** Ends the process, and keeps its data. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    const child = this.child;
    this.child = undefined;
    if (!child || hasEnded(child)) return;
    child.kill(signal);
    await once(child, "exit");
  }

  /** Starts the process, on the ports that it had before. */
  async resume(): Promise<void> {
    const game = this.options.game ?? this.options.files;
    const { dev, generator = game ? undefined : "flat", args = [], example } = this.options;
    const config = join(this.folder, "worldd.toml");
    const endpoint = join(this.dataDir, "endpoint.json");
    writeFileSync(config, configuration(this.options));
    rmSync(endpoint, { force: true });
    const free = "127.0.0.1:0";
    const ports = ["--listen", this.udp || free, "--http", this.url ? new URL(this.url).host : free];
    const command = dev ? ["dev", this.gameDir] : game ? ["serve", "--game", this.gameDir] : ["serve"];
    const serve = [...command, "--data", this.dataDir, "--config", config];
    if (generator) serve.push("--generator", generator);
    const child = spawn(binary(example), example ? [this.dataDir, config] : [...serve, ...ports, ...args]);
    this.child = child;
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (this.output += text));

    const found = await vi.waitFor(() => !hasEnded(child) && JSON.parse(readFileSync(endpoint, "utf8")), {
      timeout: PATIENCE_MS,
    });
    if (!found) throw new Error(`the daemon ended at once:\n${this.output}`);
    this.url = found.http.includes("://") ? new URL(found.http).origin : `http://${found.http}`;
    this.udp = found.quic;
    this.token = found.admin_token;
  }

  /** Ends the process, and removes its data. */
  async close(): Promise<void> {
    await this.stop("SIGKILL");
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

function configuration({ config = "", viewerDir = process.env.WORLDD_VIEWER_DIR }: DaemonOptions): string {
  if (!viewerDir) return config;
  const web = `[web]\nroot = ${JSON.stringify(resolve(viewerDir))}`;
  return config.includes("[web]") ? config.replace("[web]", () => web) : `${config}\n${web}\n`;
}
