// The tab's token. The viewer and the dashboard share it.

import { recall, remember } from "./storage";

const TIMEOUT_MS = 10_000;

export interface Login {
  /** The admin token or a signed one. */
  token?: string;
  /** Why the link did not work, with no full stop. */
  problem?: string;
}

/** Whether the address ends in `#login=CODE` or `#token=TOKEN`. */
export function hasLogin(): boolean {
  return given("login") !== null || given("token") !== null;
}

/** Takes the address's token, or trades its code for one. The token lasts as long as the tab. */
export async function logIn(server: URL): Promise<Login> {
  const [code, token] = [given("login"), given("token")];
  // First of all, so that neither is ever bookmarked, shared or left on the screen.
  if (hasLogin()) history.replaceState(null, "", location.pathname + location.search);
  const login = code === null ? { token: token?.trim() } : await redeem(server, code);
  if (login.token) {
    keepToken(login.token);
    return login;
  }
  const kept = recall("sessionStorage", "token");
  return typeof kept === "string" ? { token: kept } : { ...login, token: undefined };
}

export function keepToken(token: string): void {
  remember("sessionStorage", "token", token);
}

export function logOut(): void {
  remember("sessionStorage", "token", undefined);
}

function given(name: string): string | null {
  // In a token, a plus is no space.
  return new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get(name);
}

async function redeem(server: URL, code: string): Promise<Login> {
  try {
    const response = await fetch(new URL("login", server), {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ code }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status === 401) return { problem: "This login link has been used or has expired" };
    if (!response.ok)
      return { problem: `The server answered this login link with status ${response.status}` };
    return { token: String((await response.json()).token) };
  } catch {
    return { problem: "The server did not answer this login link" };
  }
}
