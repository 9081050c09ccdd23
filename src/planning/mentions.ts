import type { Mention } from "../agents/mention.ts";
import type { FileEdit } from "../transaction/plan.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";

/** The rules, approvals and switches outside an entry that reach it by its name. */
export function mentionsOf(workspace: Workspace, { agent, name, table }: AgentEntry): Mention[] {
  const mentions = workspace.configuration(agent).mentions?.(name) ?? [];
  return mentions.filter(({ entryScope = table.scope }) => entryScope === table.scope);
}

/** The edits that take out those of the `mentions` which serve nothing once this entry has gone. */
export function withdrawing(
  workspace: Workspace,
  { agent, name, table }: AgentEntry,
  mentions: readonly Mention[],
): FileEdit[] {
  const hasNamesake = workspace
    .entries(name, { agents: [agent] })
    .some((other) => other.table.scope !== table.scope);
  return mentions.flatMap(({ kind, scope, entryScope, removal }): FileEdit[] => {
    // Another scope's file also speaks to other projects or people. What holds a server back in the user's
    // own file does so for its namesakes in every project.
    const isOwn = scope === "local" || (scope === table.scope && (scope !== "user" || kind === "approval"));
    const isSpent = isOwn && (entryScope !== undefined || !hasNamesake);
    return removal && isSpent ? [{ ...removal, order: kind === "approval" ? "first" : "last" }] : [];
  });
}

/** The entry's approvals. One that stayed behind would hold for whatever takes the name next. */
export function approvalsOf(workspace: Workspace, entry: AgentEntry): Mention[] {
  return mentionsOf(workspace, entry).filter(({ kind }) => kind === "approval");
}

/** The edits that take out the approvals of an entry that is being removed. */
export function withdrawingApprovals(workspace: Workspace, entry: AgentEntry): FileEdit[] {
  return withdrawing(workspace, entry, approvalsOf(workspace, entry));
}
