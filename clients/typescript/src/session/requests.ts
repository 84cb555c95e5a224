import type { Ack, RequestOptions } from "../api/client.js";
import { invalid, Refusal, refusalOf, type WorlddError } from "../errors.js";
import type { ClientMessage, EditResult, Progress } from "../generated/wire.js";
import type { Cells } from "../mirror/grid.js";
import { encodeFrame, MAX_CLIENT_FRAME_BYTES, type Outgoing } from "../wire/frames.js";
import type { Context, Pending } from "./context.js";

const MAX_UNANSWERED = 65_536;

type RequestType = "Edit" | "Place" | "UseBlock" | "UseNode" | "Bulk" | "CopyBox" | "Undo" | "Redo";

/** A request before it has its id. */
export type Action = { [Type in RequestType]: [Type, Omit<ClientMessage[Type], "request">] }[RequestType];

/** What the mirror shows of a request until the server has done it. */
export interface Guess {
  grid: number;
  cells: Cells;
}

interface Request extends Pending<Ack>, RequestOptions {
  readonly id: number;
  readonly message: Outgoing;
  readonly guess: Guess | undefined;
  /** What the player held when it was made. */
  readonly held: string;
  /** Whether any server may have it. */
  wasSent: boolean;
}

let lastId = 0;

/**
 * The server takes an id that the player has used for a repeat, and applies nothing. So ids follow the time in
 * microseconds, and chance stands in for the digits that the clock lacks, since two tabs may be one player.
 */
function nextId(): number {
  return (lastId = Math.max(lastId + 1, Date.now() * 1000 + Math.floor(Math.random() * 1000)));
}

/** A player's requests, from their making to their answers, across any number of connections. */
export class Requests {
  /** In order: those that this epoch has been sent, and then those that it has not. */
  #sent = new Map<number, Request>();
  #queued = new Map<number, Request>();
  /** Those that are done, until the updates that show it have been read. */
  #confirmed: { request: Request; ack: Ack; updatesBefore: number }[] = [];
  /** What the player holds, and what the server takes them to. */
  #held = "air";
  #inHand = "air";

  constructor(private readonly context: Context) {}

  make([type, fields]: Action, options: RequestOptions, guess?: Guess): Promise<Ack> {
    const { signal, onProgress } = options;
    const id = nextId();
    const message = [type, { ...fields, request: id }] as Outgoing;
    const bytes = encodeFrame(1, message).length;
    if (bytes > MAX_CLIENT_FRAME_BYTES) {
      invalid(`a request of ${Math.ceil(bytes / 1024)} KiB does not fit a frame of 256; split it`);
    }
    if (this.#sent.size + this.#queued.size >= MAX_UNANSWERED) {
      invalid(`${MAX_UNANSWERED} requests have no answer yet; await some`);
    }
    if (signal?.aborted) throw cancelled();
    const cancel = () => this.#cancel(id);
    signal?.addEventListener("abort", cancel);
    const answer = new Promise<Ack>((resolve, reject) => {
      const request = {
        id,
        message,
        guess,
        held: this.#held,
        wasSent: false,
        signal,
        onProgress,
        resolve,
        reject,
      };
      this.#queued.set(id, request);
      this.#show(request, "guess");
      this.#sendQueued();
    });
    return answer.finally(() => signal?.removeEventListener("abort", cancel));
  }

  hold(block: string): void {
    this.#held = block;
    this.#sendQueued();
  }

  /** A new epoch has begun. Each request goes again under its old id, so that none applies twice. */
  repeat(): void {
    this.settle(Infinity);
    this.#queued = new Map([...this.#sent, ...this.#queued]);
    [this.#sent, this.#inHand] = [new Map(), "air"];
    for (const request of this.#queued.values()) this.#show(request, "guess");
    this.#sendQueued();
  }

  /** A new epoch has begun in another room, which the requests were not meant for. */
  abandon(error: WorlddError): void {
    this.fail(error);
    this.repeat();
  }

  answered({ request: id, edit, changed, skipped, updates_before, refusal, reason }: EditResult): void {
    // One that was repeated may be answered twice.
    const request = this.#sent.get(id);
    if (!request) return;
    this.#sent.delete(id);
    if (refusal) this.#refuse(request, refusalOf(refusal, reason));
    else this.#confirmed.push({ request, ack: { edit, changed, skipped }, updatesBefore: updates_before });
    this.#sendQueued();
  }

  progressed({ request: id, done, total }: Progress): void {
    const onProgress = this.#sent.get(id)?.onProgress;
    if (onProgress) queueMicrotask(() => onProgress({ done, total }));
  }

  /** Ends the requests whose effect lies in this many frames of updates. */
  settle(updatesRead: number): void {
    if (this.#confirmed.length === 0) return;
    this.#confirmed = this.#confirmed.filter(({ request, ack, updatesBefore }) => {
      if (updatesBefore > updatesRead) return true;
      this.#show(request, "dropGuess");
      request.resolve(ack);
      return false;
    });
  }

  /** The connection has ended. What is on disk stands, and stays shown until a new epoch. */
  lost(): void {
    for (const { request, ack } of this.#confirmed.splice(0)) request.resolve(ack);
  }

  /** No answer will follow. */
  fail(error: WorlddError): void {
    for (const requests of [this.#sent, this.#queued]) {
      for (const request of requests.values()) this.#refuse(request, error);
      requests.clear();
    }
  }

  #sendQueued(): void {
    const { context } = this;
    if (!context.isPlaying) return;
    for (const request of this.#queued.values()) {
      // The server would refuse any more as busy.
      if (this.#sent.size >= Math.max(context.rules.maxPendingEdits, 1)) return;
      this.#queued.delete(request.id);
      this.#sent.set(request.id, request);
      this.#take(request.held);
      request.wasSent = true;
      context.send(request.message);
      if (request.signal?.aborted) context.send(["Cancel", { request: request.id }]);
    }
    this.#take(this.#held);
  }

  #take(block: string): void {
    if (block !== this.#inHand) this.context.send(["Hold", { block: (this.#inHand = block) }]);
  }

  #cancel(id: number): void {
    const queued = this.#queued.get(id);
    if (queued && !queued.wasSent) {
      this.#queued.delete(id);
      this.#refuse(queued, cancelled());
      this.context.events.flush();
    } else if (this.context.isPlaying && this.#sent.has(id)) {
      this.context.send(["Cancel", { request: id }]);
    }
  }

  #refuse(request: Request, error: WorlddError): void {
    this.#show(request, "dropGuess");
    request.reject(error);
  }

  #show({ id, guess }: Request, change: "guess" | "dropGuess"): void {
    if (guess) this.context.mirror.grid(guess.grid)?.[change](id, guess.cells);
  }
}

function cancelled(): Refusal {
  return new Refusal("cancelled", "the request was given up before it was sent");
}
