import { readFileSync, statSync } from "node:fs";
import { pathsOf } from "../system/directories.ts";
import { ignoring } from "../transaction/files.ts";
import type { Context } from "./configuration.ts";
import { namesOnlyOld, type Renaming } from "./matchers.ts";

/*
 * A hook may leave it to its script to tell one server from another. Nothing is run: the script's text is searched.
 */

const MAX_SCRIPT_BYTES = 1024 * 1024;
const UNREADABLE = ["ENOENT", "ENOTDIR", "ELOOP", "EACCES", "EPERM", "ENAMETOOLONG", "EINVAL"];
const SCRIPT_NAME = /\.(?:(?:ba|z)?sh|py|[cm]?[jt]s|rb|pl|php|lua|jq|ps1|cmd|bat)$/i;
/** What a path may start with, such as `$CLAUDE_PROJECT_DIR`, `${extensionPath}`, `~` or the end of a `$(…)`. */
const LEADING_VARIABLE = /^(?:\$\{[^}]*\}|\$[\w:]+|%\w+%|~|[^/]*\))/;

/** Empty for what is no readable file of a script's size. */
export function smallFileText(path: string): string {
  if (path.includes("\0")) return "";
  const read = (): string => {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_SCRIPT_BYTES ? readFileSync(path, "utf8") : "";
  };
  return ignoring(UNREADABLE, read) ?? "";
}

/** Empty for another kind of file, since a log that a hook writes has the names of tools too. */
export function scriptText(path: string): string {
  const text = smallFileText(path);
  return SCRIPT_NAME.test(path) || text.startsWith("#!") ? text : "";
}

/** The scripts that a word in a command of `hookFile` may name. A variable may be the project, home or plugin. */
export function scriptsNamedBy({ host, root }: Context, hookFile: string, word: string): string[] {
  const { dirname, join, isAbsolute } = pathsOf(host);
  const path = word.replace(LEADING_VARIABLE, "");
  const bases = [root ?? host.cwd, host.home, dirname(hookFile), dirname(dirname(hookFile))];
  const candidates = [...(isAbsolute(word) ? [word] : []), ...bases.map((base) => join(base, path))];
  return candidates.filter((candidate) => scriptText(candidate) !== "");
}

/** A script that goes by the server's old name only. `textOf` gives the part of it that counts. */
export function scriptLost(
  paths: readonly string[],
  renaming: Renaming,
  textOf: (path: string) => string = scriptText,
): string | undefined {
  const path = paths.find((each) => namesOnlyOld(textOf(each), renaming));
  return (
    path &&
    `the hook ${path} names tools of ${renaming.old}; make it name those of ${renaming.name} too first`
  );
}
