import type { Agent } from "../agents/agent.ts";
import { titlesOf } from "../agents/profile.ts";
import { tableId } from "../base/base.ts";
import { formerNamesOf } from "../base/former-names.ts";
import { recordOf } from "../base/record-file.ts";
import type { Draft } from "../planning/draft.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Comparison } from "./comparison.ts";
import { type ServerResult, type ServerSyncOptions, syncServer } from "./server-sync.ts";

/*
 * A rename is no answer to another agent's waiting deletion. That agent gets no copy, and its deletion goes on
 * waiting under the new name.
 */

/** The tables whose deletion of a former name of this server waits for an answer. */
function tablesThatDeleted(
  workspace: Workspace,
  { scope, entries }: Comparison,
  { rename }: ServerSyncOptions,
): string[] {
  const oldNames = rename ? [rename.old.name] : entries.flatMap((entry) => formerNamesOf(workspace, entry));
  return oldNames.flatMap((name) => recordOf(workspace, scope).baseOf(name).deletedFrom ?? []);
}

/** As `syncServer`, for a server that may have had another name. */
export function syncKeepingDeletions(
  draft: Draft,
  comparison: Comparison,
  options: ServerSyncOptions,
): ServerResult {
  const { workspace } = draft;
  const { scope, name, absent } = comparison;
  const mayRestore = options.from || options.onDeletion === "restore";
  const deleted = mayRestore || absent.length === 0 ? [] : tablesThatDeleted(workspace, comparison, options);
  const deletedIn = (agent: Agent): string[] =>
    workspace
      .tables(agent, scope)
      .map(tableId)
      .filter((id) => deleted.includes(id));
  const deleters = deleted.length > 0 ? absent.filter((agent) => deletedIn(agent).length > 0) : [];
  if (deleters.length === 0) return syncServer(draft, comparison, options);

  draft.notes.add([
    `${name} is not copied to ${titlesOf(deleters)}, where it was deleted under its old name;`,
    { step: "restore" },
    ".",
  ]);
  const mayWrite = (agent: Agent): boolean => options.mayWrite(agent) && !deleters.includes(agent);
  const result = syncServer(draft, comparison, { ...options, mayWrite });
  return { ...result, stillDeletedFrom: deleters.flatMap(deletedIn) };
}
