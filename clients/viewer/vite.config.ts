import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vitest/config";

/** Gzipped: what every page loads, and what only some do, such as the editor and the readers of models. */
const MAX_BYTES = { "at first": 400_000, "on demand": 150_000 };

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

/** Counts all that the build makes. A file is loaded at first, unless only a dynamic import leads to it. */
const budget: Plugin = {
  name: "size-budget",
  writeBundle(_, bundle) {
    const chunks = Object.values(bundle).filter((file) => file.type === "chunk");
    const first = new Set(chunks.filter((chunk) => chunk.isEntry));
    for (const { imports } of first) {
      for (const chunk of chunks) if (imports.includes(chunk.fileName)) first.add(chunk);
    }
    const later = chunks
      .filter((chunk) => !first.has(chunk))
      .flatMap(({ fileName, viteMetadata }) => [fileName, ...(viteMetadata?.importedCss ?? [])]);
    for (const [when, most] of Object.entries(MAX_BYTES)) {
      const bytes = Object.values(bundle)
        .filter(({ fileName }) => later.includes(fileName) === (when === "on demand"))
        .reduce((sum, file) => sum + gzipSync(file.type === "chunk" ? file.code : file.source).length, 0);
      const summary = `the viewer loads ${bytes} bytes gzipped ${when}, of at most ${most}`;
      if (bytes > most) this.error(summary);
      this.info(summary);
    }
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
    chunkSizeWarningLimit: 1400,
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
