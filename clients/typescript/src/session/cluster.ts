import { broken, WorlddError } from "../errors.js";
import type { Host, Hosts, Redirect } from "../generated/wire.js";

const MAX_HOSTS = 64;

/** What a session has heard of a cluster. Hosts are known by their HTTP origins. */
export class Cluster {
  /** Empty for a single daemon. */
  hosts: string[] = [];
  /** The host of a redirect that has not been followed yet. */
  target: string | undefined;
  /** What the logins ask for until a `Welcome`, in the place of the program's `world`. */
  boundFor: { world: string; ticket?: string } | undefined;

  listed({ hosts }: Hosts): void {
    this.hosts = hosts.slice(0, MAX_HOSTS).map(originOf);
  }

  /** It throws, since the connection must end. */
  redirected({ host, room, ticket }: Redirect): never {
    [this.target, this.boundFor] = [originOf(host), { world: room, ticket }];
    throw new WorlddError("moved", "the room is on another host");
  }
}

function originOf({ http }: Host): string {
  try {
    if (/^https?:/.test(http)) return new URL(http).origin;
  } catch {
    // It is refused below.
  }
  return broken("a host's URL must be http or https");
}
