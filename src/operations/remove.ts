import type { Agent } from "../agents/agent.ts";
import type { Scope } from "../model/server.ts";
import { Draft } from "../planning/draft.ts";
import { finish } from "../planning/finish.ts";
import { leaveGroups } from "../planning/groups.ts";
import { withdrawingApprovals } from "../planning/mentions.ts";
import type { Outcome } from "../planning/outcome.ts";
import { noteRulesLeft } from "../planning/restrictions.ts";
import { requireWritableEntries } from "../workspace/lookup.ts";
import { canBeKeptOut } from "../workspace/shared-tables.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { agentsConcerned, assertReadable, noteUnselectedCopies } from "./holders.ts";
import { entriesIn, onlyAdjusts, scopesHolding, soleScope } from "./scopes.ts";

/** The scope that the user named; else the project's, or the only other one that has the name. */
function scopeOf(workspace: Workspace, name: string, focus: Focus): Scope {
  if (focus.scope) return focus.scope;
  const inProject = entriesIn(workspace, name, "project", focus);
  // Without a project's off switch or filter, the user's server would do more, and not be gone.
  if (inProject.length > 0 && !onlyAdjusts(inProject)) return "project";
  return soleScope(name, scopesHolding(workspace, name, focus));
}

function remove(draft: Draft, name: string, scope: Scope, focus: Focus): AgentEntry[] {
  const { workspace } = draft;
  const belongsIn = workspace.selection.of(scope, name);
  const agents = focus.agents ?? agentsConcerned(workspace, name, scope);
  assertReadable(workspace, agents, scope);

  const keepers = belongsIn.filter((agent) => !agents.includes(agent));
  const removed = requireWritableEntries(workspace, name, { agents, scope }).filter(
    (entry) =>
      canBeKeptOut(workspace, entry, keepers) ||
      draft.remove(entry, agents, withdrawingApprovals(workspace, entry)),
  );
  // An agent that has no entry yet leaves the pin too, or sync would give it one.
  const leaves = (agent: Agent): boolean =>
    workspace.entry(agent, scope, name)
      ? removed.some((entry) => entry.agent === agent)
      : agents.includes(agent);
  const remaining = belongsIn.filter((agent) => !leaves(agent));
  // Without a pin, the next sync on any machine would copy the server back.
  const isKeptElsewhere = remaining.some((agent) => workspace.entry(agent, scope, name));
  if (!isKeptElsewhere) draft.dropPin(scope, name);
  else if (remaining.length < belongsIn.length) draft.pin(scope, name, remaining);
  return removed;
}

export function planRemove(workspace: Workspace, names: string | readonly string[], focus: Focus): Outcome {
  const draft = new Draft(workspace, focus);
  const removals = [...new Set([names].flat())].map((name) => {
    const scope = scopeOf(workspace, name, focus);
    const removed = remove(draft, name, scope, focus);
    // Two servers' approvals may stand in one value.
    draft.advance();
    return { name, scope, removed };
  });
  const after = draft.workspace;
  for (const { name, scope, removed } of removals) {
    for (const entry of removed) noteRulesLeft(draft, entry);
    noteUnselectedCopies(draft, name, { ...focus, scope });
    const namesake = after.entries(name).find(({ table }) => table.writable && table.scope !== scope);
    if (namesake && !focus.scope) draft.notes.add(`${name} is still in ${namesake.table.scope} scope.`);
  }
  const gone = removals.filter(({ name }) => after.entries(name).length === 0);
  leaveGroups(draft, gone);
  return finish(draft);
}
