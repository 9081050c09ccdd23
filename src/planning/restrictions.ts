import type { Agent } from "../agents/agent.ts";
import { filterInEffect, isOff } from "../agents/entry.ts";
import { titlesOf } from "../agents/profile.ts";
import type { Refusal } from "../model/refusal.ts";
import {
  hidesTools,
  isSameTool,
  narrowed,
  type Scope,
  type Server,
  type ToolFilter,
  toolsUncovered,
} from "../model/server.ts";
import { namesSpelled } from "../model/wildcards.ts";
import { listOf } from "../model/words.ts";
import { readersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import type { Draft, Target } from "./draft.ts";

/** What the agents' rules hide under a name, whether or not a server has it yet. */
export function standingFilterOf(
  workspace: Workspace,
  agents: readonly Agent[],
  { scope, name }: Omit<Target, "agent">,
): ToolFilter {
  const filters = agents.map((agent) =>
    workspace.configuration(agent).standingFilter?.(name, workspace.table(agent, scope)),
  );
  return filters.reduce<ToolFilter>(narrowed, { excludeTools: [] });
}

/** A copy must be as restricted as the originals are in effect, whichever file restricts them or it. */
export function restrictionsFor(
  workspace: Workspace,
  originals: readonly AgentEntry[],
  receivers: readonly Agent[],
  subject: Omit<Target, "agent">,
): ToolFilter {
  // A receiver applies its own allow-list, and to repeat that in its entry would take the launcher.
  const { excludeTools } = standingFilterOf(workspace, receivers, subject);
  const filters = [...originals.map(({ outerFilter }) => outerFilter), { excludeTools }];
  return filters.reduce<ToolFilter>(narrowed, { excludeTools: [] });
}

/**
 * Claude's rule for `files_drop` hides `files.drop` too. Where none of the `originals` tells which name is meant,
 * a copy has to exclude each.
 */
export function withEverySpelling(server: Server, originals: readonly AgentEntry[]): Server {
  const trueNames = originals
    .filter(({ agent }) => !agent.dialect.spellExclusion)
    .flatMap((entry) => [entry.server, entry.outerFilter].flatMap((filter) => filter?.excludeTools ?? []));
  // Most are true names as they stand, and comparing each with each takes minutes for a long list.
  const exact = new Set(trueNames);
  const names = server.excludeTools.flatMap((tool) =>
    exact.has(tool) || trueNames.some((name) => isSameTool(name, tool)) ? tool : namesSpelled(tool),
  );
  return names.length > server.excludeTools.length
    ? { ...server, excludeTools: [...new Set(names)] }
    : server;
}

/** A rule for all tools turns the server off, and a switch stays with its own agent. */
function singleTools({ excludeTools }: ToolFilter): string[] {
  return excludeTools.filter((tool) => tool !== "*");
}

/** Whether a filter has an allow-list that names none but these tools. */
function allowsAtMost({ includeTools }: ToolFilter, tools: readonly string[]): boolean {
  return !!includeTools?.every((tool) => tools.includes(tool));
}

/** Whether `filter` hides a tool that `other` offers. Agents spell one tool's name in different ways. */
export function hidesMore(filter: ToolFilter, other: ToolFilter): boolean {
  const uncovered = toolsUncovered({ ...filter, excludeTools: singleTools(filter) }, other);
  return uncovered.some((tool) => !other.excludeTools.some((own) => isSameTool(own, tool)));
}

/** Tells which of a server's entries still lack what the rules beside the others hide. */
export function noteOnRulesToSync(
  workspace: Workspace,
  name: string,
  scope: Scope,
  agents: readonly Agent[],
): string | undefined {
  const entries = agents
    .flatMap((agent) => workspace.entry(agent, scope, name) ?? [])
    .filter((entry) => entry.server && !isOff(entry));
  const rules = narrowed(rulesBeside(workspace, entries, scope), rulesInScope(workspace, entries));
  const lacking = entries.filter((entry) => hidesMore(rules, filterInEffect(entry)));
  if (lacking.length === 0) return undefined;
  const titles = titlesOf(lacking.map(({ agent }) => agent));
  return `An agent's rules hide tools of ${name} that are still offered in ${titles}. \`mcpctl sync\` hides them there too.`;
}

export function noteStandingRules(draft: Draft, name: string, given: Server, standing: ToolFilter): void {
  const tools = singleTools(standing).filter(
    (tool) => !given.excludeTools.some((own) => isSameTool(own, tool)),
  );
  if (tools.length > 0)
    draft.notes.add(`${name} excludes ${listOf(tools)}, since an agent has deny rules for that name.`);
  if (!standing.includeTools || allowsAtMost(given, standing.includeTools)) return;
  const { includeTools = [] } = narrowed(given, standing);
  const offered = includeTools.length > 0 ? `only ${listOf(includeTools)}` : "no tools";
  draft.notes.add(`${name} offers ${offered}, since an agent's rules for that name deny the others.`);
}

/** The server without the tools that a receiver's rules hide under its name before it has an entry. */
export function withStandingRules(
  workspace: Workspace,
  server: Server,
  standing: ToolFilter,
  target: Target,
  receivers: readonly Agent[],
): Server {
  const tools = singleTools(standing);
  const allowed = standing.includeTools;
  if (tools.length === 0 && !allowed) return server;
  // An agent applies its own rules, and to repeat them in its entry may take the launcher.
  const readers = readersOf(workspace, target.agent, target.scope, target.name, receivers);
  const filters = readers.map((reader) => standingFilterOf(workspace, [reader], target));
  const applied = filters.map(({ excludeTools }) => new Set(excludeTools));
  const includeTools = allowed && filters.every((own) => allowsAtMost(own, allowed)) ? undefined : allowed;
  const excludeTools = tools.filter((tool) => !applied.every((hidden) => hidden.has(tool)));
  return { ...server, ...narrowed(server, withEverySpelling({ ...server, includeTools, excludeTools }, [])) };
}

/** The rules that stand beside a server's entries. Once Claude has the entry, its deny rules are read as that entry's exclusions. */
export function rulesBeside(workspace: Workspace, entries: readonly AgentEntry[], scope: Scope): ToolFilter {
  const filters = entries.map(({ agent, name, table, server }) =>
    table.exclusionsFile && server
      ? { excludeTools: server.excludeTools }
      : standingFilterOf(workspace, [agent], { scope, name }),
  );
  return filters.reduce<ToolFilter>(narrowed, { excludeTools: [] });
}

/** The server with the filter that its entry has on account of the `standing` rules. */
export function withRulesHeldBy({ server: held }: AgentEntry, server: Server, standing: ToolFilter): Server {
  const ruled = new Set(standing.excludeTools.flatMap((tool) => [tool, ...namesSpelled(tool)]));
  const excludeTools = held?.excludeTools.filter((tool) => ruled.has(tool)) ?? [];
  const allowed = standing.includeTools;
  const includeTools = held && allowed && allowsAtMost(held, allowed) ? allowed : undefined;
  return { ...server, ...narrowed(server, { includeTools, excludeTools }) };
}

/**
 * What rules outside the entries, but in their own scope, hide of a server. That holds for every copy, old or
 * new. One person's rules are left out for a project, so that its sync has one answer on every machine.
 */
export function rulesInScope(workspace: Workspace, entries: readonly AgentEntry[]): ToolFilter | undefined {
  const restricted = entries.filter(
    (entry) => !isOff(entry) && entry.outerFilter && hidesTools(entry.outerFilter),
  );
  if (restricted.length === 0) return undefined;
  const filters = restricted.map(({ agent, name, table, outerFilter }) =>
    table.scope === "project" ? workspace.asShared().entry(agent, "project", name)?.outerFilter : outerFilter,
  );
  return filters.reduce<ToolFilter>(narrowed, { excludeTools: [] });
}

/** Why a copy of one of these entries would be less restricted than it is. */
export function restrictionLoss(entries: readonly AgentEntry[]): string | undefined {
  const reason = entries.find(({ untranslatable }) => untranslatable)?.untranslatable;
  return reason && `a copy would be less restricted, because ${reason}`;
}

/** Refuses a copy of an entry that has an `agentOnlyReason`. */
export function agentOnlyRefusal(agent: Agent, agentOnlyReason: string): Refusal {
  return { code: "agent-only", reason: `it works in ${agent.title} only, because ${agentOnlyReason}` };
}

/** Tells of the rules that outlive a user's server. `draft` has advanced past its removal. */
export function noteRulesLeft(draft: Draft, { agent, name, table }: AgentEntry): void {
  if (table.scope !== "user") return;
  const { workspace } = draft;
  const { includeTools, excludeTools } = standingFilterOf(workspace, [agent], { scope: "user", name });
  const tools = includeTools ? `all but ${listOf(includeTools)}` : listOf(excludeTools);
  if (!tools) return;
  draft.notes.add(
    `${agent.title}'s user settings still deny ${tools} for ${name}: such rules guard every project.`,
  );
}
