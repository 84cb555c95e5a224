import { hexToBytes } from "@noble/hashes/utils.js";
import { closeErrorOf, WorlddError } from "../errors.js";
import { hostBinding } from "../identity.js";
import { CHUNKS, CONTROL, DATAGRAM, FrameReader, UPDATES } from "../wire/frames.js";
import { LINGER_MS, settledWithin, unlessAborted, type Link, type Listener } from "./link.js";

/** How a stream ended, if not between frames. One from a later version, or one that was given up, is `ignored`. */
type Ending = "cut" | "ignored" | undefined;

export async function openWebTransport(url: string, hashes: string[], signal: AbortSignal): Promise<Link> {
  const pins = hashes.map((hash) => ({ algorithm: "sha-256", value: hexToBytes(hash) as BufferSource }));
  const session = new WebTransport(url, pins.length > 0 ? { serverCertificateHashes: pins } : {});
  const ended = session.closed.then(
    ({ closeCode, reason }) => closeErrorOf(closeCode ?? 0, reason ?? ""),
    (error: Error) => new WorlddError("network", `WebTransport to ${url} has failed: ${error.message}`),
  );
  try {
    const opening = session.ready.then(() => session.createBidirectionalStream());
    return new WebTransportLink(session, await unlessAborted(opening, signal), hostBinding(url), ended);
  } catch (error) {
    close(session, 0);
    if (signal.aborted) throw signal.reason;
    throw new WorlddError("network", `WebTransport to ${url} has failed: ${(error as Error).message}`);
  }
}

class WebTransportLink implements Link {
  readonly transport = "webtransport";
  unsentBytes = 0;
  missedReason = false;
  readonly #requests: WritableStreamDefaultWriter<Uint8Array>;
  readonly #datagrams: WritableStreamDefaultWriter<Uint8Array> | undefined;
  #listener!: Listener;
  /** The streams that wait for another to bring a frame. */
  readonly #sleepers: (() => void)[] = [];
  readonly #readers = new Set<ReadableStreamDefaultReader>();
  #isEnding = false;
  /** The close code, from the server's stopping of the control stream. */
  #warning: WorlddError | undefined;

  constructor(
    private readonly session: WebTransport,
    private readonly control: WebTransportBidirectionalStream,
    readonly binding: Uint8Array,
    private readonly ended: Promise<WorlddError>,
  ) {
    this.#requests = control.writable.getWriter();
    this.#requests.closed.catch(({ source, streamErrorCode }: Partial<WebTransportError> = {}) => {
      if (source === "stream" && streamErrorCode) this.#warning = closeErrorOf(streamErrorCode, "");
    });
    // The standard has replaced `writable`, and browsers have one or the other.
    const datagrams = session.datagrams as { writable?: WritableStream; createWritable?(): WritableStream };
    this.#datagrams = (datagrams?.createWritable?.() ?? datagrams?.writable)?.getWriter();
  }

  get hasDatagrams(): boolean {
    return !!this.#datagrams;
  }

  send(frame: Uint8Array, isReliable: boolean): void {
    // A write fails only with the session, which reports that.
    const done = () => void (this.unsentBytes -= frame.length);
    this.unsentBytes += frame.length;
    (isReliable ? this.#requests : this.#datagrams!).write(frame).then(done, done);
  }

  listen(listener: Listener): void {
    this.#listener = listener;
    void this.ended.then((cause) => this.#report(cause));
    this.#watch(this.#readFrames(this.control.readable, CONTROL).finally(() => this.#stopReading()));
    this.#watch(
      each<ReadableStream>(this.session.incomingUnidirectionalStreams, (stream) =>
        this.#watch(this.#readFrames(stream)),
      ),
    );
    if (!this.#datagrams) return;
    this.#watch(
      each<Uint8Array>(this.session.datagrams.readable, (bytes) => listener.frame(DATAGRAM, bytes)),
    );
  }

  abort(code: number): void {
    close(this.session, code);
  }

  /**
   * Chromium 156 can crash the page if the server closes a session while one of its streams is being read. The end of
   * the control stream gives warning of that.
   */
  #stopReading(): void {
    this.#isEnding = true;
    for (const reader of this.#readers) reader.cancel().catch(() => {});
  }

  /** A busy Chromium can take a closed session for a lost one. */
  #report(cause: WorlddError): void {
    const warning = cause.code === "network" ? this.#warning : undefined;
    if (warning) this.missedReason = true;
    this.#listener.closed(warning ?? cause);
  }

  /** A stream may end just before its session, whose reason is then the one to report. */
  #watch(reading: Promise<Ending>): void {
    const end = async (ending: Ending) => {
      if (ending === "ignored") return;
      await settledWithin(this.ended, LINGER_MS);
      const code = ending === "cut" ? "protocol" : "network";
      this.#report(new WorlddError(code, `a stream has ended${ending ? " within a frame" : ""}`));
    };
    reading.then(end, (error) =>
      error instanceof WorlddError ? this.#listener.closed(error) : end(undefined),
    );
  }

  /** Without a channel, the first byte names it. */
  async #readFrames(stream: ReadableStream<Uint8Array>, channel?: number): Promise<Ending> {
    const [reader, frames] = [stream.getReader(), new FrameReader()];
    this.#readers.add(reader);
    for (;;) {
      const piece = this.#isEnding ? undefined : (await reader.read()).value;
      if (this.#isEnding) return "ignored";
      if (!piece) return frames.length > 0 ? "cut" : undefined;
      if (piece.length === 0) continue;
      frames.push(channel === undefined ? piece.subarray(1) : piece);
      if (channel === undefined && (channel = piece[0]!) !== UPDATES && channel !== CHUNKS) {
        this.#readers.delete(reader);
        await reader.cancel();
        return "ignored";
      }
      for (let frame; (frame = frames.next());) {
        this.#listener.frame(channel, frame);
        for (const wake of this.#sleepers.splice(0)) wake();
        // Flow control then holds this stream back, and the one that it waits for gets the bandwidth.
        while (this.#listener.isBlocked(channel))
          await new Promise<void>((wake) => this.#sleepers.push(wake));
      }
    }
  }
}

async function each<T>(stream: ReadableStream<T>, take: (item: T) => void): Promise<undefined> {
  const reader = stream.getReader();
  for (let item; !(item = await reader.read()).done;) take(item.value);
}

function close(session: WebTransport, closeCode: number): void {
  try {
    session.close({ closeCode });
  } catch {
    // Some browsers throw if it is not open.
  }
}
