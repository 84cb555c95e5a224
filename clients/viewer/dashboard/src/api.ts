// The daemon's routes, as far as the dashboard reads them. `docs/openapi.json` has them all.

const TIMEOUT_SECONDS = 15;

export interface Status {
  /** This host's name, only in a cluster. */
  host?: string;
  ready: boolean;
  trouble: string | null;
  version: string;
  started_at: string;
  uptime_seconds: number;
  players: number;
  rooms: number;
  tick: { period_ms: number; count: number; mean_ms: number; longest_ms: number };
  overload: number;
  room_restarts: number;
  refused_logins: number;
  refused_connections: number;
  edits: number;
  sent_bytes_per_second: number;
  queues: Record<string, number>;
  cache: { chunks: number; bytes: number; loaded: number; unreadable: number };
  script_bytes: number;
  disk: Record<"store_bytes" | "free_bytes" | "total_bytes", number | null>;
  process: { cpu_seconds: number } & Record<
    "resident_bytes" | "threads" | "open_files" | "max_files",
    number | null
  >;
  backed_up_at: string | null;
  certificate_ends_at: string | null;
}

export interface Tally {
  count: number;
  total_ms: number;
  longest_ms: number;
}

export interface Second {
  second: number;
  ticks: Tally;
  commits: Tally;
  phases_ms: Record<string, number>;
  bytes: Record<string, number>;
}

export interface Timings {
  history: Second[];
  recent_seconds: number;
  rooms: { name: string; recent: Tally }[];
  scripts: { file: string; line: number; hook: string; recent: Tally; all: Tally }[];
}

export interface Player {
  id: string;
  name: string;
  role: string;
  room: string | null;
  position: [number, number, number] | null;
  address: string | null;
  muted: boolean;
}

export interface Room {
  name: string;
  kind: string | null;
  persistent: boolean;
  locked: boolean;
  state: string;
  players: unknown[];
  capacity: number | null;
}

export interface Host {
  name: string;
  region: string | null;
  version: string;
  game: string | null;
  http: string;
  draining: boolean;
  players: number;
  rooms: string[];
}

export interface Cluster {
  host: string;
  hosts: Host[];
  /** The host that keeps the shared values. */
  meta: string | null;
}

/** A request that has failed. `status` is 0 if there was no answer. */
export class Failure extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** A route under `/v1/`, with its values escaped: route`players/${id}/kick`. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export class Api {
  private known = new Map<string, Player>();

  constructor(
    private readonly server: URL,
    private readonly token: string,
  ) {}

  get<T>(path: string): Promise<T> {
    return this.fetch("GET", path, (response) => response.json());
  }

  /** A position is missing while its room takes a turn, so the last one stands in. */
  async players(): Promise<Player[]> {
    const { players } = await this.get<{ players: Player[] }>("players");
    for (const player of players) {
      const before = this.known.get(player.id);
      if (before?.room === player.room) player.position ??= before.position;
    }
    this.known = new Map(players.map((player) => [player.id, player]));
    return players;
  }

  async send(method: "POST" | "PUT" | "DELETE", path: string, body?: object): Promise<void> {
    await this.fetch(method, path, (response) => response.text(), body);
  }

  post<T>(path: string, seconds: number): Promise<T> {
    return this.fetch("POST", path, (response) => response.json(), undefined, seconds);
  }

  /** A file may take minutes to make. */
  file(path: string): Promise<Blob> {
    return this.fetch("GET", path, (response) => response.blob(), undefined, 20 * TIMEOUT_SECONDS);
  }

  private async fetch<T>(
    method: string,
    path: string,
    read: (response: Response) => Promise<T>,
    body?: object,
    seconds = TIMEOUT_SECONDS,
  ): Promise<T> {
    try {
      const response = await fetch(new URL(`v1/${path}`, this.server), {
        method,
        headers: { authorization: `Bearer ${this.token}` },
        body: body && JSON.stringify(body),
        cache: "no-store",
        signal: AbortSignal.timeout(seconds * 1000),
      });
      if (response.ok) return await read(response);
      // A proxy answers in a form of its own.
      const answer = await response.json().catch(() => undefined);
      throw new Failure(response.status, String(answer?.error?.message ?? `status ${response.status}`));
    } catch (error) {
      throw error instanceof Failure ? error : new Failure(0, "the daemon does not answer");
    }
  }
}
