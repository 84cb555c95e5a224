import { recall, remember } from "./storage";

const TIMEOUT_MS = 10_000;

export interface Login {
  /** The admin token, for the operator. */
  token?: string;
  /** Why the link did not work. */
  problem?: string;
}

/** The code in the address's `#login=CODE`. */
export function loginCode(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get("login");
}

/** Trades the address's code, if it has one, for the token. The token lasts as long as the tab. */
export async function logIn(server: URL): Promise<Login> {
  const code = loginCode();
  let problem: string | undefined;
  if (code !== null) {
    // First of all, so that the code is never bookmarked, shared or left on the screen.
    history.replaceState(null, "", location.pathname + location.search);
    const login = await redeem(server, code);
    if (login.token) {
      remember("sessionStorage", "token", login.token);
      return login;
    }
    problem = login.problem;
  }
  const token = recall("sessionStorage", "token");
  return typeof token === "string" ? { token } : { problem };
}

export function logOut(): void {
  remember("sessionStorage", "token", undefined);
}

async function redeem(server: URL, code: string): Promise<Login> {
  const failed = (why: string) => ({
    problem: `${why}, so you are a guest. Run "worldd link" for a new one.`,
  });
  try {
    const response = await fetch(new URL("login", server), {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ code }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status === 401) return failed("This login link has been used or has expired");
    if (!response.ok) return failed(`The server answered this login link with status ${response.status}`);
    return { token: String((await response.json()).token) };
  } catch {
    return failed("The server did not answer this login link");
  }
}
