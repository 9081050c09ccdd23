import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";
import { cacheBytecode } from "./bytecode.js";
import { licencesOf } from "./licences.js";

const ROOT = resolve(import.meta.dirname, "..");

/** Everyday commands need these of Node's modules rarely or never, and each takes 1 to 2 ms to load. */
const deferBuiltins = {
  name: "defer-builtins",
  renderChunk: (code, { name }) =>
    ["everyday", "spawn", "doctor"].includes(name)
      ? code.replace(
          /require\("(?:node:)?(?:child_process|crypto|fs\/promises|tty)"\)/g,
          "new Proxy({}, { get: (_, key) => $&[key] })",
        )
      : null,
};

/**
 * Only undici's dispatcher is used, under Node's own fetch. It is CommonJS, which cannot be tree-shaken, so
 * this leaves out its web APIs and the second of its two builds of the HTTP parser.
 */
const dispatcherOnly = {
  name: "dispatcher-only",
  resolveId(id, importer = "") {
    if (!/node_modules[\\/]undici[\\/]/.test(importer)) return null;
    if (id.endsWith("/llhttp_simd-wasm.js")) return resolve(importer, "..", id.replace("_simd", ""));
    return id.includes("/web/") ? "\0unused" : null;
  },
  load: (id) => (id === "\0unused" ? "module.exports = {};" : null),
};

/** ASCII needs no decoding, and takes V8 half the memory. */
const asciiOnly = {
  name: "ascii-only",
  generateBundle(_options, bundle) {
    const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    for (const chunk of Object.values(bundle)) chunk.code = chunk.code.replace(/[\u0080-\uffff]/g, escaped);
  },
};

const { output } = await build({
  cwd: ROOT,
  input: { main: "src/cli/main.ts" },
  platform: "node",
  external: ["@napi-rs/keyring"],
  resolve: {
    mainFields: ["module", "main"],
    alias: Object.fromEntries(
      ["client", "server"].map((side) => [
        `@modelcontextprotocol/${side}/_shims`,
        resolve(ROOT, "scripts/sdk-shims.js"),
      ]),
    ),
  },
  // Lets the prompts that are not used go, with the editor prompt's character tables.
  treeshake: {
    moduleSideEffects: [
      { test: /node_modules[\\/](?:@inquirer|iconv-lite|chardet)[\\/]/, sideEffects: false },
    ],
  },
  plugins: [deferBuiltins, dispatcherOnly, asciiOnly],
  output: {
    dir: "dist",
    cleanDir: true,
    // CommonJS starts faster than ESM. Each dynamic import becomes a chunk that loads on demand.
    format: "cjs",
    exports: "named",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
    dynamicImportInCjs: false,
    minify: true,
    codeSplitting: {
      // A group takes its modules' imports with it, unless a group above has them. One file loads faster than many.
      groups: [
        // Shared with the launcher, which must not load the rest.
        { name: "model", test: /src[\\/](?:model|system[\\/]current-host)/ },
        { name: "everyday", test: /src[\\/]cli[\\/](?:program|commands[\\/](?:add|list|sync))\.ts$/ },
        { name: "spawn", test: /node_modules[\\/]cross-spawn[\\/]/ },
        { name: "doctor", test: /(?:commands[\\/]doctor|diagnosis)\.ts$/ },
      ].map((group, index) => ({ ...group, priority: -index })),
    },
  },
});

writeFileSync(
  resolve(ROOT, "dist/LICENSES.txt"),
  licencesOf(output.flatMap(({ moduleIds = [] }) => moduleIds)),
);
cacheBytecode(ROOT);
