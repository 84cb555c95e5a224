import type { Rgb } from "./blocks.js";

/** One message in the chat. None of its text is markup, so never treat it as HTML. */
export interface ChatLine {
  /** A `notice` is from the game, or a command's answer. An `error` says why something that was said was refused. */
  readonly kind: "notice" | "room" | "team" | "private" | "error";
  /** The sender's lasting id in hexadecimal, and their name, if a player sent it. */
  readonly playerId: string | undefined;
  readonly name: string | undefined;
  /** The name of a private line's recipient. The sender gets the line too. */
  readonly to: string | undefined;
  /** All the spans' text. It may hold line breaks. */
  readonly text: string;
  readonly spans: readonly ChatSpan[];
}

/** A run of text in one style. */
export interface ChatSpan {
  readonly text: string;
  /** From 0 to 255, unless it is the default. */
  readonly color: Rgb | undefined;
  readonly bold: boolean;
  readonly italic: boolean;
}

export interface Completions {
  /** Each replaces what follows the text's last space, or all of it. A command's name comes with its slash. */
  readonly options: readonly string[];
  /** How the command is written, if the text names one. */
  readonly usage: string | undefined;
}
