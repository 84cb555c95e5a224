// The game's own actions, from the keys and buttons that hold them to the phases that the server is told.

export const ACTION = { name: "", key: "", label: "", icon: "", repeats: false };
export type GameAction = typeof ACTION;
export type Phase = "down" | "held" | "up";

const REPEAT_SECONDS = 1 / 20;

interface Held {
  /** The keys and fingers that hold it. */
  sources: Set<string>;
  repeats: boolean;
  /** The seconds until it is next said to be held. */
  wait: number;
}

export class Actions {
  /** Those that the game offers now. */
  list: readonly GameAction[] = [];
  private readonly held = new Map<string, Held>();

  constructor(private readonly send: (name: string, phase: Phase) => void) {}

  /** An action that is no longer offered goes up. */
  offer(list: readonly GameAction[]): void {
    this.list = list;
    for (const name of this.held.keys()) if (!list.some((action) => action.name === name)) this.end(name);
  }

  takes(key: string): boolean {
    return this.list.some((action) => action.key === key);
  }

  pressKey(key: string): void {
    for (const action of this.list) if (action.key === key) this.press(key, action.name);
  }

  press(source: string, name: string): void {
    const [action, known] = [this.list.find((it) => it.name === name), this.held.get(name)];
    if (known) return void known.sources.add(source);
    if (!action) return;
    this.held.set(name, { sources: new Set([source]), repeats: action.repeats, wait: REPEAT_SECONDS });
    this.send(name, "down");
  }

  release(source: string): void {
    for (const [name, { sources }] of this.held)
      if (sources.delete(source) && sources.size === 0) this.end(name);
  }

  releaseAll(): void {
    for (const name of this.held.keys()) this.end(name);
  }

  /** For a room that never heard them go down. */
  forget(): void {
    this.held.clear();
  }

  /** A slow frame repeats once, since more would all have the same aim and reach the same tick. */
  update(seconds: number): void {
    for (const [name, held] of this.held) {
      if (!held.repeats || (held.wait -= seconds) > 0) continue;
      held.wait = Math.max(held.wait + REPEAT_SECONDS, 0);
      this.send(name, "held");
    }
  }

  private end(name: string): void {
    this.held.delete(name);
    this.send(name, "up");
  }
}
