import type { Agent } from "../agents/agent.ts";
import { unlessFailing } from "../model/errors.ts";
import { groupBy } from "../model/groups.ts";
import type { Conversion } from "../model/message.ts";
import type { Scope } from "../model/server.ts";
import type { Skip } from "../planning/outcome.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { isRefused } from "./addition.ts";
import { readTable } from "./table-servers.ts";

/*
 * Sync copies no entry that works in one agent only, but import can convert some. Which ones is found by
 * reading them as import does, so that the advice cannot disagree with the command.
 */

function convertibleNames(workspace: Workspace, agent: Agent, scope: Scope): string[] {
  const servers = workspace
    .tables(agent, scope)
    .flatMap((table) => unlessFailing(() => readTable(workspace, agent, table)) ?? []);
  return servers
    .filter((pasted) => !isRefused(pasted) && !pasted.original?.agentOnlyReason)
    .map(({ name }) => name)
    .filter((name) => workspace.entry(agent, scope, name)?.agentOnlyReason);
}

/** The imports that give this agent's own entries to the agents that lack them. Servers with the same receivers share one. */
export function conversionsFrom(
  workspace: Workspace,
  from: Agent,
  scope: Scope,
  isWanted: (name: string) => boolean = () => true,
): Conversion[] {
  const servers = convertibleNames(workspace, from, scope)
    .filter(isWanted)
    .flatMap((name) => {
      // One agent that cannot use the name would have the import change it for all.
      const agents = workspace.selection
        .of(scope, name)
        .filter((agent) => !workspace.entry(agent, scope, name) && !agent.nameProblem(name))
        .map(({ id }) => id);
      return agents.length > 0 ? [{ name, agents }] : [];
    });
  return groupBy(servers, ({ agents }) => agents).map((alike) => ({
    step: "convert",
    names: alike.map(({ name }) => name),
    from: from.id,
    agents: alike[0].agents,
    scope,
  }));
}

/** The imports that get past a sync's skips. */
export function conversionsPast(workspace: Workspace, skipped: readonly Skip[]): Conversion[] {
  const bound = skipped
    .filter(({ code, isExpected }) => code === "agent-only" && !isExpected)
    .flatMap(({ name, scope }) => {
      const agents = workspace.selection.of(scope, name);
      const from = agents.find((agent) => workspace.entry(agent, scope, name)?.agentOnlyReason);
      return from ? [{ name, scope, from }] : [];
    });
  return groupBy(bound, ({ from, scope }) => [from.id, scope]).flatMap((alike) => {
    const [{ from, scope }] = alike;
    const names = new Set(alike.map(({ name }) => name));
    return conversionsFrom(workspace, from, scope, (name) => names.has(name));
  });
}
