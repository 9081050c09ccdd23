#!/usr/bin/env node
const { existsSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { Script } = require("node:vm");

const dist = join(__dirname, "../dist");
const chunks = new Map();

// Like require, but with the bytecode that the build left beside a chunk. V8 ignores another version's.
function load(id) {
  if (!id.startsWith("./")) return require(id);
  if (!chunks.has(id)) {
    const filename = join(dist, id);
    const cachedData = existsSync(`${filename}.cache`) ? readFileSync(`${filename}.cache`) : undefined;
    const source = `(function (exports, require, __filename, __dirname) {${readFileSync(filename, "latin1")}\n})`;
    chunks.set(id, {});
    new Script(source, { filename, cachedData }).runInThisContext()(chunks.get(id), load, filename, dist);
  }
  return chunks.get(id);
}

load("./main.cjs").main(__filename);
