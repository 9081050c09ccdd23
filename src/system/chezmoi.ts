import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { Host } from "../model/host.ts";

/** What chezmoi puts before the name of a plain copy. A template or an encrypted file gets no secret in the clear. */
const ATTRIBUTES = /^(?:(?:exact|private|readonly|empty|executable)_)*/;

const nameInHome = (source: string): string => source.replace(ATTRIBUTES, "").replace(/^dot_/, ".");

/** The setting as TOML, YAML and JSON spell it. */
const SOURCE_SETTING = /(?:^|[{,])\s*"?sourceDir"?\s*[:=]\s*(?:"([^"]+)"|'([^']+)'|(\S+))/m;

function configuredRepository({ home, env }: Host): string | undefined {
  const directory = join(env.XDG_CONFIG_HOME || join(home, ".config"), "chezmoi");
  const file = ["toml", "yaml", "json", "jsonc"]
    .map((format) => join(directory, `chezmoi.${format}`))
    .find(existsSync);
  const match = file ? SOURCE_SETTING.exec(readFileSync(file, "utf8")) : undefined;
  const path = match?.slice(1).find(Boolean);
  return path?.startsWith("~") ? join(home, path.slice(1)) : path;
}

function sourceRoot(host: Host): string {
  const { home, env } = host;
  const repository =
    configuredRepository(host) ?? join(env.XDG_DATA_HOME || join(home, ".local", "share"), "chezmoi");
  const hasOwnRoot = readdirSync(repository).includes(".chezmoiroot");
  return hasOwnRoot
    ? join(repository, readFileSync(join(repository, ".chezmoiroot"), "utf8").trim())
    : repository;
}

/** Whether `chezmoi re-add` would copy this file into its repository. The path must be free of symlinks. */
export function isCopiedByChezmoi(host: Host, path: string): boolean {
  try {
    let source = sourceRoot(host);
    for (const name of relative(realpathSync(host.home), path).split(sep)) {
      const found = readdirSync(source).find((each) => nameInHome(each) === name);
      if (!found) return false;
      source = join(source, found);
    }
    return true;
  } catch {
    // Most homes have no such directory.
    return false;
  }
}
