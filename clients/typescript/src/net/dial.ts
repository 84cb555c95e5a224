// Finds out how a daemon can be reached, and opens a connection.
import type { ConnectOptions } from "../api/client.js";
import { WorlddError } from "../errors.js";
import { clamp } from "../transform.js";
import { settledWithin, type Link } from "./link.js";
import { openWebSocket } from "./websocket.js";
import { openWebTransport } from "./webtransport.js";

/** WebTransport's head start is this many times what `/connect` took, since its handshake has about as many trips. */
const HEAD_START_FETCHES = 4;
const MIN_HEAD_START_MS = 500;
const MAX_HEAD_START_MS = 3000;
const MAX_ANSWER_BYTES = 64 << 10;

interface Ways {
  websocket: string;
  webtransport?: string | null;
  certificate_hashes?: string[];
}

export async function dial(
  base: URL,
  transport: ConnectOptions["transport"],
  signal: AbortSignal,
): Promise<Link> {
  const began = performance.now();
  // The certificate changes every few days, so this is never kept.
  const {
    websocket,
    webtransport,
    certificate_hashes: hashes,
  } = await fetchWays(new URL("connect", base), signal);
  if (transport === "websocket") return openWebSocket(websocket, signal);
  if (!webtransport || typeof WebTransport === "undefined") {
    if (transport !== "webtransport") return openWebSocket(websocket, signal);
    const reason = webtransport ? "there is no WebTransport here" : "the server does not offer WebTransport";
    throw new WorlddError("network", `${reason}; use the transport "auto" or "websocket"`);
  }
  if (transport === "webtransport") return openWebTransport(webtransport, hashes ?? [], signal);

  // Where UDP is dropped, WebTransport fails only after many seconds. So a WebSocket joins the race.
  const race = new AbortController();
  const giveUp = () => race.abort(signal.reason);
  signal.addEventListener("abort", giveUp);
  const headStart = clamp(
    HEAD_START_FETCHES * (performance.now() - began),
    MIN_HEAD_START_MS,
    MAX_HEAD_START_MS,
  );
  const first = openWebTransport(webtransport, hashes ?? [], race.signal);
  const second = settledWithin(first, headStart).then(async () => {
    const opened = await Promise.race([first, undefined]).catch(() => undefined);
    return opened ?? openWebSocket(websocket, race.signal);
  });
  try {
    const winner = await Promise.any([first, second]).catch(() => second);
    const dropLoser = (link: Link) => link === winner || link.abort(0);
    for (const attempt of [first, second]) attempt.then(dropLoser, () => {});
    return winner;
  } finally {
    signal.removeEventListener("abort", giveUp);
    race.abort();
  }
}

async function fetchWays(url: URL, signal: AbortSignal): Promise<Ways> {
  const unreachable = (error: Error): never => {
    signal.throwIfAborted();
    const why = error.cause instanceof Error && error.cause.message ? error.cause.message : error.message;
    throw new WorlddError("network", `can't reach ${url.origin} (${why}); is a worldd server running there?`);
  };
  const response = await fetch(url, { signal }).catch(unreachable);
  const body = (await readJson(response).catch(unreachable)) as
    (Ways & { error?: { message?: unknown } }) | null;
  if (!response.ok) {
    const said = body?.error?.message;
    const reason = typeof said === "string" ? said : `${url} answered with the status ${response.status}`;
    throw new WorlddError(response.status === 403 ? "forbidden" : "network", reason);
  }
  const { websocket, webtransport, certificate_hashes: hashes = [] } = body ?? {};
  const areHashes = Array.isArray(hashes) && hashes.every((hash) => /^[0-9a-f]{64}$/i.test(hash));
  const areUrls = isUrl(websocket, /^wss?:/) && (!webtransport || isUrl(webtransport, /^https:/));
  if (areHashes && areUrls) return body!;
  // A proxy's or a hotspot's own page may stand in for a while, so this is worth another try.
  throw new WorlddError("network", `${url} did not answer as a worldd server does`);
}

/** Gives `null` for a body that is not JSON, or is too long. */
async function readJson(response: Response): Promise<unknown> {
  const [reader, decoder] = [response.body?.getReader(), new TextDecoder()];
  let text = "";
  for (let piece; (piece = (await reader?.read())?.value);) {
    text += decoder.decode(piece, { stream: true });
    if (text.length > MAX_ANSWER_BYTES) return reader!.cancel().then(() => null);
  }
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function isUrl(text: unknown, scheme: RegExp): boolean {
  try {
    return typeof text === "string" && scheme.test(new URL(text).protocol);
  } catch {
    return false;
  }
}
