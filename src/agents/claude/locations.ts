import { existsSync } from "node:fs";
import type { Host } from "../../model/host.ts";
import { pathsOf } from "../../system/directories.ts";
import { holdsHome } from "../../system/git.ts";
import { asTyped } from "../../system/working-directory.ts";
import type { ConfigFile } from "../../transaction/plan.ts";
import type { Context } from "../configuration.ts";
import { jsonFile } from "../files.ts";

export const PROJECT_FILE = ".mcp.json";

export function configDirectory(host: Host): string {
  const { resolve } = pathsOf(host);
  return resolve(host.cwd, host.env.CLAUDE_CONFIG_DIR || resolve(host.home, ".claude"));
}

/** The file that holds user and local servers, and what Claude remembers of each project. */
export function stateFile(host: Host): ConfigFile {
  const { join } = pathsOf(host);
  const superseding = join(configDirectory(host), ".config.json");
  const usual = join(host.env.CLAUDE_CONFIG_DIR ? configDirectory(host) : host.home, ".claude.json");
  return { ...jsonFile(existsSync(superseding) ? superseding : usual, true), hasOwnLock: true };
}

export function managedDirectory(host: Host): string {
  const { join } = pathsOf(host);
  if (host.platform === "darwin")
    return join(host.systemRoot, "Library", "Application Support", "ClaudeCode");
  if (host.platform === "win32") return join(host.systemRoot, "Program Files", "ClaudeCode");
  return join(host.systemRoot, "etc", "claude-code");
}

/** The key under `projects` for this directory. Claude keeps the case in which it was entered. */
export function projectKey({ host, root, repository }: Context): string {
  const directory = repository?.mainCheckout ?? root ?? host.cwd;
  return host.platform === "win32" ? asTyped(host, directory).replaceAll("\\", "/") : directory;
}

export function sharedSettingsFile(host: Host, root: string): ConfigFile {
  return jsonFile(pathsOf(host).join(root, ".claude", "settings.json"), false);
}

function localSettingsFile(host: Host, directory: string): ConfigFile {
  const path = pathsOf(host).join(directory, ".claude", "settings.local.json");
  return { ...jsonFile(path, true), gitIgnores: "**/.claude/settings.local.json" };
}

/** A repository of dotfiles is no project's own: its settings hold for every directory in the home. */
export function hasOwnRepository({ host, repository }: Context): boolean {
  return !!repository && !holdsHome(repository.mainCheckout, host.home);
}

/** The checkout whose local settings hold in every directory and worktree. A bare repository has none. */
export function mainCheckoutOf({ host, repository }: Context): string | undefined {
  const main = repository?.mainCheckout;
  return main && existsSync(pathsOf(host).join(main, ".git")) ? main : undefined;
}

/** The main checkout's local settings, then the project's own where that is another file. */
export function localSettingsFiles(context: Context): ConfigFile[] {
  const { host, root = host.cwd } = context;
  const directories = new Set([mainCheckoutOf(context) ?? root, root]);
  return Array.from(directories, (directory) => localSettingsFile(host, directory));
}
