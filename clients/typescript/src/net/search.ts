import { WorlddError } from "../errors.js";
import type { Cluster } from "../session/cluster.js";

const PATIENCE_SECONDS = 30;
const BETWEEN_TRIES_MS = 250;
/** Hosts that disagree may send a player to and fro, so only the first few redirects are followed at once. */
const PROMPT_TRIES = 4;

/** What says more of one host than of the cluster. */
const LOCAL = ["network", "forbidden", "stopping", "timeout", "moved"];

/** Whether another login in the cluster may mend a failure. */
export function isWorthSearching({ hosts, target, boundFor }: Cluster, { code }: WorlddError): boolean {
  return !!(target || (code === "no_world" ? boundFor : hosts.length && LOCAL.includes(code)));
}

/** One search of a cluster for the player's room: which host is next, and when. Times are in seconds. */
export class Search {
  readonly deadline: number;
  #tries = 0;
  /** The hosts that have yet to be tried in this round. */
  #round: string[] = [];

  /** `home` is the URL that the program gave. */
  constructor(
    private readonly cluster: Cluster,
    private readonly home: URL,
    now: number,
  ) {
    this.deadline = now + PATIENCE_SECONDS;
  }

  /** Where to go after a failure at a host, and after what pause. It throws when the search is over. */
  next(failed: URL, error: WorlddError, now: number): [url: URL, pauseMs: number] {
    const { cluster } = this;
    const [{ target }, isWorthIt] = [cluster, isWorthSearching(cluster, error)];
    cluster.target = undefined;
    if (!isWorthIt || error.code === "no_world") cluster.boundFor = undefined;
    if (!isWorthIt || now + BETWEEN_TRIES_MS / 1000 >= this.deadline) throw error;
    const pauseMs = this.#tries++ < (target ? PROMPT_TRIES : 1) ? 0 : BETWEEN_TRIES_MS;
    if (target) {
      if (!this.#isSafe(target)) throw insecure("forbidden", target);
      this.#round = [target];
    } else if (error.code === "no_world") {
      return [failed, pauseMs];
    } else if (this.#round.length === 0) {
      const hosts = cluster.hosts.filter((host) => this.#isSafe(host));
      if (hosts.length === 0) throw insecure("network", cluster.hosts[0]!);
      // The players of a host that dies should not all turn to the same other.
      hosts.push(...hosts.splice(0, Math.random() * hosts.length));
      this.#round = hosts.sort((a, b) => +(a === failed.origin) - +(b === failed.origin));
    }
    return [new URL(this.#round.shift()!), pauseMs];
  }

  /** A browser would block the rest without saying why, and any program would send its token in the clear. */
  #isSafe(host: string): boolean {
    const isSecure = [this.home, globalThis.location].some((it) => it?.protocol === "https:");
    return !isSecure || host.startsWith("https:");
  }
}

function insecure(code: "forbidden" | "network", host: string): WorlddError {
  return new WorlddError(code, `can't go from https to ${host}; give the cluster's hosts https URLs`);
}
