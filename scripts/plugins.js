import { resolve } from "node:path";

/** Most commands need these of Node's modules rarely or never, and each takes 1 to 2 ms to load. */
export function deferBuiltins(chunkNames) {
  const heavy = /require\("(?:node:)?(?:child_process|crypto|fs\/promises|tty)"\)/g;
  return {
    name: "defer-builtins",
    renderChunk: (code, { name }) =>
      chunkNames.includes(name) ? code.replace(heavy, "new Proxy({}, { get: (_, key) => $&[key] })") : null,
  };
}

/** The MCP SDK builds 180 zod schemas as it loads, and a probe uses a dozen. This builds each when it is used. */
export const deferSchemas = {
  name: "defer-schemas",
  transform: {
    filter: { id: /@modelcontextprotocol[\\/]core[\\/]dist[\\/](?:schemas|auth)-/ },
    handler(code) {
      const builders = this.parse(code)
        .body.flatMap(({ declarations = [] }) => declarations)
        .filter(({ id, init }) => id.name?.endsWith("Schema") && init.type === "CallExpression")
        .map(({ init }) => init);
      const deferred = builders.reduceRight(
        (text, { start, end }) =>
          `${text.slice(0, start)}onFirstUse(() => ${text.slice(start, end)})${text.slice(end)}`,
        code,
      );
      return `import { onFirstUse } from ${JSON.stringify(resolve(import.meta.dirname, "sdk-shims.js"))};\n${deferred}`;
    },
  },
};

/** The SDK's PKCE helper loads Node's crypto as it is imported, and only a login needs it. */
export const deferPkce = {
  name: "defer-pkce",
  resolveId: (id, importer) => (id === "pkce-challenge" && importer !== "\0pkce" ? "\0pkce" : null),
  load: (id) =>
    id === "\0pkce"
      ? 'export default async (...args) => (await import("pkce-challenge")).default(...args);'
      : null,
};

/**
 * Only undici's dispatcher is used, under Node's own fetch. It is CommonJS, which cannot be tree-shaken, so
 * this leaves out its web APIs and the second of its two builds of the HTTP parser.
 */
export const dispatcherOnly = {
  name: "dispatcher-only",
  resolveId(id, importer = "") {
    if (!/node_modules[\\/]undici[\\/]/.test(importer)) return null;
    if (id.endsWith("/llhttp_simd-wasm.js")) return resolve(importer, "..", id.replace("_simd", ""));
    return id.includes("/web/") ? "\0unused" : null;
  },
  load: (id) => (id === "\0unused" ? "module.exports = {};" : null),
};

/** ASCII needs no decoding, and takes V8 half the memory. */
export const asciiOnly = {
  name: "ascii-only",
  generateBundle(_options, bundle) {
    const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    for (const chunk of Object.values(bundle)) chunk.code = chunk.code.replace(/[\u0080-\uffff]/g, escaped);
  },
};
