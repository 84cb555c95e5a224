const MAX_ENTRIES = 100;

/** What the player has sent, to go back through as in a shell. */
export class History {
  private readonly entries: string[] = [];
  /** How many entries back the field is. At 0 it holds the draft. */
  private depth = 0;
  private draft = "";

  add(text: string): void {
    if (text !== this.entries.at(-1)) this.entries.push(text);
    if (this.entries.length > MAX_ENTRIES) this.entries.shift();
    this.rewind();
  }

  rewind(): void {
    this.depth = 0;
  }

  /** The text one step further back (1) or nearer (-1), given what the field holds now. */
  step(by: 1 | -1, present: string): string {
    const depth = this.depth + by;
    if (depth < 0 || depth > this.entries.length) return present;
    if (this.depth === 0) this.draft = present;
    this.depth = depth;
    return depth === 0 ? this.draft : this.entries.at(-depth)!;
  }
}
