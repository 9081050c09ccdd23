import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { Host } from "../model/host.ts";

/** What chezmoi puts before the name of a plain copy. A template or an encrypted file gets no secret in the clear. */
const ATTRIBUTES = /^(?:(?:exact|private|readonly|empty|executable)_)*/;

const nameInHome = (source: string): string => source.replace(ATTRIBUTES, "").replace(/^dot_/, ".");

const SETTINGS_FORMATS = ["toml", "yaml", "yml", "json", "jsonc"];
/** The setting as those formats spell it. A bare value of YAML ends at a comment. */
const SOURCE_SETTING = /(?:^|[{,])\s*"?sourceDir"?\s*[:=]\s*(?:"([^"]+)"|'([^']+)'|(.+?)(?:\s+#.*|\s*)$)/gim;

function sourceSettingsIn(file: string): string[] {
  try {
    const matches = readFileSync(file, "utf8").matchAll(SOURCE_SETTING);
    return Array.from(matches, (match) => match.slice(1).join(""));
  } catch {
    // It is in another format, if there is one.
    return [];
  }
}

/** Every directory that may be the repository. The settings are not parsed, so a match may be some other key. */
function repositories({ home, env }: Host): string[] {
  const settings = join(env.XDG_CONFIG_HOME || join(home, ".config"), "chezmoi");
  const configured = SETTINGS_FORMATS.flatMap((format) =>
    sourceSettingsIn(join(settings, `chezmoi.${format}`)),
  );
  return [
    join(env.XDG_DATA_HOME || join(home, ".local", "share"), "chezmoi"),
    ...configured.map((path) => (path.startsWith("~") ? join(home, path.slice(1)) : path)),
  ];
}

function sourceRoot(repository: string): string {
  const hasOwnRoot = readdirSync(repository).includes(".chezmoiroot");
  return hasOwnRoot
    ? join(repository, readFileSync(join(repository, ".chezmoiroot"), "utf8").trim())
    : repository;
}

function hasCopy(repository: string, home: string, path: string): boolean {
  try {
    let source = sourceRoot(repository);
    for (const name of relative(realpathSync(home), path).split(sep)) {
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

/** Whether `chezmoi re-add` would copy this file into its repository. The path must be free of symlinks. */
export function isCopiedByChezmoi(host: Host, path: string): boolean {
  return repositories(host).some((repository) => hasCopy(repository, host.home, path));
}
