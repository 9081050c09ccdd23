import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { titlesOf } from "../agents/profile.ts";
import { UserError } from "../model/errors.ts";
import type { Scope } from "../model/server.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";

/*
 * The scope and the agents that a new server goes to.
 */

/** Project scope, unless the only agents named have none. */
export function defaultScope({ agents, scope }: Focus): Scope {
  return scope ?? (agents?.every((agent) => !agent.scopes.includes("project")) ? "user" : "project");
}

function noReceiver({ host, selection }: Workspace, scope: Scope): UserError {
  const selected = selection.selected(scope);
  const others = AGENTS.filter(
    (agent) => agent.scopes.includes(scope) && !selected.includes(agent) && agent.isInstalled(host),
  );
  // A list of agents or a pin may name only those that this version does not know.
  if (scope !== "user" || selected.length === 0 || selection.receivers(scope).length > 0)
    return new UserError("no-agent", "no known agent is selected for this server", { step: "name-agent" });
  if (others.length === 0)
    return new UserError("no-agent", "no agent was found on this machine", { step: "name-agent" });
  return new UserError("no-agent", "none of the selected agents is on this machine", [
    { step: "select-for-user", agents: others.map(({ id }) => id) },
    `selects ${titlesOf(others)}.`,
  ]);
}

export function receiversOf(workspace: Workspace, name: string, focus: Focus): readonly Agent[] {
  const agents = focus.agents ?? workspace.selection.of(defaultScope(focus), name);
  if (agents.length > 0) return agents;
  throw noReceiver(workspace, defaultScope(focus));
}
