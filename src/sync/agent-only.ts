import { filterInEffect, isOff } from "../agents/entry.ts";
import { hidesTools, narrowed, type Server, toolsUncovered } from "../model/server.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import type { AgentEntry } from "../workspace/workspace.ts";

/**
 * An entry that works in one agent only takes no part in the merge. It still gets the merged server's
 * restrictions, or a skip. `hasChanged` says that this sync changes the server in the other agents.
 */
export function followMerge(draft: Draft, entry: AgentEntry, merged: Server, hasChanged: boolean): void {
  const { server, agentOnlyReason } = entry;
  if (!agentOnlyReason || entry.state === "invalid" || isOff(entry)) return;
  const isLooser = hidesTools(merged) && toolsUncovered(merged, filterInEffect(entry)).length > 0;
  if (isLooser && server) draft.put(targetOf(entry), { ...server, ...narrowed(server, merged) });
  else if (isLooser) {
    const reason = `it is less restricted there, and cannot be rewritten because ${agentOnlyReason}`;
    draft.skip(targetOf(entry), { code: "restriction-lost", reason });
  } else if (hasChanged) {
    const reason = `the change does not reach it, because ${agentOnlyReason}`;
    draft.skip(targetOf(entry), { code: "agent-only", reason, isExpected: true });
  }
}
