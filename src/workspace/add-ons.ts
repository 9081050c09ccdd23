import type { Agent } from "../agents/agent.ts";
import { append } from "../model/groups.ts";
import { isManaged } from "./managed.ts";
import type { AgentEntry, Focus, Workspace } from "./workspace.ts";

/*
 * A workspace's own `names` and `entries` are what mcpctl keeps in step. These add the servers of add-ons,
 * which are shown, probed and switched, but never written or copied.
 */

function addOnsByName(workspace: Workspace, agent: Agent): ReadonlyMap<string, AgentEntry[]> {
  return workspace.once(`add-ons ${agent.id}`, () => {
    const byName = new Map<string, AgentEntry[]>();
    for (const entry of workspace.configuration(agent).addOns?.entries() ?? [])
      append(byName, entry.name, { ...entry, agent });
    return byName;
  });
}

/** The servers of these agents' add-ons, or only those of one name. */
export function addOnEntries(workspace: Workspace, focus: Focus, name?: string): AgentEntry[] {
  const { agents = workspace.selection.inView(), scope } = focus;
  return agents
    .map((agent) => addOnsByName(workspace, agent))
    .flatMap((byName) => (name === undefined ? [...byName.values()].flat() : (byName.get(name) ?? [])))
    .filter(({ table }) => !scope || table.scope === scope);
}

export function namesWithAddOns(workspace: Workspace, focus: Focus = {}): string[] {
  return [...new Set([...workspace.names(focus), ...addOnEntries(workspace, focus).map(({ name }) => name)])];
}

/** In each agent, the add-ons' entries come first. */
export function entriesWithAddOns(workspace: Workspace, name: string, focus: Focus = {}): AgentEntry[] {
  const { agents = workspace.selection.inView(), scope } = focus;
  return agents.flatMap((agent) => {
    const one = { agents: [agent], scope };
    return [...addOnEntries(workspace, one, name), ...workspace.entries(name, one)];
  });
}

/** The add-ons' servers of this name that the agents' own settings can switch and filter. */
export function adjustableAddOns(workspace: Workspace, name: string, focus: Focus): AgentEntry[] {
  // The user's own add-on runs in this project too, so either scope's selection of its agent will do.
  return addOnEntries(workspace, focus, name)
    .filter(({ state, table }) => state !== "shadowed" && table.addOn?.kind !== "profile")
    .filter((entry) => entry.table.scope === "user" || isManaged(workspace, entry, focus));
}
