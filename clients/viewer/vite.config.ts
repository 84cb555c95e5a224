import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vitest/config";

const MAX_GZIPPED_BYTES = 400_000;

/** The daemon sends this for the embedded viewer. In the page itself, it also holds wherever else that is served. */
const POLICY = "default-src 'self'; connect-src *; img-src 'self' blob: data:; base-uri 'none'";

/** Only the build has the policy, because the development server writes styles into the page. */
const policy: Plugin = {
  name: "content-security-policy",
  apply: "build",
  transformIndexHtml: () => [
    { tag: "meta", attrs: { "http-equiv": "Content-Security-Policy", content: POLICY } },
  ],
};

/** Counts all that the build makes, with the workers and the editor. */
const budget: Plugin = {
  name: "size-budget",
  writeBundle(_, bundle) {
    const contents = Object.values(bundle).map((file) => (file.type === "chunk" ? file.code : file.source));
    const bytes = contents.reduce((sum, content) => sum + gzipSync(content).length, 0);
    const summary = `the viewer is ${bytes} bytes gzipped, of at most ${MAX_GZIPPED_BYTES}`;
    if (bytes > MAX_GZIPPED_BYTES) this.error(summary);
    this.info(summary);
  },
};

export default defineConfig({
  // With relative addresses, another site can serve a build from any folder.
  base: "./",
  plugins: [policy, budget],
  resolve: {
    alias: { "worldd-client": fileURLToPath(new URL("../typescript/src/index.ts", import.meta.url)) },
  },
  build: {
    target: "es2022",
    // three.js alone is over the default. The whole has a budget of its own.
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
