import { filterInEffect, isOff } from "../agents/entry.ts";
import { differencesFrom } from "../base/agent-only-differences.ts";
import { hidesTools, narrowed, type Server, toolsUncovered } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import type { AgentEntry } from "../workspace/workspace.ts";

/**
 * Gives an entry that works in one agent only the merged server's restrictions, and reports what else it lacks.
 * It keeps its own too, unless the user has agreed to the widening.
 */
export function followMerge(draft: Draft, entry: AgentEntry, merged: Server, isWidened: boolean): void {
  const { server, agentOnlyReason } = entry;
  if (!agentOnlyReason || entry.state === "invalid" || isOff(entry)) return;
  const target = targetOf(entry);
  const isLooser = hidesTools(merged) && toolsUncovered(merged, filterInEffect(entry)).length > 0;
  const { includeTools, excludeTools } = merged;
  if (isWidened && server) draft.put(target, { ...server, includeTools, excludeTools });
  else if (isLooser && server) draft.put(target, { ...server, ...narrowed(server, merged) });
  else if (isLooser) {
    const reason = `it is less restricted there, and cannot be rewritten because ${agentOnlyReason}`;
    draft.skip(target, { code: "restriction-lost", reason });
  }
  const differing = differencesFrom(entry, merged);
  if (differing.length === 0) return;
  const cause = `it differs there in ${listOf(differing)}, and is not merged because ${agentOnlyReason}`;
  draft.skip(target, { code: "agent-only", reason: `${cause}; make the entries agree` });
}
