import { relative } from "node:path";
import type { Agent } from "../agents/agent.ts";
import type { ServerTable } from "../agents/entry.ts";
import type { ScopedName, Side } from "../base/sides.ts";
import { type Fields, isLaunchField } from "../model/fields.ts";
import { askGit } from "../system/run-git.ts";
import type { ConfigFile } from "../transaction/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The real paths of those files that git ignores and does not track. One question serves all of them. */
export function ignoredPaths(workspace: Workspace, files: readonly ConfigFile[]): string[] {
  const { host, repository } = workspace;
  if (!repository || files.length === 0) return [];
  const paths = [...new Set(files.map((file) => workspace.realPath(file)))].sort();
  return workspace.once(`ignored ${paths.join("\0")}`, () => {
    const question = paths.filter((path) => !relative(repository.root, path).startsWith("..")).join("\0");
    const answer = askGit(host, repository.root, ["check-ignore", "--stdin", "-z"], question);
    return answer?.toString().split("\0") ?? [];
  });
}

/**
 * A file that git ignores is one person's own. Says how giving `agent` these fields would put something of such a
 * file into one that git commits, to complete "it would …". Undefined if it would not.
 */
export function publishingOf(
  workspace: Workspace,
  { scope, name, agents, sides }: ScopedName & { agents: readonly Agent[]; sides: readonly Side[] },
  agent: Agent,
  fields: Fields,
): string | undefined {
  if (scope !== "project") return undefined;
  const isIgnored = ({ file }: ServerTable): boolean => {
    const files = agents.flatMap((each) => workspace.tables(each, "project")).map((table) => table.file);
    return ignoredPaths(workspace, files).includes(workspace.realPath(file));
  };
  for (const [field, { meaning }] of fields) {
    if (!isLaunchField(field)) continue;
    const holders = sides
      .filter((side) => side.fields.get(field)?.meaning === meaning)
      .map(({ entry }) => entry);
    const [source] = holders;
    if (!source || holders.some((holder) => holder.agent === agent)) continue;
    if (
      holders.every(({ table }) => isIgnored(table)) &&
      !isIgnored(workspace.tableFor(agent, scope, name))
    ) {
      const path = relative(workspace.requireRoot(), source.table.file.path);
      return `copy from ${path}, which git ignores, into a file that git commits`;
    }
  }
  return undefined;
}
