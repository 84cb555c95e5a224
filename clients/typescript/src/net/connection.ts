import type { ConnectOptions } from "../api/client.js";
import type { Status } from "../api/events.js";
import { CLOSE_CODES, WorlddError } from "../errors.js";
import type { Session } from "../session/session.js";
import { dial } from "./dial.js";
import { LINGER_MS, settledWithin, unlessAborted, type Link } from "./link.js";
import { isWorthSearching, Search } from "./search.js";
import { SILENCE_SECONDS, Watchdog } from "./watchdog.js";

/** The pause before an attempt to reconnect doubles from the first to the second. */
const MIN_PAUSE_MS = 100;
const MAX_PAUSE_MS = 3000;
/** A connection that has lasted this long starts the pauses anew. */
const STEADY_SECONDS = 10;

/** Connecting again would end the same way, throw out the player's other client, or defy a kick. */
const FINAL = ["protocol", "version", "denied", "no_world", "replaced", "kicked", "forbidden", "closed"];

export interface Route extends Required<Pick<ConnectOptions, "transport" | "reconnect" | "timeoutSeconds">> {
  url: URL;
}

export const seconds = () => performance.now() / 1000;

/** Runs a session on real sockets and timers, and connects again when it has to. */
export class Connection {
  status: Status = { state: "reconnecting" };
  transport: Link["transport"] = "websocket";
  /** The host that last welcomed the player. */
  host!: URL;
  /** The host that was last dialled, and the transport that last reached one. */
  #dialled!: URL;
  #lastTransport: Link["transport"] | undefined;
  #link: Link | undefined;
  /** Ends the attempt that is under way. */
  #attempting: AbortController | undefined;
  readonly #watchdog = new Watchdog(() => {
    const error = new WorlddError(
      "network",
      `${this.#dialled.origin} has been silent for ${SILENCE_SECONDS} s`,
    );
    if (this.#attempting) this.#attempting.abort(error);
    else this.#lose(error);
  });
  /** How an attempt learns of its login's outcome. */
  #login: ((error?: WorlddError) => void) | undefined;
  /** Its reason is why the client has closed. */
  readonly #life = new AbortController();
  readonly #waiters = new Set<() => void>();
  #isChecking = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerDue = Infinity;
  #pauseMs = MIN_PAUSE_MS;
  #loggedInAt = 0;
  /** Events wait until the program has its client, and has had a turn to listen. */
  #isHeard = false;

  constructor(
    private readonly session: Session,
    private readonly route: Route,
  ) {
    if (!session.lookups) return;
    session.lookups.run = (work) => {
      this.#guard(work);
      this.run();
    };
  }

  get unsentBytes(): number {
    return this.#link?.unsentBytes ?? 0;
  }

  async open(signal: AbortSignal = this.#life.signal): Promise<void> {
    await this.#enter(signal);
    setTimeout(() => {
      this.#isHeard = true;
      this.run();
    });
  }

  /** Closing drops what is on its way, so it waits for the answer to a last ping. */
  async close(): Promise<void> {
    const { session } = this;
    const error = new WorlddError("closed", "the client was closed");
    if (session.isPlaying) {
      session.pilot.abandon(error);
      session.moves.confirm();
      session.game.sendWrites(Infinity);
      const isDelivered = session.heartbeat.ping(seconds());
      await settledWithin(
        this.until(() => isDelivered() || !session.isPlaying),
        LINGER_MS,
      );
    }
    this.#link?.abort(0);
    this.#link = undefined;
    this.#end(error);
    await session.lookups?.flush();
  }

  /** Does what is due, tells the program what has happened, and sets the timer. */
  run(now = seconds()): void {
    this.#guard(() => this.session.advance(now));
    if (this.#isHeard) this.session.events.flush();
    this.#checkWaiters();
    const { due } = this.session;
    // A timer that is early only comes round again.
    if (due >= this.#timerDue && this.session.isPlaying) return;
    clearTimeout(this.#timer);
    this.#timerDue = due;
    if (due === Infinity) return;
    const ring = () => {
      this.#timerDue = Infinity;
      this.run();
    };
    this.#timer = setTimeout(ring, Math.max(Math.ceil((due - now) * 1000), 0));
  }

  until(condition: () => unknown, signal?: AbortSignal): Promise<void> {
    let check: () => void;
    const waiting = new Promise<void>((resolve, reject) => {
      check = () => {
        try {
          if (condition()) return resolve();
          this.#life.signal.throwIfAborted();
        } catch (error) {
          reject(error);
        }
      };
      this.#waiters.add(check);
      check();
    });
    return (signal ? unlessAborted(waiting, signal) : waiting).finally(() => this.#waiters.delete(check));
  }

  /** A condition may call the client, which runs it in turn. */
  #checkWaiters(): void {
    if (this.#isChecking) return;
    const { status } = this;
    this.#isChecking = true;
    for (const check of this.#waiters) check();
    this.#isChecking = false;
    // Nothing else would wake those that were checked before a condition closed the client.
    if (status !== this.status) this.#checkWaiters();
  }

  /** Logs in at the program's URL, or wherever a cluster leads from there. */
  #enter(signal: AbortSignal): Promise<void> {
    return this.#attempt(this.route, signal).catch((error) => this.#search(error, signal));
  }

  /** Tries a cluster's hosts after a failure. With a single daemon it only throws that. */
  async #search(error: WorlddError, signal: AbortSignal): Promise<void> {
    const { route } = this;
    const search = new Search(this.session.cluster, route.url, seconds());
    for (;;) {
      signal.throwIfAborted();
      const [url, pauseMs] = search.next(this.#dialled, error, seconds());
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
      // Where WebTransport has lost once, its head start would only use up the host's time.
      const transport = this.#lastTransport === "websocket" ? "websocket" : route.transport;
      const timeoutSeconds = Math.min(
        route.timeoutSeconds,
        Math.max(Math.ceil(search.deadline - seconds()), 1),
      );
      try {
        return await this.#attempt({ ...route, url, transport, timeoutSeconds }, signal);
      } catch (failure) {
        error = failure as WorlddError;
      }
    }
  }

  /** Dials and logs in, within the time limit. */
  async #attempt({ url, transport, timeoutSeconds }: Route, outer: AbortSignal): Promise<void> {
    outer.throwIfAborted();
    const attempt = (this.#attempting = new AbortController());
    this.#dialled = url;
    this.#watch();
    const giveUp = () => attempt.abort(outer.reason);
    const late = `${url.origin} did not answer within ${timeoutSeconds} s; is a worldd server running there?`;
    const timer = setTimeout(() => attempt.abort(new WorlddError("network", late)), timeoutSeconds * 1000);
    const deadline = seconds() + timeoutSeconds;
    outer.addEventListener("abort", giveUp);
    try {
      const tables = this.session.tables?.load();
      const [link] = await Promise.all([
        dial(url, transport, attempt.signal),
        // A slow cache is not worth the login, so it gets at most a tenth of the time.
        tables && settledWithin(tables, timeoutSeconds * 100),
      ]);
      const login = this.#logIn(link, attempt.signal);
      if (transport !== "auto" || link.transport !== "webtransport") return await login;
      // Some browsers and networks get through WebTransport's handshake and no further, often without an error.
      await settledWithin(login, ((deadline - seconds()) / 2) * 1000);
      // A cluster's host may be waiting for a room, and the watchdog sees to its silence.
      if (this.#login && link === this.#link && !this.session.cluster.hosts.length)
        this.#lose(new WorlddError("network", "the login has stalled"));
      await login.catch(async (error: WorlddError) => {
        // A redirect has said all that the close's reason could.
        if (this.session.cluster.target || (error?.code !== "network" && !link.missedReason)) throw error;
        this.#watch();
        await this.#logIn(await dial(url, "websocket", attempt.signal), attempt.signal);
      });
    } finally {
      this.#attempting = undefined;
      if (!this.#link) this.#watchdog.stop();
      clearTimeout(timer);
      outer.removeEventListener("abort", giveUp);
    }
  }

  async #logIn(link: Link, signal: AbortSignal): Promise<void> {
    const { session } = this;
    const outcome = new Promise<void>((resolve, reject) => {
      this.#login = (error) => (error ? reject(error) : resolve());
    });
    [this.#link, this.#lastTransport] = [link, link.transport];
    this.#watch();
    link.listen({
      frame: (channel, bytes) => link === this.#link && this.#receive(link, channel, bytes),
      isBlocked: (channel) => link !== this.#link || session.inbox.isBlocked(channel),
      closed: (error) => link === this.#link && this.#lose(error),
    });
    session.start(link);
    try {
      await unlessAborted(outcome, signal);
    } catch (error) {
      if (link === this.#link) this.#lose(new WorlddError("network", "the login was given up"));
      throw error;
    }
  }

  #receive(link: Link, channel: number, bytes: Uint8Array): void {
    const { session } = this;
    const now = seconds();
    this.#guard(() => session.receive(channel, bytes, now));
    if (this.#link) this.#watch();
    if (this.#login && session.isPlaying) {
      this.#login();
      this.host = this.#dialled;
      [this.#login, this.transport, this.#loggedInAt] = [undefined, link.transport, now];
      const isFirst = !this.status.error;
      this.status = { state: "connected" };
      if (!isFirst) {
        session.stats.reconnects++;
        session.events.push("status", this.status);
      }
    }
    this.run(now);
  }

  #watch(): void {
    if (this.session.cluster.hosts.length) this.#watchdog.restart();
    else this.#watchdog.stop();
  }

  #guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (error instanceof WorlddError) return this.#lose(error);
      const failure = new WorlddError(
        "protocol",
        `the client has failed on the server's data: ${String(error)}`,
      );
      this.#lose(Object.assign(failure, { cause: error }));
    }
  }

  #lose(error: WorlddError): void {
    const login = this.#login;
    this.#link?.abort(error.code === "protocol" ? CLOSE_CODES.indexOf("protocol") : 0);
    this.#link = this.#login = undefined;
    this.#watchdog.stop();
    this.session.stop(error);
    if (login) return login(error);
    if (seconds() - this.#loggedInAt > STEADY_SECONDS) this.#pauseMs = MIN_PAUSE_MS;
    const { cluster, room } = this.session;
    const { signal } = this.#life;
    if (signal.aborted || !isWorthSearching(cluster, error)) return this.#retry(error);
    cluster.boundFor ??= { world: room.name };
    this.#search(error, signal).catch((error) => this.#retry(error));
    this.#report({ state: "reconnecting", error });
  }

  #retry(cause: Error): void {
    const error = cause instanceof WorlddError ? cause : new WorlddError("network", cause.message);
    if (!this.route.reconnect || FINAL.includes(error.code) || this.#life.signal.aborted)
      return this.#end(error);
    const { signal } = this.#life;
    const cancel = () => clearTimeout(timer);
    const again = () => {
      signal.removeEventListener("abort", cancel);
      this.#enter(signal).catch((error) => this.#retry(error));
    };
    // The players of a server that restarts should not all come back at once.
    const timer = setTimeout(again, this.#pauseMs * (0.5 + Math.random() / 2));
    signal.addEventListener("abort", cancel);
    this.#pauseMs = Math.min(2 * this.#pauseMs, MAX_PAUSE_MS);
    this.#report({ state: "reconnecting", error });
  }

  #end(error: WorlddError): void {
    if (this.#life.signal.aborted) return;
    this.#life.abort(error);
    this.#watchdog.stop();
    this.session.stop(error);
    this.session.requests.fail(error);
    this.session.pilot.abandon(error);
    this.#report({ state: "closed", error });
  }

  #report(status: Status): void {
    this.session.events.push("status", (this.status = status));
    this.run();
  }
}
