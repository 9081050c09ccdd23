import type { Server } from "../model/server.ts";
import { Draft, targetOf, type WritePolicy } from "../planning/draft.ts";
import { finish } from "../planning/finish.ts";
import type { Outcome } from "../planning/outcome.ts";
import { editedWithinRules, hidesOverruledTool } from "../planning/standing-rules.ts";
import { requireWritableEntries } from "../workspace/lookup.ts";
import { managedEntries } from "../workspace/managed.ts";
import { serverToEdit } from "../workspace/shared-tables.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { noteUnselectedCopies } from "./holders.ts";

/** Makes the same change to each entry of a name. Without a scope, that is every scope that has one. */
export function planEdit(
  workspace: Workspace,
  name: string,
  focus: Focus & WritePolicy,
  edit: (server: Server) => Server,
  /** Add-ons' servers of the name, which take only the edit's tool filter. */
  addOns: readonly AgentEntry[] = [],
): Outcome {
  const draft = new Draft(workspace, focus);
  for (const entry of addOns) {
    const { agent, server: before } = entry;
    const after = before && edit(before);
    const edits = after && workspace.configuration(agent).addOns?.setFilter(entry, after);
    if (edits) draft.change(targetOf(entry), "update", edits, { before, after });
  }
  const isAddOnsAlone = addOns.length > 0 && managedEntries(workspace, name, focus).length === 0;
  const entries = isAddOnsAlone ? [] : requireWritableEntries(workspace, name, focus);
  for (const entry of entries) {
    const server = serverToEdit(workspace, entry, focus.agents);
    if (entry.problem)
      draft.skip(targetOf(entry), {
        code: "invalid-entry",
        reason: `the entry is invalid: ${entry.problem.message}`,
      });
    else if (server) {
      const repeatsRules = hidesOverruledTool(workspace, targetOf(entry), edit);
      const edited = editedWithinRules(draft, entry, server, edit, entries);
      draft.put(targetOf(entry), edited, { repeatsRules, refresh: repeatsRules });
    } else if (entry.agentOnlyReason)
      draft.skip(targetOf(entry), {
        code: "agent-only",
        reason: `the entry cannot be changed: ${entry.agentOnlyReason}`,
      });
  }
  noteUnselectedCopies(draft, name, focus);
  return finish(draft);
}
