/** The daemon's HTTP API for the files of levels. */

import type { EditorContext } from "../../play/editing";

/** A write checks the whole game, which takes far less. Without a limit, one lost answer would hold up all edits. */
const TIMEOUT_MILLIS = 30_000;

export interface Revision {
  readonly text: string;
  readonly version: string;
}

/** The daemon's answer that it did nothing. After any other error, a write may or may not have happened. */
export class Declined extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export class LevelFiles {
  constructor(private readonly context: Pick<EditorContext, "client" | "token">) {}

  async areWritable(): Promise<boolean> {
    return (await this.call<{ writable: boolean }>("")).writable;
  }

  read(name: string): Promise<Revision> {
    return this.call(`/${encodeURIComponent(name)}`);
  }

  /** Replaces the file if it still has `version`, and gives its new one. */
  async write(name: string, revision: Revision): Promise<string> {
    return (await this.call<{ version: string }>(`/${encodeURIComponent(name)}`, revision)).version;
  }

  private async call<T>(path: string, body?: Revision): Promise<T> {
    const { client, token } = this.context;
    const response = await fetch(new URL(`v1/game/levels${path}`, client.url), {
      method: body ? "PUT" : "GET",
      headers: { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) },
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(TIMEOUT_MILLIS),
    }).catch((cause: unknown) => {
      throw new Error("the server did not answer", { cause });
    });
    if (response.ok) return (await response.json()) as T;
    const answer = (await response.json().catch(() => undefined)) as
      { error?: { message?: string } } | undefined;
    const reason = answer?.error?.message;
    if (reason) throw new Declined(response.status, reason);
    throw new Error(`the server answered with status ${response.status}`);
  }
}

/** What the daemon's message for a level that is not valid points at. */
export interface Blame {
  /** The actor's place in the list. */
  readonly index: number;
  /** Such as `at` or `properties.speed`, in lower case. */
  readonly field: string;
  readonly cause: string;
}

/** Nothing for a message that is about another file, or about no one field. */
export function readBlame(level: string, message: string): Blame | undefined {
  const pattern = /(?:^|\/)levels\/(.+?)\.json: \$\.actors\[(\d+)\]\.(properties\.[^.[:]+|\w+)[^:]*: (.*)$/is;
  const [, file, index, field, cause] = pattern.exec(message) ?? [];
  if (file?.toLowerCase() !== level.toLowerCase()) return undefined;
  return { index: Number(index), field: field!.toLowerCase(), cause: cause! };
}
