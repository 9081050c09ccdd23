import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  cpSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { cacheDirectory } from "../../src/system/directories.ts";
import { runWatched } from "../support/loading.ts";
import { MCPCTL, REPOSITORY, sandbox } from "../support/sandbox.ts";

const CACHE = "~/.cache/mcpctl";
const NOBODY = 65534;
const isRoot = process.getuid() === 0;

/** A project with one server, and a cache of its own in the default place. */
function project() {
  const box = sandbox({ ".mcp.json": { mcpServers: { docs: { command: "docs-server" } } } });
  delete box.env.MCPCTL_CACHE_DIR;
  return box;
}

const cacheFiles = (box) => readdirSync(box.path(CACHE)).map((name) => box.path(`${CACHE}/${name}`));

/** Runs `list`, which must work whatever the cache is like, and tells where its code came from. */
async function list(box, options = {}) {
  const { code, stdout, stderr, cached, compiled } = await runWatched(box, "list", options);
  expect({ code, stdout, stderr }).toEqual({ code: 0, stdout: expect.stringContaining("docs"), stderr: "" });
  if (cached.length === 0) return "source";
  return compiled.length === 0 ? "cache" : "both";
}

async function warmProject() {
  const box = project();
  await list(box);
  return { box, file: cacheFiles(box)[0] };
}

test("the first run writes a private cache, which the second adds to and the third leaves alone", async () => {
  const box = project();
  expect(await list(box)).toBe("source");
  const [file, ...others] = cacheFiles(box);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(statSync(box.path(CACHE)).mode & 0o777).toBe(0o700);
  expect(others).toEqual([]);
  expect(await list(box)).toBe("cache");
  const { ino } = statSync(file);
  expect(await list(box)).toBe("cache");
  expect(statSync(file).ino).toBe(ino);
});

test("a sync that copies is cached, although earlier ones only recorded or did nothing", async () => {
  const box = project();
  box.write(".mcpctl.json", { agents: ["claude"] });
  for (let run = 0; run < 4; run++) await runWatched(box, "sync");
  const [file] = cacheFiles(box);
  const { size } = statSync(file);
  box.write(".mcpctl.json", { agents: ["claude", "gemini"] });
  expect((await runWatched(box, "sync")).stdout).toContain(".gemini/settings.json");
  expect(statSync(file).size).toBeGreaterThan(size);
});

test.each([
  ["has one wrong byte", (bytes) => bytes.with(bytes.length >> 1, ~bytes[bytes.length >> 1])],
  ["is zeroed after its start", (bytes) => bytes.fill(0, 4096)],
  ["is truncated", (bytes) => bytes.subarray(0, -100)],
  ["is empty", () => ""],
  ["is some other text", () => "hello\n"],
])("a cache that %s is passed over and replaced", async (_, damage) => {
  const { box, file } = await warmProject();
  box.write(file, damage(readFileSync(file)));
  expect(await list(box)).toBe("source");
  expect(await list(box)).toBe("cache");
});

test.each([
  ["version", 'Object.defineProperty(process, "version", { value: "v20.0.0" })'],
  ["V8", 'Object.defineProperty(process.versions, "v8", { value: "1.0" })'],
  ["platform", 'Object.defineProperty(process, "platform", { value: "freebsd" })'],
  ["architecture", 'Object.defineProperty(process, "arch", { value: "mips" })'],
])("the cache of a Node with another %s is not used", async (_, pretence) => {
  const box = project();
  const options = { flags: ["--require", box.path("node.cjs")] };
  box.write("node.cjs", pretence);
  await list(box, options);
  box.write("node.cjs", "");
  expect(await list(box, options)).toBe("source");
  expect(await list(box, options)).toBe("cache");
});

test("runs with different V8 flags each keep a cache", async () => {
  const { box } = await warmProject();
  const flagged = { env: { NODE_OPTIONS: "--max-old-space-size=500" } };
  expect(await list(box, flagged)).toBe("source");
  expect(await list(box, flagged)).toBe("cache");
  expect(await list(box)).toBe("cache");
});

test("a rebuild that changes no length runs the new code, and replaces the old cache", async () => {
  const box = project();
  const copy = box.path("../copy");
  for (const part of ["bin", "scripts", "src", "package.json", "tsconfig.json"]) {
    cpSync(join(REPOSITORY, part), join(copy, part), { recursive: true });
  }
  symlinkSync(join(REPOSITORY, "node_modules"), join(copy, "node_modules"));
  for (const word of ["old", "new"]) {
    box.write("../copy/src/cli/main.ts", `export function main() { console.log("${word}"); }`);
    execFileSync(process.execPath, [join(copy, "scripts/build.js")]);
    const { stdout } = await box.run(process.execPath, [join(copy, "bin/mcpctl.cjs"), "list"]);
    expect(stdout).toEqual(`${word}\n`);
    expect(cacheFiles(box)).toHaveLength(1);
  }
});

test("a command that is used in a new way adds to its cache", async () => {
  const box = project();
  await runWatched(box, "list --help");
  const [file] = cacheFiles(box);
  const { size } = statSync(file);
  await list(box);
  expect(statSync(file).size).toBeGreaterThan(size);
  expect((await runWatched(box, "list --help")).compiled).toEqual([]);
});

test("a cache is saved again after a day", async () => {
  const box = project();
  const options = { flags: ["--require", box.path("clock.cjs")] };
  box.write("clock.cjs", "const { now } = Date; Date.now = () => now() - 25 * 60 * 60 * 1000;");
  await list(box, options);
  await list(box, options);
  const [file] = cacheFiles(box);
  const { ino } = statSync(file);
  box.write("clock.cjs", "");
  expect(await list(box, options)).toBe("cache");
  expect(statSync(file).ino).not.toBe(ino);
});

test("old caches make room, and other files stay", async () => {
  const box = project();
  for (let index = 0; index < 60; index++) {
    const file = `${CACHE}/${String(index).padStart(8, "0")}-list.v8`;
    box.write(file, "");
    utimesSync(box.path(file), index, index);
  }
  box.write(`${CACHE}/notes.txt`, "");
  utimesSync(box.path(`${CACHE}/notes.txt`), 0, 0);
  chmodSync(box.path(CACHE), 0o700);
  expect(await list(box)).toBe("source");
  expect(await list(box)).toBe("cache");
  expect(cacheFiles(box)).toHaveLength(41);
  const kept = readdirSync(box.path(CACHE));
  expect(kept).toContain("notes.txt");
  expect(kept).toContain("00000059-list.v8");
  expect(kept).not.toContain("00000000-list.v8");
});

test("first runs at the same moment leave one whole cache", async () => {
  const box = project();
  await Promise.all(Array.from({ length: 6 }, () => list(box)));
  expect(cacheFiles(box)).toHaveLength(1);
  expect(await list(box)).toBe("cache");
});

test("a cache directory that cannot be made does no harm", async () => {
  const box = project();
  box.write("~/.cache", "a file");
  expect(await list(box)).toBe("source");
  expect(await list(box)).toBe("source");
  expect(box.read("~/.cache")).toBe("a file");
});

test("a cache that does not fit on the disk leaves nothing behind", async () => {
  const box = project();
  const result = await box.run("sh", ["-c", "ulimit -f 8 && exec mcpctl list"]);
  expect(result.code).toBe(0);
  expect(result.stderr).toBe("");
  expect(cacheFiles(box)).toEqual([]);
});

test("a relative cache directory puts nothing into the project", async () => {
  const box = project();
  await list(box, { env: { XDG_CACHE_HOME: "cache" } });
  expect(readdirSync(box.project).sort()).toEqual([".git", ".mcp.json"]);
});

test("a directory that others can write to is neither read nor written", async () => {
  const { box, file } = await warmProject();
  const { ino } = statSync(file);
  chmodSync(box.path(CACHE), 0o777);
  expect(await list(box)).toBe("source");
  expect(statSync(file).ino).toEqual(ino);
});

test("a file that others can write to is replaced", async () => {
  const { box, file } = await warmProject();
  chmodSync(file, 0o660);
  expect(await list(box)).toBe("source");
  expect(await list(box)).toBe("cache");
});

test.runIf(isRoot)("root runs nothing from another user's cache", async () => {
  const { box, file } = await warmProject();
  chownSync(file, NOBODY, NOBODY);
  expect(await list(box)).toBe("source");
  const { ino } = statSync(file);
  chownSync(box.path(CACHE), NOBODY, NOBODY);
  expect(await list(box)).toBe("source");
  expect(statSync(file).ino).toEqual(ino);
});

test.runIf(isRoot)("root leaves no cache in another user's home", async () => {
  const box = project();
  chownSync(box.home, NOBODY, NOBODY);
  expect(await list(box)).toBe("source");
  expect(readdirSync(box.home)).toEqual([]);
});

test("a server that is only ever killed gets a cache too, and goes on serving", async () => {
  const box = project();
  const server = spawn(process.execPath, [MCPCTL, "run", "--", "cat"], { cwd: box.project, env: box.env });
  onTestFinished(() => server.kill("SIGKILL"));
  await vi.waitFor(() => expect(cacheFiles(box)).toEqual([expect.stringMatching(/-run\.v8$/)]), 30_000);
  server.stdin.write("still here");
  expect(String(await once(server.stdout, "data"))).toBe("still here");
});

test.each([
  ["linux", {}, "/me/.cache/mcpctl"],
  ["linux", { XDG_CACHE_HOME: "/xdg" }, "/xdg/mcpctl"],
  ["linux", { XDG_CACHE_HOME: "/xdg", MCPCTL_HOME: "/own" }, "/own/cache"],
  ["linux", { MCPCTL_HOME: "/own", MCPCTL_CACHE_DIR: "/fast" }, "/fast"],
  ["darwin", {}, "/me/Library/Caches/mcpctl"],
  ["win32", { LOCALAPPDATA: "C:\\Local" }, "C:\\Local\\mcpctl\\cache"],
])("on %s with %j the cache is in %s", (platform, env, path) => {
  expect(cacheDirectory({ home: "/me", platform, env })).toBe(path);
});

test("a stack trace names the function, and the line that threw", async () => {
  const box = project();
  const args = "list --cwd missing";
  for (const run of ["first", "cached"]) {
    const { stderr } = await box.mcpctl(args, { env: { MCPCTL_DEBUG: "1" } });
    const [, file, line] = /at enter \((.*):(\d+):\d+\)/.exec(stderr) ?? [];
    expect(box.read(file).split("\n")[line - 1], run).toContain("is not a directory");
  }
});

test("everyday commands load none of Node's slow modules", async () => {
  const box = sandbox();
  for (const command of ["add docs https://example.test/mcp", "sync", "list"]) {
    const { code, builtins } = await runWatched(box, command);
    const slow = builtins.filter((name) => ["tty", "http", "net", "fs/promises"].includes(name));
    expect({ code, slow }, command).toEqual({ code: 0, slow: [] });
  }
});
