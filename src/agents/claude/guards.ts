import { pathsOf } from "../../system/directories.ts";
import type { Context } from "../configuration.ts";
import { filesBelow, listDirectory, type ReadFile, smallFileText } from "../files.ts";
import { hookLost, pluginHooks } from "../hooks.ts";
import { namesOnlyOld } from "../matchers.ts";
import { configDirectory } from "./locations.ts";
import { TOOL_SPELLING } from "./mentions.ts";
import { pluginsTurnedOn } from "./plugins.ts";

const FRONT_MATTER = /^\uFEFF?---\r?\n(.*?)\n---/s;
/** A key that limits tools, with the lines below it. */
const LIMIT = /^(tools|disallowedTools|disallowed-tools|hooks):.*(?:\r?\n(?!\w).*)*/gm;

/** The files of subagents, commands and skills that lie in a directory such as `.claude`. */
function definitionsIn({ host }: Context, directory: string): string[] {
  const { join } = pathsOf(host);
  const skills = join(directory, "skills");
  return [
    ...["agents", "commands"].flatMap((folder) => filesBelow(host, join(directory, folder), ".md")),
    ...listDirectory(skills).map(({ name }) => join(skills, name, "SKILL.md")),
  ];
}

function limitLost(path: string, old: string, name: string): string | undefined {
  const [, frontMatter = ""] = FRONT_MATTER.exec(smallFileText(path)) ?? [];
  const limits = [...frontMatter.matchAll(LIMIT)];
  const renaming = { old, name, spelling: TOOL_SPELLING };
  const [, key] = limits.find(([limit]) => namesOnlyOld(limit, renaming)) ?? [];
  return key && `"${key}" in ${path} names ${old}; make it name both first`;
}

/** A hook, or a limit of a subagent or skill, that goes by a server's old name only. */
export function guardLost(
  context: Context,
  settings: readonly ReadFile[],
  isTrusted: boolean,
  old: string,
  name: string,
): string | undefined {
  const { host, root } = context;
  const plugins = pluginsTurnedOn(context, settings, isTrusted);
  const hooks = plugins.flatMap((plugin) => pluginHooks(context, plugin.root, plugin.manifest));
  const directories = [
    configDirectory(host),
    ...(root ? [pathsOf(host).join(root, ".claude")] : []),
    ...plugins.map((plugin) => plugin.root),
  ];
  return (
    hookLost(context, [...settings, ...hooks], { old, name, spelling: TOOL_SPELLING }) ??
    directories
      .flatMap((directory) => definitionsIn(context, directory))
      .map((path) => limitLost(path, old, name))
      .find(Boolean)
  );
}
