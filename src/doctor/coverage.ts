import type { Agent } from "../agents/agent.ts";
import { awaitsTrust, type Entry, isOff } from "../agents/entry.ts";
import { notSelected, requireEntriesWithAddOns } from "../workspace/lookup.ts";
import { type UnselectedServer, unselectedServers } from "../workspace/unselected.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";

/*
 * What doctor, `tools` and `call` speak of when no agent is named. An agent that the project does not select counts
 * there only for the user who runs it, and only with the entries that it starts.
 */

/** Whether the agent's files in the project count. */
export function coversProjectOf({ selection }: Workspace, { agents }: Focus, agent: Agent): boolean {
  return !!agents || selection.isUsedInProject(agent);
}

export function covers(workspace: Workspace, focus: Focus, agent: Agent, entry: Entry): boolean {
  if (focus.agents || entry.table.scope !== "project") return true;
  if (workspace.selection.inViewFor("project").includes(agent)) return true;
  return coversProjectOf(workspace, focus, agent) && !awaitsTrust(entry) && !isOff(entry);
}

/** Throws unless some entry of this name is covered. */
export function requireCovered(workspace: Workspace, name: string, focus: Focus): void {
  const entries = requireEntriesWithAddOns(workspace, name, focus);
  if (!entries.some((entry) => covers(workspace, focus, entry.agent, entry)))
    throw notSelected(entries[0] as AgentEntry);
}

/** The servers that a report mentions in one line. */
export function serversToMention(workspace: Workspace, { agents, scope }: Focus): UnselectedServer[] {
  if (agents) return [];
  const { selection } = workspace;
  return unselectedServers(workspace, scope, (each) =>
    each === "project" ? selection.inViewFor(each) : selection.inView(),
  );
}
