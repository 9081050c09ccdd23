import { pathsOf } from "../../system/directories.ts";
import type { Context } from "../configuration.ts";
import { foldersAt } from "../files.ts";
import { isScript, scriptLost } from "../hook-scripts.ts";
import { type FileNames, locationsOf } from "./locations.ts";
import { spellName } from "./tool-rules.ts";

/** The plugins beside the agent's settings, which are code. */
function pluginsOf(context: Context, names: FileNames): string[] {
  const { host } = context;
  const { dirname, basename, join } = pathsOf(host);
  const isOwnFolder = (folder: string): boolean =>
    names.hidden.some((path) => dirname(path) === basename(folder));
  const folders = locationsOf(context, names)
    .map(({ scope, path }) => ({ scope, folder: dirname(path) }))
    .filter(({ scope, folder }) => scope === "user" || isOwnFolder(folder))
    .map(({ folder }) => folder);
  return [...new Set(folders)]
    .flatMap((folder) => [join(folder, "plugin"), join(folder, "plugins")])
    .flatMap((folder) => foldersAt(host, folder, 1))
    .filter(isScript);
}

/** A plugin that goes by the server's old name only. */
export function pluginLost(
  context: Context,
  names: FileNames,
  old: string,
  name: string,
): string | undefined {
  const spelling = { prefix: "", server: spellName, separator: "_" };
  return scriptLost(pluginsOf(context, names), { old, name, spelling });
}
