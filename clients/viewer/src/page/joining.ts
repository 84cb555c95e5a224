// Getting into the world, and what the player is told when that fails or ends.

import { type Client, connect, type ConnectOptions, type Status, WorlddError } from "worldd-client";
import type { Curtain, Message } from "./curtain";
import { logOut } from "./login";
import { sentence } from "./notices";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 8000;

/** The failures that may pass by themselves. */
const PASSING = new Set(["network", "timeout", "stopping"]);

/** Connects, for as long as the server can't be reached. If it refuses, the curtain says why, and there is no client. */
export async function join(options: ConnectOptions, curtain: Curtain): Promise<Client | undefined> {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      return await connect(options);
    } catch (error) {
      if (!(error instanceof WorlddError)) throw error;
      if (!PASSING.has(error.code)) {
        curtain.show(ending("The server refused you", error, options.token !== undefined));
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

/** What to show in a state of the connection. While all is well, it is nothing. */
export function statusMessage({ state, error }: Status, hasToken: boolean): Message | undefined {
  if (state === "connected") return undefined;
  if (state === "closed") return ending("Disconnected", error, hasToken);
  return { title: "Reconnecting…", details: [error && sentence(error.reason)] };
}

function ending(title: string, error: WorlddError | undefined, hasToken: boolean): Message {
  if (error?.code === "replaced") {
    return { title, details: ["You have joined from another window."], retry: "Play here" };
  }
  const cause = error && sentence(error.reason);
  if (error?.code === "kicked")
    return { title: "You have been removed", details: [cause], retry: "Join again" };
  if (error?.code !== "denied") return { title, details: [cause], retry: "Try again" };
  const advice = 'The operator gets in by the link that "worldd link" prints.';
  return hasToken
    ? { title, details: [cause, advice], retry: "Join as a guest", beforeRetry: logOut }
    : { title, details: [cause, advice], retry: "Try again" };
}
