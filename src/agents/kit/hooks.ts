import { pathsOf } from "../../system/directories.ts";
import { descentTo } from "../../system/git.ts";
import { readAddOnFile } from "../add-ons.ts";
import type { Context } from "../configuration.ts";
import { filesBelow } from "../files.ts";
import { type HookRenaming, hookLost, unreadableHooks, withWrapper } from "../hooks.ts";
import type { Declaration } from "./declaration.ts";

/** A hook in the declared files that goes by a server's old name only, or a broken file that may hold one. */
export function declaredHookLost(
  { hooks }: Declaration,
  context: Context,
  renaming: Omit<HookRenaming, "spelling">,
): string | undefined {
  if (!hooks) return undefined;
  const { host, root, repository } = context;
  const { join } = pathsOf(host);
  const below = (directory: string, paths: readonly string[]): string[] =>
    paths.map((path) => join(directory, path));
  // An agent may add the hooks of the subdirectory that it starts in.
  const directories = new Set(root ? [root, ...descentTo(host.cwd, repository)] : []);
  const files = [
    ...below(hooks.userDirectory?.(host) ?? host.home, hooks.user),
    ...[...directories].flatMap((directory) => below(directory, hooks.project)),
  ]
    .flatMap((path) => (path.endsWith(".json") ? path : filesBelow(host, path, ".json")))
    .map((path) => readAddOnFile(context, path));
  const all = [...files.map(withWrapper), ...(hooks.elsewhere?.(context) ?? [])];
  return unreadableHooks(files) ?? hookLost(context, all, { ...renaming, spelling: hooks.spelling });
}
