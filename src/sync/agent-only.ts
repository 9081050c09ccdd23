import type { Agent } from "../agents/agent.ts";
import { filterInEffect, isOff } from "../agents/entry.ts";
import { differencesFrom } from "../base/agent-only-differences.ts";
import { fromFields } from "../model/fields.ts";
import { hidesTools, narrowed, type Server, toolsUncovered } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import { agentOnlyRefusal, rulesInScope, withEverySpelling } from "../planning/restrictions.ts";
import type { AgentEntry } from "../workspace/workspace.ts";
import type { Comparison } from "./comparison.ts";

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

/** Under `--from`, such an entry gives the copies its restrictions. It lifts none, and any other difference is a skip. */
export function imposeFilter(
  draft: Draft,
  own: AgentEntry,
  { entries, sides, filterSides }: Comparison,
  mayWrite: (agent: Agent) => boolean,
): void {
  if (!own.agentOnlyReason) return;
  const ownSide = filterSides.find(({ entry }) => entry.agent === own.agent);
  const filter = ownSide && narrowed(fromFields(ownSide.fields), rulesInScope(draft.workspace, [own]));
  for (const { entry, fields } of sides) {
    const server = fromFields(fields);
    const isLooser = !!filter && mayWrite(entry.agent) && toolsUncovered(filter, server).length > 0;
    const wanted = { ...server, ...narrowed(server, filter) };
    if (differencesFrom(own, server).length > 0 || (isLooser && wanted.includeTools?.length === 0))
      draft.skip(targetOf(entry), agentOnlyRefusal(own.agent, own.agentOnlyReason));
    else if (isLooser) draft.put(targetOf(entry), withEverySpelling(wanted, entries));
  }
}
