import { defineConfig } from "rolldown";

// CommonJS starts faster than ESM, and each dynamic import becomes a chunk that loads on demand.
export default defineConfig({
  input: { main: "src/cli/main.ts" },
  platform: "node",
  external: ["@napi-rs/keyring"],
  resolve: { mainFields: ["module", "main"] },
  output: {
    dir: "dist",
    cleanDir: true,
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
    dynamicImportInCjs: false,
    minify: true,
  },
});
