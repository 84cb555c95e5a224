import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { binary, hasEnded, PATIENCE_MS, ROOT, Server } from "./daemon.js";

const PORTS = 9;

export class Host extends Server {
  readonly dataDir: string;
  isAlive = true;
  private readonly pid: number;

  constructor(
    folder: string,
    readonly name: string,
  ) {
    super();
    this.dataDir = join(folder, name);
    const found = JSON.parse(readFileSync(join(this.dataDir, "endpoint.json"), "utf8"));
    this.url = new URL(found.http.includes("://") ? found.http : `http://${found.http}`).origin;
    this.token = found.admin_token;
    this.pid = found.pid;
  }

  kill(): void {
    this.isAlive = false;
    process.kill(this.pid, "SIGKILL");
  }
}

/** Runs etcd, MinIO and three hosts until the test ends. They start with a data folder's worlds, or a flat one. */
export async function startCluster(migrateFrom = ""): Promise<Host[]> {
  const folder = mkdtempSync(join(tmpdir(), "worldd-cluster-"));
  const script = spawn(join(ROOT, "scripts/cluster.sh"), ["--generator", "flat"], {
    env: {
      ...process.env,
      WORLDD_BIN: binary(),
      WORLDD_CLUSTER_DIR: folder,
      WORLDD_FIRST_PORT: String(await reservePorts()),
      WORLDD_MIGRATE_FROM: migrateFrom,
      // However slow the machine is, an empty world stays open.
      WORLDD_CLUSTER_IDLE_SECONDS: "3600",
      WORLDD_WEB_ROOT: process.env.WORLDD_VIEWER_DIR,
    },
  });
  let output = "";
  for (const stream of [script.stdout, script.stderr]) stream.on("data", (text) => (output += text));
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(logsIn(folder));
    if (!hasEnded(script) && script.kill()) await once(script, "exit");
    rmSync(folder, { recursive: true, force: true });
  });
  await vi.waitUntil(() => hasEnded(script) || output.includes("The cluster runs"), 2 * PATIENCE_MS);
  if (hasEnded(script)) throw new Error(`the cluster did not start:\n${output}`);
  return ["host-1", "host-2", "host-3"].map((name) => new Host(folder, name));
}

/** The living hosts, with the one that has `main` first. It opens that world if none has it. */
export async function ownerFirst(hosts: Host[]): Promise<[Host, ...Host[]]> {
  const living = hosts.filter((host) => host.isAlive);
  const owner = await vi.waitFor(async () => {
    await living[0]!.block([0, 0, 0]);
    const listed = await living[0]!.api<{ hosts: { name: string; rooms: string[] }[] }>("/v1/cluster");
    const name = listed.hosts.find(({ rooms }) => rooms.includes("main"))?.name;
    return living.find((host) => host.name === name) ?? expect.fail("no living host has main");
  }, PATIENCE_MS);
  return [owner, ...living.filter((host) => host !== owner)];
}

/**
 * The first of a row of free ports, below those that the system hands out. The port after them stays bound until the
 * test ends, which keeps other tests off the row. The Python tests do the same.
 */
async function reservePorts(): Promise<number> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const first = 20_000 + (PORTS + 1) * randomInt(1000);
    const bound: (() => Promise<unknown>)[] = [];
    try {
      for (let port = first + PORTS; port >= first; port--) {
        for (const open of [
          () => createServer().listen(port, "127.0.0.1"),
          () => createSocket("udp4").bind(port, "127.0.0.1"),
        ]) {
          const socket = open();
          bound.push(() => new Promise((resolve) => socket.close(() => resolve(undefined))));
          await once(socket, "listening");
        }
      }
      const release = bound.shift()!;
      onTestFinished(async () => void (await release()));
      return first;
    } catch {
      // One of them is taken.
    } finally {
      await Promise.all(bound.map((close) => close()));
    }
  }
  throw new Error("no row of ports is free");
}

function logsIn(folder: string): string {
  const names = readdirSync(folder).filter((name) => name.startsWith("host-") && name.endsWith(".log"));
  return names.map((name) => `${name}:\n${readFileSync(join(folder, name), "utf8")}`).join("\n");
}
