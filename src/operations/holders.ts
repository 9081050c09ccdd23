import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { titlesOf } from "../agents/profile.ts";
import { wasAdded } from "../base/base.ts";
import { recordOf } from "../base/record-file.ts";
import { append } from "../model/groups.ts";
import type { Scope } from "../model/server.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import { managedAgents } from "../workspace/managed.ts";
import { unselectedServers } from "../workspace/unselected.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";

/** The scope's selected agents and any other that a pin puts this server in. */
export function agentsConcerned(workspace: Workspace, name: string, scope: Scope): Agent[] {
  const { selection } = workspace;
  const concerned = [...selection.selected(scope), ...selection.of(scope, name)];
  return AGENTS.filter((agent) => concerned.includes(agent));
}

/** Throws unless each agent has this scope, and its file there can be read. */
export function assertReadable(workspace: Workspace, agents: readonly Agent[], scope: Scope): void {
  for (const agent of agents) {
    const { error } = workspace.table(agent, scope);
    if (error) throw error;
  }
}

/** Whether the user gave mcpctl this very launch, which lets doctor start it. */
export function isUsersOwn(workspace: Workspace, entry: AgentEntry): boolean {
  const { scope, name } = targetOf(entry);
  return !!entry.server && wasAdded(recordOf(workspace, scope).baseOf(name), entry.server);
}

export function sameAgents(a: readonly Agent[], b: readonly Agent[]): boolean {
  return a.length === b.length && a.every((agent) => b.includes(agent));
}

/** The agents that have a name and are not managed for it. Servers with the same agents share one look at the files. */
function unmanagedHolders(workspace: Workspace, name: string, only: Scope | undefined): Agent[] {
  const concerned = (scope: Scope): readonly Agent[] => managedAgents(workspace, { table: { scope }, name });
  const ids = (["project", "user"] as const).map((scope) => concerned(scope).map(({ id }) => id));
  const byName = workspace.once(`unmanaged holders ${JSON.stringify([only, ids])}`, () => {
    const holders = new Map<string, Agent[]>();
    for (const copy of unselectedServers(workspace, only, concerned)) append(holders, copy.name, copy.agent);
    return holders;
  });
  return byName.get(name) ?? [];
}

/** The user takes the server to be changed everywhere, so a copy that the command passed over is named. */
export function noteUnselectedCopies(draft: Draft, name: string, { agents, scope }: Focus): void {
  if (agents) return;
  const holders = unmanagedHolders(draft.workspace, name, scope);
  if (holders.length === 0) return;
  const titles = titlesOf(holders);
  draft.notes.add(`${name} stays as it is in ${titles}, which mcpctl was not asked to manage here.`);
}

/** As `noteUnselectedCopies`, for a command about many servers. */
export function noteCopiesOfChanged(draft: Draft, focus: Focus): void {
  for (const name of new Set(draft.changes.map((change) => change.name)))
    noteUnselectedCopies(draft, name, focus);
}
