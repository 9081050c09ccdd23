import { realpathSync } from "node:fs";
import which from "which";
import type { Environment, Host } from "../model/host.ts";

/** Where `command` is found with this environment's PATH. */
export function findProgram(command: string, env: Environment): string | undefined {
  // An empty path would make `which` fall back on this process's own.
  const path = env.PATH || env.Path || ".";
  return which.sync(command, { path, pathExt: env.PATHEXT, nothrow: true }) ?? undefined;
}

export function absoluteProgram({ program }: Host): string[] {
  return [program.node, program.script];
}

/** The words that start this mcpctl from an agent's entry. Never `npx mcpctl`: that name is not ours. */
export function ownProgram(host: Host): string[] {
  const found = findProgram("mcpctl", host.env);
  // npx and npm scripts put node_modules/.bin on PATH, where an agent will not have it.
  const isOurs =
    found && !/node_modules[\\/]\.bin/.test(found) && realpathSync(found) === host.program.script;
  return isOurs ? ["mcpctl"] : absoluteProgram(host);
}
