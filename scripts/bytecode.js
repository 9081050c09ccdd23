import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Answers a probe's two requests. */
const SERVER = `readline.createInterface(process.stdin).on("line", (line) => {
  const { id, params } = JSON.parse(line);
  const tools = [{ name: "t", inputSchema: { type: "object" } }];
  const result = { ...params, serverInfo: { name: "s", version: "1" }, capabilities: { tools: {} }, tools };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
})`;

const REHEARSAL = [
  ["add", "local", "-e", "MODE=${MODE:-a}", "--exclude-tools", "x", "--", process.execPath, "-e", SERVER],
  ["add", "remote", "http://127.0.0.1/mcp", "-H", "Authorization: Bearer $T", "-a", "claude"],
  ["list"],
  ["sync"],
  ["doctor", "local"],
  ["run", "--", process.execPath, "-e", ""],
];

/**
 * Compiling is half of a short command's time. V8 compiles a function when it is first called, so this
 * rehearses the everyday commands in a scratch home and keeps the bytecode that they needed.
 */
export function cacheBytecode(root) {
  const scratch = mkdtempSync(join(tmpdir(), "mcpctl-build-"));
  const [home, cwd] = ["home", "project"].map((name) => join(scratch, name));
  for (const directory of [home, cwd]) mkdirSync(directory);
  const program = ["--require", join(root, "scripts/save-bytecode.cjs"), join(root, "bin/mcpctl.cjs")];
  for (const args of REHEARSAL) {
    // A rehearsal that goes wrong, as under a machine's managed policy, costs speed and nothing else.
    spawnSync(process.execPath, [...program, ...args], { cwd, env: { HOME: home, USERPROFILE: home } });
  }
  rmSync(scratch, { recursive: true });
  // This one saves the least for its size, and the package is to stay under 3 MB.
  rmSync(join(root, "dist/zod.cjs.cache"), { force: true });
}
