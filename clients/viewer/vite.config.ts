import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Relative addresses keep the page working under any prefix that a proxy gives it.
  base: "./",
  resolve: {
    alias: { "worldd-client": fileURLToPath(new URL("../typescript/src/index.ts", import.meta.url)) },
  },
  build: {
    target: "es2022",
    // three.js alone is over the default. A test holds the whole to its budget.
    chunkSizeWarningLimit: 1000,
    // The daemon's content security policy refuses scripts in `data:` addresses.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
  },
  worker: { format: "es" },
  test: {
    include: ["tests/**/*.test.ts"],
    // A browser that draws in software takes every core.
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
