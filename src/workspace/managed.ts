import type { Agent } from "../agents/agent.ts";
import type { ServerTable } from "../agents/entry.ts";
import type { AgentEntry, Focus, Workspace } from "./workspace.ts";

/*
 * An agent may be in view for one scope or one server alone. Its other entries are read, but a command lists and
 * writes them only when the user names the agent.
 */

interface Place {
  readonly table: Pick<ServerTable, "scope">;
  readonly name: string;
}

/** The agents that the table's scope selects, and any other that a pin gives this server to. */
export function managedAgents({ selection }: Workspace, { table, name }: Place): readonly Agent[] {
  const scope = table.scope === "managed" ? "user" : table.scope;
  const selected = selection.selectedIfReadable(scope);
  if (!selection.isPinned(scope, name)) return selected;
  return [...new Set([...selected, ...selection.of(scope, name)])];
}

export function isManaged(workspace: Workspace, place: Place & { agent: Agent }, focus: Focus = {}): boolean {
  return (focus.agents ?? managedAgents(workspace, place)).includes(place.agent);
}

/** The entries of a name that a command is about. */
export function managedEntries(workspace: Workspace, name: string, focus: Focus = {}): AgentEntry[] {
  return workspace.entries(name, focus).filter((entry) => isManaged(workspace, entry, focus));
}

/** Whether a whole file is a command's concern. A pinned server makes it so too. */
export function isManagedFile(
  { selection }: Workspace,
  agent: Agent,
  scope: ServerTable["scope"],
  focus: Focus,
): boolean {
  return (focus.agents ?? selection.inViewFor(scope === "managed" ? "user" : scope)).includes(agent);
}

/** The tables that a command is about, each with its agent. */
export function managedTables(workspace: Workspace, focus: Focus): { agent: Agent; table: ServerTable }[] {
  return (focus.agents ?? workspace.selection.inView())
    .flatMap((agent) => workspace.configuration(agent).tables.map((table) => ({ agent, table })))
    .filter(({ table }) => !focus.scope || table.scope === focus.scope)
    .filter(({ agent, table }) => isManagedFile(workspace, agent, table.scope, focus));
}
