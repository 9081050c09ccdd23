import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { currentHost } from "../../system/current-host.ts";
import { cacheDirectory } from "../../system/directories.ts";
import { CodeCache } from "./code-cache.ts";

/** A server may run for hours and then be killed, so it saves its code once it has started. */
const SAVE_AFTER_MS = 3000;

/** Many modules ask for these of Node's as they load. They are slow to load, and not every run uses them. */
const SLOW_TO_LOAD = /^(?:node:)?(?:child_process|crypto|fs\/promises)$/;

/** Stands for one of Node's modules, which loads when a name is first looked up in it. */
function onFirstUse(id: string): object {
  return new Proxy(
    {},
    {
      get: (_, name) => require(id)[name],
      ownKeys: () => Object.keys(require(id)),
      getOwnPropertyDescriptor: (_, name) => ({
        value: require(id)[name],
        enumerable: true,
        configurable: true,
      }),
    },
  );
}

/** Like `require`, but the chunks beside this file are compiled through the cache. */
function chunkLoader(cache: CodeCache): (id: string) => unknown {
  const loaded = new Map<string, object>();
  return function load(id) {
    if (!id.startsWith("./")) return SLOW_TO_LOAD.test(id) ? onFirstUse(id) : require(id);
    if (loaded.has(id)) return loaded.get(id);

    const filename = join(__dirname, id);
    const source = readFileSync(filename, "utf8");
    // The wrapper adds no line, so that a stack trace's line numbers are the file's.
    const wrapped = `(function (exports, require, __filename, __dirname) {${source}\n})`;
    const script = new Script(wrapped, { filename, cachedData: cache.codeOf(id) });
    cache.track(id, script);

    const exports = {};
    loaded.set(id, exports);
    script.runInThisContext()(exports, load, filename, __dirname);
    return exports;
  };
}

/** What `bin/mcpctl.cjs` calls. The build makes this a bundle of its own, which is never cached. */
export function start(script: string): Promise<void> {
  const host = currentHost(script);
  const args = process.argv.slice(2);
  const cache = new CodeCache(cacheDirectory(host), args);

  const save = () => {
    clearTimeout(timer);
    process.off("exit", save);
    cache.save();
  };
  const timer = setTimeout(save, SAVE_AFTER_MS).unref();
  process.on("exit", save);

  const { main } = chunkLoader(cache)("./main.cjs") as typeof import("../main.ts");
  return main(host, args);
}
