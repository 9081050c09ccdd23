import type { Agent } from "../agents/agent.ts";
import { unlessFailing } from "../model/errors.ts";
import { isLaunchField, isRestriction } from "../model/fields.ts";
import type { Message } from "../model/message.ts";
import { hidesTools, narrowed, type Scope, type Server, type ToolFilter } from "../model/server.ts";
import { standingFilterOf } from "../planning/restrictions.ts";
import { rulesBeside, withRulesHeldBy } from "../planning/standing-rules.ts";
import { serverToEdit } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import type { Addition, AddOptions } from "./addition.ts";
import { differences, settingsLacking } from "./differences.ts";
import { defaultScope, receiversOf } from "./receivers.ts";
import { combinedFilter, keepingFilter, namesakesOf } from "./replace.ts";

/*
 * What `add` makes of the entries that have a server's name already.
 */

export function keepingFilterOf(entry: AgentEntry, server: Server): Server {
  return entry.server ? keepingFilter(server, entry.server) : server;
}

/**
 * The entries that hold the name already, and the fields in which they differ from the addition. The `standing`
 * rules for the name make no difference: they hold for all agents, as they would after a sync. Nor does a list
 * of tools that the addition leaves out, since not even `force` would lift it.
 */
export function clashOf(
  workspace: Workspace,
  { name, serverFor, original }: Addition,
  options: AddOptions,
): { existing: AgentEntry[]; fields: string[]; standing: ToolFilter } {
  const scope = defaultScope(options);
  const agents = receiversOf(workspace, name, options);
  const existing = agents
    .flatMap((agent) => workspace.entry(agent, scope, name) ?? [])
    .map((entry) => ({ ...entry, server: serverToEdit(workspace, entry, agents) }));
  // With `force`, a filter that is given replaces the rules that were written for the old one.
  const staying = existing.length > 0 && !options.force ? namesakesOf(workspace, name, scope, existing) : [];
  const standing = narrowed(
    standingFilterOf(workspace, agents, { scope, name }),
    rulesBeside(workspace, staying, scope),
  );
  const differing = (entry: AgentEntry): string[] => {
    const given = serverFor(entry.agent);
    const server = withRulesHeldBy(entry, options.force ? given : keepingFilterOf(entry, given), standing);
    return differences(entry, server);
  };
  const fields = existing.flatMap((entry) => [
    ...differing(entry),
    ...(entry.agent === original?.agent ? settingsLacking(entry, original.settings) : []),
  ]);
  return { existing, fields: [...new Set(fields)], standing };
}

/** What the existing entries hide of their own accord, which an agent that gets its first entry must hide too. */
export function filterToPassOn(
  existing: readonly AgentEntry[],
  { serverFor }: Addition,
  standing: ToolFilter,
): ToolFilter {
  const filtered = existing.filter((entry) =>
    differences(entry, withRulesHeldBy(entry, serverFor(entry.agent), standing)).some(isRestriction),
  );
  const { includeTools, excludeTools } = combinedFilter(filtered);
  // The rules are passed on apart, since one for all tools stays with its agent.
  return { includeTools, excludeTools: excludeTools.filter((tool) => !standing.excludeTools.includes(tool)) };
}

/** The same server in the other agents that it belongs in. One that a rule blocks has no filter to pass on. */
export function copiesElsewhere(
  workspace: Workspace,
  { name, serverFor }: Addition,
  scope: Scope,
  agents: readonly Agent[],
): AgentEntry[] {
  const belongsIn = unlessFailing(() => workspace.selection.of(scope, name)) ?? [];
  return workspace
    .entries(name, { agents: belongsIn.filter((agent) => !agents.includes(agent)), scope })
    .filter(({ table, state }) => table.writable && state !== "blocked")
    .filter((entry) => !differences(entry, serverFor(entry.agent)).some(isLaunchField));
}

export function conflictHint(
  name: string,
  fields: readonly string[],
  existing: readonly AgentEntry[],
): Message {
  if (!fields.every(isRestriction))
    return ["A different server has this name.", { step: "replace" }, ", or choose another name."];
  const kept: Message = ["Only the tool filter differs, and the old one stays.", { step: "replace" }];
  return hidesTools(combinedFilter(existing)) ? [kept, ";", { step: "reset-filter", name }] : [kept, "."];
}
