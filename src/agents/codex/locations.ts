import type { Host } from "../../model/host.ts";
import { pathsOf } from "../../system/directories.ts";

export const PROJECT_FILE = ".codex/config.toml";

export function userPath(host: Host, name: string): string {
  const { resolve } = pathsOf(host);
  return resolve(host.cwd, host.env.CODEX_HOME || resolve(host.home, ".codex"), name);
}

export function systemPath(host: Host, name: string): string {
  const directory = host.platform === "win32" ? "ProgramData/OpenAI/Codex" : "etc/codex";
  return pathsOf(host).join(host.systemRoot, directory, name);
}
