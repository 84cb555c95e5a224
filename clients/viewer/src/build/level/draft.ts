/** One level's file as it is edited. Edits show at once, are written in order, and never replace another's change. */

import { counted } from "../box";
import { Declined, type LevelFiles, type Revision, readBlame } from "./files";
import { type Level, readLevel } from "./level";

const MAX_UNDO_STEPS = 200;
const PRECONDITION_FAILED = 412;

/** How an edit has ended. */
export interface Outcome {
  readonly text: string;
  readonly isError?: boolean;
  /** The field that the daemon found fault with. */
  readonly blame?: { readonly actor: string; readonly field: string; readonly cause: string };
}

/** The text on the other side of an edit. */
interface Step {
  readonly label: string;
  readonly text: string;
}

/** It holds its history, so that dropping a state drops the step that led to it. */
interface State extends Step {
  readonly past: readonly Step[];
  readonly future: readonly Step[];
}

export class Draft {
  private saved?: { readonly state: State; readonly version: string };
  /** The states that have yet to be written. The first may be on its way. */
  private waiting: State[] = [];
  /** A write whose answer was lost. */
  private doubtful?: State;
  private isStale = false;
  private running?: Promise<void>;
  private readFailure?: string;
  private parsed?: { readonly text: string; readonly level?: Level; readonly problem?: string };

  constructor(
    readonly name: string,
    private readonly files: Pick<LevelFiles, "read" | "write">,
    private readonly tell: (outcome: Outcome) => void,
  ) {}

  /** With the edits that wait. It is the same object until the text changes. */
  get level(): Level | undefined {
    return this.parse()?.level;
  }

  /** Why there is no level, unless it is still loading. */
  get problem(): string | undefined {
    const cause = this.state ? this.parse()?.problem : this.readFailure;
    return cause && `levels/${this.name}.json can't be edited: ${cause}.`;
  }

  /**
   * Makes an edit, and passes on what `change` throws. One that `continues` the last, as a held key does, is undone
   * with it.
   */
  edit(label: string, change: (text: string) => string, continues = false): void {
    const { state } = this;
    if (!state) throw new Error("The level has not loaded yet.");
    const text = change(state.text);
    if (text === state.text) return;
    const isJoined = continues && state.label === label;
    // Or the writes would fall ever further behind the key.
    if (isJoined && this.waiting.length > 1) this.waiting.pop();
    const past = isJoined ? state.past : [...state.past, { label, text: state.text }].slice(-MAX_UNDO_STEPS);
    this.enqueue({ label, text, past, future: [] });
  }

  history(way: "undo" | "redo"): void {
    const { state } = this;
    const step = (way === "undo" ? state?.past : state?.future)?.at(-1);
    if (!state || !step) return this.tell({ text: `There is nothing to ${way} in ${this.name}.` });
    const back = { label: step.label, text: state.text };
    const [past, future] =
      way === "undo"
        ? [state.past.slice(0, -1), [...state.future, back]]
        : [[...state.past, back], state.future.slice(0, -1)];
    this.enqueue({
      label: `${way === "undo" ? "Undo" : "Redo"} "${step.label}"`,
      text: step.text,
      past,
      future,
    });
  }

  /** Reads the file again, once the edits that wait are written. */
  refresh(): void {
    this.isStale = true;
    this.run();
  }

  /** Resolves once nothing is left to write or to read. */
  async settled(): Promise<void> {
    while (this.running) await this.running;
  }

  private get state(): State | undefined {
    return this.waiting.at(-1) ?? this.saved?.state;
  }

  private parse(): Draft["parsed"] {
    const text = this.state?.text;
    if (text === undefined || text === this.parsed?.text) return this.parsed;
    try {
      return (this.parsed = { text, level: readLevel(text) });
    } catch (error) {
      return (this.parsed = { text, problem: (error as Error).message });
    }
  }

  private enqueue(state: State): void {
    this.waiting.push(state);
    this.run();
  }

  /** One request at a time, since a read that crossed a write would look like somebody else's change. */
  private run(): void {
    const next = this.waiting[0];
    if (this.running || (!next && !this.isStale)) return;
    this.running = (next ? this.write(next) : this.read()).finally(() => {
      this.running = undefined;
      this.run();
    });
  }

  private async write(state: State): Promise<void> {
    try {
      const version = await this.files.write(this.name, { text: state.text, version: this.saved!.version });
      this.saved = { state, version };
      this.waiting.shift();
      this.tell({ text: `${state.label}: saved.` });
    } catch (error) {
      // The later ones were made on top of this one.
      const later = this.waiting.splice(0).length - 1;
      const dropped = later ? `\nDropped ${counted(later, "edit")} that came after it.` : "";
      const { message } = error as Error;
      if (!(error instanceof Declined)) {
        this.doubtful = state;
        this.tell({ text: `${state.label}: perhaps not saved, as ${message}.${dropped}`, isError: true });
        this.isStale = true;
      } else if (error.status === PRECONDITION_FAILED) {
        await this.read();
        const text = `${state.label}: not saved, as the file was changed elsewhere. It has been read again.`;
        this.tell({ text: text + dropped, isError: true });
      } else {
        const blame = this.blameOf(state, message);
        this.tell({ text: `${state.label}: not saved. ${message}${dropped}`, isError: true, blame });
      }
    }
  }

  private blameOf(state: State, message: string): Outcome["blame"] {
    const blame = readBlame(this.name, message);
    const actor = blame && [...readLevel(state.text).keys()][blame.index];
    return blame && actor ? { actor, field: blame.field, cause: blame.cause } : undefined;
  }

  private async read(): Promise<void> {
    this.isStale = false;
    try {
      this.adopt(await this.files.read(this.name));
    } catch (error) {
      // What was read before stays in use. If it is out of date, the next write finds that out.
      this.readFailure = (error as Error).message;
    }
  }

  private adopt({ text, version }: Revision): void {
    const [old, { doubtful }] = [this.saved?.state, this];
    const known = [old, doubtful].find((state) => state?.text === text);
    this.doubtful = undefined;
    // Another's change ends the history, because an earlier text would overwrite it.
    this.saved = { state: known ?? { label: "", text, past: [], future: [] }, version };
    if (!old || known === old) return;
    const lost = this.waiting.splice(0).length;
    const news = known
      ? `${known.label}: saved.`
      : `levels/${this.name}.json was changed elsewhere, so undo starts afresh.`;
    this.tell({ text: lost ? `${news}\nDropped ${counted(lost, "edit")}.` : news, isError: lost > 0 });
  }
}
