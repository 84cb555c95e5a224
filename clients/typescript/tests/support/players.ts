import { afterAll, beforeAll, onTestFinished } from "vitest";
import { Daemon, type DaemonOptions } from "../../../viewer/tests/support/daemon.js";
import { connect, type Client, type ConnectOptions, type Events, type Vec3 } from "../../src/index.js";

export { binary, Daemon, ROOT } from "../../../viewer/tests/support/daemon.js";

/** A real daemon for the tests of one file or group. */
export function sharedDaemon(options?: DaemonOptions): () => Daemon {
  let daemon: Daemon;
  beforeAll(async () => void (daemon = await Daemon.start(options)));
  afterAll(() => daemon?.close());
  return () => daemon;
}

export async function ownDaemon(options?: DaemonOptions): Promise<Daemon> {
  const daemon = await Daemon.start(options);
  onTestFinished(() => daemon.close());
  return daemon;
}

/** A player who has their view and their node, and leaves when the test ends. */
export async function join(server: { url: string }, options: Partial<ConnectOptions> = {}): Promise<Client> {
  const client = await connect({ url: server.url, viewRadius: 2, timeoutSeconds: 60, ...options });
  onTestFinished(() => client.close());
  await client.until(() => client.hasView && client.world.player);
  return client;
}

export function operator(daemon: Daemon, options: Partial<ConnectOptions> = {}): Promise<Client> {
  return join(daemon, { token: daemon.token, ...options });
}

/** The events of one kind from now on. */
export function record<Name extends keyof Events>(client: Client, name: Name): Events[Name][] {
  const events: Events[Name][] = [];
  client.on(name, (event) => events.push(event));
  return events;
}

/** A cell counted from the player's feet. */
export function beside({ position: [x, y, z] }: Client, dx: number, dy: number, dz: number): Vec3 {
  return [Math.floor(x) + dx, Math.round(y) + dy, Math.floor(z) + dz];
}

export function distance(a: Vec3, b: Vec3): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}
