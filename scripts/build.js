import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";
import { licencesOf } from "./licences.js";
import { plainExports } from "./plain-exports.js";
import { sharedShapes } from "./shared-shapes.js";

const ROOT = resolve(import.meta.dirname, "..");

const OUTPUT = {
  dir: "dist",
  // CommonJS starts faster than ESM. Each dynamic import becomes a chunk that loads on demand.
  format: "cjs",
  exports: "named",
  entryFileNames: "[name].cjs",
  chunkFileNames: "[name].cjs",
  dynamicImportInCjs: false,
  comments: false,
  // Names and lines stay, for stack traces. ASCII needs no decoding, and takes V8 half the memory.
  minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
};

const PROCESS_MODULES = {
  "\0import-statement": "export default globalThis.process;",
  "\0require-call": "module.exports = globalThis.process;",
};

/**
 * Answers a request for `node:process` with the global. The bundler and Node would each look at all its properties.
 * That takes time, and reading `title` aborts Node 22 in a Windows console that has none.
 */
const globalProcess = {
  name: "global-process",
  resolveId: (id, _importer, { kind }) =>
    /^(?:node:)?process$/.test(id) && `\0${kind}` in PROCESS_MODULES ? `\0${kind}` : null,
  load: (id) => PROCESS_MODULES[id] ?? null,
};

const { output: chunks } = await build({
  cwd: ROOT,
  input: { main: "src/cli/main.ts" },
  platform: "node",
  external: ["@napi-rs/keyring", "@napi-rs/xattr"],
  plugins: [globalProcess, sharedShapes, plainExports],
  resolve: { mainFields: ["module", "main"] },
  output: { ...OUTPUT, cleanDir: true },
});

const hash = createHash("sha256");
for (const { fileName, code } of chunks) hash.update(fileName).update(code);

// The loader is built last, because it keys the code cache by the hash of the rest.
await build({
  cwd: ROOT,
  input: { start: "src/cli/start/start.ts" },
  platform: "node",
  transform: { define: { BUILD_HASH: JSON.stringify(hash.digest("hex")) } },
  output: OUTPUT,
});

await build({ cwd: ROOT, input: { keeper: "src/system/keeper.ts" }, platform: "node", output: OUTPUT });

writeFileSync(resolve(ROOT, "dist/LICENSES.txt"), licencesOf(chunks.flatMap(({ moduleIds }) => moduleIds)));
