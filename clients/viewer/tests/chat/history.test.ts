import { expect, test } from "vitest";
import { History } from "../../src/chat/history";

function walk(history: History, draft: string, steps: (1 | -1)[]): string[] {
  return steps.map((by) => (draft = history.step(by, draft)));
}

test("it stops at both ends, skips a repeat, and gives the draft back", () => {
  const history = new History();
  for (const text of ["one", "two", "two"]) history.add(text);
  expect(walk(history, "dra", [-1, 1, 1, 1, -1, -1, -1])).toEqual("dra two one one two dra dra".split(" "));
});

test("it keeps the last hundred", () => {
  const history = new History();
  for (let count = 0; count < 150; count++) history.add(String(count));
  expect(walk(history, "", Array(150).fill(1)).at(-1)).toBe("50");
});
