import type { Agent } from "../agents/agent.ts";
import { narrowed, type ToolFilter } from "../model/server.ts";
import type { Target } from "./draft.ts";
import type { AgentEntry, Workspace } from "./workspace.ts";

/** A copy must be as restricted as the originals are in effect, whichever file restricts them or it. */
export function restrictionsFor(
  workspace: Workspace,
  originals: readonly AgentEntry[],
  receivers: readonly Agent[],
  { scope, name }: Omit<Target, "agent">,
): ToolFilter {
  const standing = receivers.map((agent) => ({
    excludeTools:
      workspace.configuration(agent).standingExclusions?.(name, workspace.source(agent, scope)) ?? [],
  }));
  const filters = [...originals.map(({ outerFilter }) => outerFilter), ...standing];
  return filters.reduce<ToolFilter>(narrowed, { excludeTools: [] });
}
