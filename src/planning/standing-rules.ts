import type { Agent } from "../agents/agent.ts";
import { filterInEffect, isOff, toolsOverruled } from "../agents/entry.ts";
import { titlesOf } from "../agents/profile.ts";
import { differingFields, isRestriction, toFields } from "../model/fields.ts";
import {
  allowsAtMost,
  isSameTool,
  NO_FILTER,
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
import { type Draft, type Target, targetOf } from "./draft.ts";
import {
  isRuled,
  rulesInScope,
  standingFilterOf,
  withEverySpelling,
  withoutPersonalRules,
} from "./restrictions.ts";

/*
 * What `add` and `tools` make of the rules that an agent already has for a server's name.
 */

/** A rule for all tools turns the server off, and a switch stays with its own agent. */
function singleTools({ excludeTools }: ToolFilter): string[] {
  return excludeTools.filter((tool) => tool !== "*");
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
  return filters.reduce(narrowed, NO_FILTER);
}

/** The server with the filter that its entry has on account of the `standing` rules. */
export function withRulesHeldBy({ server: held }: AgentEntry, server: Server, standing: ToolFilter): Server {
  const ruled = new Set(standing.excludeTools.flatMap((tool) => [tool, ...namesSpelled(tool)]));
  const excludeTools = held?.excludeTools.filter((tool) => ruled.has(tool)) ?? [];
  const allowed = standing.includeTools;
  const includeTools = held && allowed && allowsAtMost(held, allowed) ? allowed : undefined;
  return { ...server, ...narrowed(server, { includeTools, excludeTools }) };
}

/** An entry as each reader of its table has it. */
function readings(workspace: Workspace, { agent, scope, name }: Target): AgentEntry[] {
  return readersOf(workspace, agent, scope, name).flatMap(
    (reader) => workspace.entry(reader, scope, name) ?? [],
  );
}

/** The readings in which rules hide some of the entry's tools. */
function ruledReadings(workspace: Workspace, target: Target): AgentEntry[] {
  return readings(workspace, target)
    .filter(isRuled)
    .flatMap((entry) => withoutPersonalRules(workspace, entry) ?? []);
}

/** Whether an edit hides a tool whose rule is overruled, which then takes a filter in the entry itself. */
export function hidesOverruledTool(
  workspace: Workspace,
  target: Target,
  edit: (server: Server) => Server,
): boolean {
  return readings(workspace, target).some((entry) => {
    const { server, applied } = entry;
    const overruled = toolsOverruled(entry);
    if (!server || !applied || overruled.length === 0) return false;
    const stillOffered = toolsUncovered(server, edit({ ...server, ...applied.filter() }));
    return overruled.some((tool) => !stillOffered.includes(tool));
  });
}

/** A new filter has what the rules beside any of the `entries` hide. Otherwise two allow-lists would differ, and conflict. */
function editedAsSynced(
  workspace: Workspace,
  entries: readonly AgentEntry[],
  server: Server,
  edit: (server: Server) => Server,
): Server {
  const edited = edit(server);
  const changesFilter = differingFields(toFields(server), toFields(edited)).some(isRestriction);
  const rules = changesFilter && rulesInScope(workspace, entries);
  if (!rules) return edited;
  const restricted = (each: Server): Server => ({ ...each, ...narrowed(each, rules) });
  return withEverySpelling(restricted(edit(restricted(server))), entries);
}

/**
 * The edited server, with what rules in its scope go on hiding, since the next sync would put that back.
 * An edit that asks for such a tool gets a skip. `along` are all the entries that get the edit.
 */
export function editedWithinRules(
  draft: Draft,
  entry: AgentEntry,
  server: Server,
  edit: (server: Server) => Server,
  along: readonly AgentEntry[],
): Server {
  const target = targetOf(entry);
  const inScope = along.filter(({ table }) => table.scope === target.scope && target.scope !== "local");
  let edited = editedAsSynced(draft.workspace, inScope, server, edit);
  for (const ruled of ruledReadings(draft.workspace, target)) {
    const { agent, outerFilter = NO_FILTER, hidingRule } = ruled;
    const rules = { ...outerFilter, excludeTools: singleTools(outerFilter) };
    const lifted = toolsUncovered(rules, edit({ ...server, ...narrowed(server, rules) }));
    if (lifted.length === 0) continue;
    const rule = hidingRule ?? `a rule in ${agent.title}'s settings`;
    draft.skip(target, {
      code: "blocked",
      reason: `${rule} hides ${listOf(lifted)}; remove that rule first`,
    });
    edited = withRulesHeldBy({ ...entry, server }, edited, rules);
  }
  return edited;
}
