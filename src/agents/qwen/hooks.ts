import { pathsOf } from "../../system/directories.ts";
import { readAddOnFile } from "../add-ons.ts";
import { TOOL_SPELLING } from "../claude/mentions.ts";
import type { Context } from "../configuration.ts";
import { listDirectory, type ReadFile } from "../files.ts";
import { type HookFile, hookLost, pluginHooks } from "../hooks.ts";
import { userPath } from "./locations.ts";

/** One that is turned off counts too, since it may be on in another project. */
function hooksOfExtensions(context: Context): HookFile[] {
  const folder = userPath(context.host, "extensions");
  return listDirectory(folder).flatMap(({ name }) => {
    const { type, source } = readAddOnFile(context, folder, name, ".qwen-extension-install.json").data;
    const root =
      type === "link" && typeof source === "string" ? source : pathsOf(context.host).join(folder, name);
    return pluginHooks(context, root, readAddOnFile(context, root, "qwen-extension.json"));
  });
}

export function guardLost(
  context: Context,
  settings: readonly ReadFile[],
  old: string,
  name: string,
): string | undefined {
  const spelling = { ...TOOL_SPELLING, matches: "any part" } as const;
  return hookLost(context, [...settings, ...hooksOfExtensions(context)], { old, name, spelling });
}
