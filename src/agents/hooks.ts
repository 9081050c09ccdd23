import { type DataObject, isObject, objectAt, sameValue, type Value } from "../model/json.ts";
import { readAddOnFile } from "./add-ons.ts";
import type { Context } from "./configuration.ts";
import { exists, locate, type ReadFile } from "./files.ts";
import { codeNamesOnlyOld, scriptLost, scriptsRunBy } from "./hook-scripts.ts";
import { losesTools, type Renaming, reachesServer, type ToolSpelling } from "./matchers.ts";

/** One spelling, or one for each hook. */
export type HookSpelling = ToolSpelling | ((event: string, matcher: string) => ToolSpelling);

export type HookFile = Pick<ReadFile, "file" | "data">;

export interface HookRenaming extends Omit<Renaming, "spelling"> {
  readonly spelling: HookSpelling;
}

const TOOL_EVENT = /tool|permission/i;

/** A file that holds nothing but hooks may leave out the "hooks" around them. */
export function withWrapper({ file, data }: HookFile): HookFile {
  return { file, data: { hooks: data.hooks ?? data } };
}

/** The first of an add-on's possible manifests that is there. */
export function manifestIn(context: Context, root: string, paths: readonly string[]): ReadFile {
  const manifests = paths.map((path) => readAddOnFile(context, root, path));
  return manifests.find(exists) ?? (manifests[0] as ReadFile);
}

/** An add-on's hooks are in a file of their own, or where its manifest says: in itself, or in other files. */
export function pluginHooks(context: Context, root: string, manifest: ReadFile): HookFile[] {
  const named = ["hooks/hooks.json", "hooks.json", manifest.data.hooks].flat();
  const files = named
    .filter((path) => typeof path === "string")
    .map((path) => readAddOnFile(context, root, path));
  const inline = { ...manifest, data: objectAt(manifest.data, ["hooks"]) };
  return [inline, ...files].map(withWrapper);
}

/** A broken file may hold a guard, which would be back once the file is repaired. */
export function unreadableHooks(files: readonly ReadFile[]): string | undefined {
  const error = files.find((read) => read.error)?.error;
  return error && `its hooks cannot be checked: ${locate(error)}`;
}

interface Hook {
  readonly event: string;
  /** Empty when it runs for everything. */
  readonly matcher: string;
  /** What it does, which a copy for another server has too. */
  readonly action: DataObject;
}

/** One hook for each action. They are filed by event, or in a list where each names its `trigger`. */
function hooksIn({ data }: HookFile): Hook[] {
  const among = (hooks: Value | undefined, key?: string, outer = ""): Hook[] =>
    [hooks]
      .flat()
      .filter(isObject)
      .flatMap(({ matcher: own, name, description, ...action }) => {
        const event = key ?? String(action.trigger);
        const matcher = typeof own === "string" ? own : outer;
        return action.hooks ? among(action.hooks, event, matcher) : [{ event, matcher, action }];
      });
  if (Array.isArray(data.hooks)) return among(data.hooks);
  return Object.entries(objectAt(data, ["hooks"])).flatMap(([event, hooks]) => among(hooks, event));
}

function textsIn(value: Value): string[] {
  if (typeof value === "string") return [value];
  return isObject(value) || Array.isArray(value) ? Object.values(value).flatMap(textsIn) : [];
}

/** Why a hook's action would no longer do its work. `siblings` are the file's hooks for the same event. */
function actionLost(
  context: Context,
  { file }: HookFile,
  { event, matcher, action }: Hook,
  siblings: readonly Hook[],
  renaming: Renaming,
): string | undefined {
  const { old, name } = renaming;
  const calls = (server: string, other: DataObject): boolean =>
    other.type === "mcp_tool" && other.server === server;
  if (calls(old, action) && !siblings.some((other) => calls(name, other.action)))
    return `a ${event} hook in ${file.path} calls ${old}; add a copy of it for the new name first`;
  if (!TOOL_EVENT.test(event) || !reachesServer(matcher, renaming)) return undefined;

  const commands = textsIn(action);
  const beside = siblings.flatMap((other) => textsIn(other.action));
  if ([commands, beside].every((texts) => codeNamesOnlyOld(texts.join("\n"), renaming)))
    return `a ${event} hook in ${file.path} names tools of ${old}; make it name those of ${name} too first`;
  const cwd = typeof action.cwd === "string" ? action.cwd : undefined;
  const scripts = commands.flatMap((command) => scriptsRunBy(context, file.path, command, cwd));
  return scriptLost(scripts, renaming);
}

/** A hook that guards a server's tools under its old name only. It is the user's code, so mcpctl rewrites none. */
export function hookLost(
  context: Context,
  files: readonly HookFile[],
  given: HookRenaming,
): string | undefined {
  for (const read of files) {
    const hooks = hooksIn(read);
    for (const hook of hooks) {
      const { event, matcher, action } = hook;
      const spelling = typeof given.spelling === "function" ? given.spelling(event, matcher) : given.spelling;
      const renaming = { ...given, spelling };
      const siblings = hooks.filter((other) => other.event === event);
      // The hook itself may cover the new name, or another that does the same.
      const successors = siblings
        .filter((other) => sameValue(other.action, action))
        .map((other) => other.matcher);
      if (losesTools(matcher, successors, renaming))
        return `a ${event} hook in ${read.file.path} matches "${matcher}"; add a copy of it for the new name first`;
      const lost = actionLost(context, read, hook, siblings, renaming);
      if (lost) return lost;
    }
  }
  return undefined;
}
