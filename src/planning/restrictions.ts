import type { Agent } from "../agents/agent.ts";
import { isOff } from "../agents/entry.ts";
import type { Refusal } from "../model/refusal.ts";
import {
  hidesTools,
  isSameTool,
  NO_FILTER,
  narrowed,
  type Server,
  type ToolFilter,
} from "../model/server.ts";
import { namesSpelled } from "../model/wildcards.ts";
import { listOf } from "../model/words.ts";
import { readersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { type Draft, type Target, targetOf } from "./draft.ts";

/** What the agents' rules hide under a name, whether or not a server has it yet. */
export function standingFilterOf(
  workspace: Workspace,
  agents: readonly Agent[],
  { scope, name }: Omit<Target, "agent">,
): ToolFilter {
  const filters = agents.map((agent) =>
    workspace.configuration(agent).standingFilter?.(name, workspace.table(agent, scope)),
  );
  return filters.reduce(narrowed, NO_FILTER);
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
  return filters.reduce(narrowed, NO_FILTER);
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

/** Whether rules outside an entry hide some of its tools, or would if no other file overruled them. */
export function isRuled({ server, outerFilter, applied }: AgentEntry): boolean {
  return (!!outerFilter && hidesTools(outerFilter)) || (!!applied && !!server && hidesTools(server));
}

/**
 * What rules outside the entries, but in their own scope, hide of a server. That holds for every copy, old or
 * new. One person's rules are left out for a project, so that its sync has one answer on every machine.
 */
export function rulesInScope(workspace: Workspace, entries: readonly AgentEntry[]): ToolFilter | undefined {
  const restricted = entries.filter((entry) => !isOff(entry) && isRuled(entry));
  if (restricted.length === 0) return undefined;
  const filters = restricted.flatMap((entry) => {
    const target = targetOf(entry);
    // A shared entry comes as its writer's, and another reader may have rules of its own.
    const others = readersOf(workspace, entry.agent, target.scope, target.name).slice(1);
    return [withoutPersonalRules(workspace, entry)?.outerFilter, standingFilterOf(workspace, others, target)];
  });
  return filters.reduce(narrowed, NO_FILTER);
}

/** A project's entry as a teammate has it. Any other stays as it is. */
export function withoutPersonalRules(workspace: Workspace, entry: AgentEntry): AgentEntry | undefined {
  const { agent, name, table } = entry;
  return table.scope === "project" ? workspace.asShared().entry(agent, "project", name) : entry;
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
