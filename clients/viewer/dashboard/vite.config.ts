import { defineConfig } from "vite";

// A build of its own, so that it shares no file with the viewer and adds nothing to what players load.
export default defineConfig({
  // The page is served as `/dashboard`, and its files from `/dashboard/`, under whatever prefix a proxy adds.
  base: "./",
  build: {
    target: "es2022",
    assetsDir: "dashboard",
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
  },
});
