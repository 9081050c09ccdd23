import type { Host } from "../../model/host.ts";
import { pathsOf } from "../../system/directories.ts";
import { readAddOnFile } from "../add-ons.ts";
import type { Context } from "../configuration.ts";
import { foldersAt } from "../files.ts";
import { type HookFile, manifestIn, pluginHooks } from "../hooks.ts";
import type { HooksDeclaration } from "../kit/declaration.ts";
import { loadedName } from "./names.ts";

const FILES = [".factory/hooks.json", ".factory/hooks/hooks.json", ".factory/settings.json"];
const MANIFESTS = [".factory-plugin/plugin.json", ".claude-plugin/plugin.json"];
const SYSTEM_FOLDERS: Partial<Record<Host["platform"], string>> = {
  darwin: "Library/Application Support/Factory",
  win32: "Program Files/Factory",
};

export const homeOf = (host: Host): string => host.env.FACTORY_HOME_OVERRIDE || host.home;

function hooksOfPluginsAndPolicy(context: Context): HookFile[] {
  const { host } = context;
  // The cache has a folder for each marketplace, plugin and version.
  const plugins = foldersAt(host, pathsOf(host).join(homeOf(host), ".factory/plugins/cache"), 3);
  return [
    ...plugins.flatMap((root) => pluginHooks(context, root, manifestIn(context, root, MANIFESTS))),
    readAddOnFile(context, host.systemRoot, SYSTEM_FOLDERS[host.platform] ?? "etc/factory", "settings.json"),
  ];
}

export const hooks: HooksDeclaration = {
  userDirectory: homeOf,
  user: FILES,
  project: FILES,
  elsewhere: hooksOfPluginsAndPolicy,
  spelling: {
    prefix: "",
    server: loadedName,
    separator: "___",
    matches: "any part",
  },
};
