import type { Agent } from "../agents/agent.ts";
import { filterInEffect } from "../agents/entry.ts";
import { titlesOf } from "../agents/profile.ts";
import { groupBy } from "../model/groups.ts";
import type { Message } from "../model/message.ts";
import { NO_FILTER, narrowed, type ToolFilter, toolsUncovered } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Widening } from "./widening.ts";

/** A restriction that waits to be lifted in some agents, and is gone already where the edit was made. */
export interface Lifting {
  /** For each agent that lacks it, the tools that it no longer hides, in words. */
  readonly lifters: readonly { readonly agent: Agent; readonly tools: string }[];
  readonly wayBack: Message;
}

/** The part of the waiting agents' filter that the merged server lacks. */
function lostFilter({ server, affected }: Widening): ToolFilter {
  const kept = affected.map(({ before }) => before).reduce<ToolFilter>(narrowed, server);
  const hasLostList =
    toolsUncovered({ includeTools: kept.includeTools, excludeTools: [] }, server).length > 0;
  // To put a tool on an allow-list takes it off the exclusions.
  const isExcluded = (tool: string): boolean => kept.excludeTools.includes(tool);
  return {
    includeTools: hasLostList ? kept.includeTools?.filter((tool) => !isExcluded(tool)) : undefined,
    excludeTools: kept.excludeTools.filter((tool) => !server.excludeTools.includes(tool)),
  };
}

export function liftingOf(workspace: Workspace, widening: Widening): Lifting | undefined {
  const { name, scope } = widening;
  const filter = lostFilter(widening);
  // The merged allow-list may be shorter than the old one, and a tool that is only now leaving it was never hidden.
  const { includeTools } = widening.affected
    .map(({ before }) => before)
    .reduce<ToolFilter>(narrowed, NO_FILTER);
  const lifted = { ...filter, includeTools: filter.includeTools && includeTools };
  const lifters = workspace.selection.of(scope, name).flatMap((agent) => {
    const entry = workspace.entry(agent, scope, name);
    const tools = entry?.server ? toolsUncovered(lifted, filterInEffect(entry)) : [];
    return tools.length > 0 ? [{ agent, tools: listOf(tools) }] : [];
  });
  if (lifters.length === 0) return undefined;
  // No option says an allow-list of no tools.
  const canSay = filter.includeTools?.length !== 0;
  return { lifters, wayBack: canSay ? { step: "restore-filter", name, scope, filter } : [] };
}

export function noteOnLifting(name: string, { lifters, wayBack }: Lifting): Message {
  const facts = groupBy(lifters, ({ tools }) => tools).map((alike) => {
    const titles = titlesOf(alike.map(({ agent }) => agent));
    return `${titles} ${alike.length === 1 ? "has" : "have"} already stopped hiding ${alike[0].tools}.`;
  });
  return [`${name}:`, ...facts, wayBack];
}
