import { domainToASCII } from "node:url";
import { isObject, objectAt, valueAt } from "../../model/json.ts";
import { pathsOf } from "../../system/directories.ts";
import { readAddOnFile } from "../add-ons.ts";
import type { Context } from "../configuration.ts";
import { filesBelow, foldersAt, type ReadFile } from "../files.ts";
import { type HookFile, manifestIn, pluginHooks } from "../hooks.ts";
import type { HooksDeclaration } from "../kit/declaration.ts";
import type { ToolSpelling } from "../matchers.ts";
import { LOCAL_SETTINGS, SHARED_SETTINGS, userPath } from "./locations.ts";

export const BUILT_IN_SERVER = "github-mcp-server";

/** The folders in which a plugin or a marketplace may have its manifest. */
const MANIFEST_FOLDERS = [".plugin", ".", ".github/plugin", ".claude-plugin"];

/** A name that is not ASCII is spelled in Punycode, with the case of its ASCII letters kept. */
function offeredName(name: string): string {
  const spelled = name.replace(/[^\w\P{ASCII}-]/gu, "-");
  const ascii = spelled.replace(/\P{ASCII}/gu, "");
  if (ascii === spelled) return spelled;
  const encoded = domainToASCII(spelled).split("-").at(-1);
  return ascii ? `xn--${ascii}-${encoded}` : `xn--${encoded}`;
}

const AS_OFFERED: ToolSpelling = {
  prefix: "",
  server: offeredName,
  separator: "-",
  matches: "whole name",
};

const AS_CONFIGURED: ToolSpelling = { ...AS_OFFERED, server: (name) => name, separator: "/" };

function manifestOf(context: Context, root: string, name: string): ReadFile {
  return manifestIn(
    context,
    root,
    MANIFEST_FOLDERS.map((folder) => `${folder}/${name}`),
  );
}

/** The plugins of a marketplace that is a directory are not copied, but run where they are. */
function pluginsInPlace(context: Context): string[] {
  const { data } = readAddOnFile(context, userPath(context.host, "settings.json"));
  return Object.entries(objectAt(data, ["extraKnownMarketplaces"])).flatMap(([market, known]) => {
    const directory = valueAt(known, ["source", "path"]);
    if (typeof directory !== "string") return [];
    return [manifestOf(context, directory, "marketplace.json").data.plugins]
      .flat()
      .filter(isObject)
      .filter(({ name }) => valueAt(data, ["enabledPlugins", `${name}@${market}`]) === true)
      .map(({ source }) => pathsOf(context.host).resolve(directory, String(source)));
  });
}

function hooksOfPluginsAndPolicy(context: Context): HookFile[] {
  const { host } = context;
  const plugins = [...foldersAt(host, userPath(host, "installed-plugins"), 2), ...pluginsInPlace(context)];
  const policy =
    host.platform === "win32" ? "ProgramData/GitHub/Copilot/policy.d" : "etc/github-copilot/policy.d";
  return [
    ...plugins.flatMap((root) => pluginHooks(context, root, manifestOf(context, root, "plugin.json"))),
    ...filesBelow(host, pathsOf(host).join(host.systemRoot, policy), ".json").map((path) =>
      readAddOnFile(context, path),
    ),
  ];
}

export const hooks: HooksDeclaration = {
  userDirectory: (host) => userPath(host, "."),
  user: ["hooks", "settings.json"],
  // It runs a project's hooks for Claude Code too, but matches them against its own names for tools.
  project: [
    ".github/hooks",
    SHARED_SETTINGS,
    LOCAL_SETTINGS,
    ".claude/settings.json",
    ".claude/settings.local.json",
  ],
  elsewhere: hooksOfPluginsAndPolicy,
  spelling: (event) => (/^(?:permissionRequest|preMcpToolCall)$/i.test(event) ? AS_CONFIGURED : AS_OFFERED),
};
