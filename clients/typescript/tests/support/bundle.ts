import { build } from "vite";

/** Bundles a module for browsers with all that it imports, minified, as `client.js` and what that loads. */
export async function bundle(entry: string, outDir: string): Promise<void> {
  await build({
    configFile: false,
    logLevel: "error",
    root: outDir,
    build: {
      target: "es2022",
      outDir,
      emptyOutDir: false,
      modulePreload: false,
      rolldownOptions: {
        input: entry,
        preserveEntrySignatures: "strict",
        output: { entryFileNames: "client.js" },
      },
    },
  });
}
