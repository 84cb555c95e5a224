import { defineConfig } from "vitest/config";

// The benchmark asserts nothing about time. Vitest only runs it, since it shares the tests' daemon and browser.
export default defineConfig({
  test: { include: ["bench/*.bench.ts"], testTimeout: 600_000, disableConsoleIntercept: true },
});
