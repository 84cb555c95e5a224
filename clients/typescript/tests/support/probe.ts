import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import type { Client, Vec3 } from "../../src/index.js";
import { binary } from "./players.js";

/** Starts `worldd conformance`. Its verdict resolves to the steps that did not pass. */
export async function scriptedServer() {
  const ports = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"];
  const child = spawn(binary(), ["conformance", ...ports, "--timeout", "60", "--json"]);
  onTestFinished(() => void child.kill());
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  const { http } = await next();
  const verdict = async () => {
    const { steps } = (await next()) as { steps: { name: string; outcome: string }[] };
    expect(steps.length).toBeGreaterThan(10);
    return steps.filter(({ outcome }) => outcome !== "passed");
  };
  return { url: http.includes("://") ? (http as string) : `http://${http}`, verdict };
}

/** Answers the script's questions until it ends, and returns the close code. It also runs in a page, so it imports nothing. */
export function answerProbes(client: Client): Promise<string> {
  const { world } = client;
  client.on("command", ({ value }) => {
    const [verb, ...words] = (value as string).split(" ");
    const cell = (from: number) => words.slice(from, from + 3).map(Number) as unknown as Vec3;
    const node = world.node(Number(words[0]));
    const answers: Record<string, () => unknown> = {
      block: () => world.block(cell(0)),
      light: () => world.light(cell(0))?.join(" "),
      node: () => node?.transform.position.map(Math.floor).join(" "),
      field: () => node?.traits[words[1]!]?.[words[2]!],
      structure: () => node && world.block(cell(1), node.id),
      // The script refuses some.
      edit: () => (client.setBlock(cell(0), words[3]!).catch(() => {}), "ok"),
    };
    client.send("probe", String(answers[verb!]!() ?? ""));
  });
  return client.until(() => false).catch((error) => error.code);
}
