import { defineConfig } from "vite";

// The viewer. Its addresses are relative, so that `site` can be served from any folder.
export default defineConfig({
  root: "viewer",
  base: "./",
  build: { outDir: "../site", emptyOutDir: true, assetsInlineLimit: 0, modulePreload: false },
  worker: { format: "es" },
});
