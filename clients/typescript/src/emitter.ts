import type { Events } from "./api/events.js";

type Listener = (event: never) => void;

/** Events wait here until the frames that caused them are handled, so a listener never sees half of one. */
export class Emitter {
  readonly #listeners = new Map<keyof Events, readonly Listener[]>();
  readonly #queue: [name: keyof Events, event: unknown][] = [];
  #isFlushing = false;

  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): () => void {
    // A wrapper, so that a function which was given twice is removed once.
    const own = (event: Events[Name]) => listener(event);
    const listed = () => this.#listeners.get(name) ?? [];
    this.#listeners.set(name, [...listed(), own]);
    return () => {
      this.#listeners.set(
        name,
        listed().filter((other) => other !== own),
      );
    };
  }

  push<Name extends keyof Events>(name: Name, event: Events[Name]): void {
    this.#queue.push([name, event]);
  }

  /** What listeners cause in turn comes after what waits already. */
  flush(): void {
    if (this.#isFlushing) return;
    this.#isFlushing = true;
    for (const [name, event] of this.#queue) {
      for (const listener of this.#listeners.get(name) ?? []) callApart(() => listener(event as never));
    }
    this.#queue.length = 0;
    this.#isFlushing = false;
  }
}

/** Runs the program's code. What it throws is uncaught, as in a DOM listener, and harms no connection. */
function callApart(callback: () => void): void {
  try {
    callback();
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}
