// Getting into the world, and what the player is told when that fails or ends.

import { type Client, connect, type ConnectOptions, WorlddError } from "worldd-client";
import { keyControls } from "./account";
import type { Curtain, Message } from "./curtain";
import { logOut } from "./login";
import { type Notices, sentence } from "./notices";
import type { Profile } from "./profile";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 8000;

const OPERATORS_ADVICE = 'The operator gets in by the link that "worldd link" prints.';

/** The failures that may pass by themselves. */
const PASSING = new Set(["network", "timeout", "stopping"]);

/** Connects, for as long as the server can't be reached. If it refuses, the curtain says why, and there is no client. */
export async function join(
  options: ConnectOptions,
  profile: Profile,
  curtain: Curtain,
): Promise<Client | undefined> {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      return await connect(options);
    } catch (error) {
      if (!(error instanceof WorlddError)) throw error;
      if (!PASSING.has(error.code)) {
        curtain.show(ending("The server refused you", error, profile, options.token));
        return undefined;
      }
      curtain.show({
        title: "The server can't be reached",
        details: [sentence(error.reason), "Trying again…"],
      });
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** Keeps the curtain in step with the connection, until the function that it returns is called. */
export function follow(
  client: Client,
  profile: Profile,
  token: string | undefined,
  curtain: Curtain,
): () => void {
  let shown = client.status.state;
  return client.on("status", ({ state, error }) => {
    // The library would keep asking a server that is full.
    if (state === "closed" || error?.code === "full") {
      curtain.show(ending("Disconnected", error, profile, token));
      if (state !== "closed") void client.close();
    } else if (state === "connected") {
      curtain.hide();
    } else if (state !== shown) {
      // Why the connection was lost says more than why each later attempt fails.
      curtain.show({ title: "Reconnecting…", details: [error && sentence(error.reason)] });
    }
    shown = state;
  });
}

/** A server lets a guest in under a name that is another's, but marks it. */
export async function tellOfMarkedName(client: Client, { name }: Profile, notices: Notices): Promise<void> {
  await client.until(() => client.world.player).catch(() => {});
  const shown = client.world.player?.traits.player?.name;
  if (typeof shown !== "string" || shown === name) return;
  notices.pin(`That name is not free, so you are ${shown}. In the menu, take another or import your key.`);
}

function ending(title: string, error: WorlddError | undefined, profile: Profile, token?: string): Message {
  if (error?.code === "replaced") {
    return { title, details: ["You have joined from another window."], retry: "Play here" };
  }
  const cause = error && sentence(error.reason);
  if (error?.code === "kicked")
    return { title: "You have been removed", details: [cause], retry: "Join again" };
  if (error?.code !== "denied") return { title, details: [cause], retry: "Try again" };
  // One code covers all that a login can be denied for, so only the reason tells what would help.
  const advice = /guests|admin token/.test(error.reason) ? OPERATORS_ADVICE : undefined;
  const details = [cause, advice];
  if (token) return { title, details, retry: "Join as a guest", beforeRetry: logOut };
  // The key of another browser may be the one that is let in.
  return { title, details, controls: [keyControls(profile)], retry: "Try again" };
}
