import type { Agent } from "../agents/agent.ts";
import { awaitsTrust, filterInEffect, isOff } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { unlessFailing } from "../model/errors.ts";
import { NO_FILTER, narrowed, type Scope, toolsUncovered } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import type { AgentEntry, Workspace } from "./workspace.ts";

/*
 * An agent that the project does not select may still read a selected agent's file, as Copilot CLI does .mcp.json.
 * It does not know the rules that stand beside that file, and sync gives it none.
 */

/** One entry, of which an unselected agent gets more than a selected one. */
export interface LooseReading {
  readonly loose: AgentEntry;
  readonly restricted: AgentEntry;
  /** What the unselected agent lacks, to complete "it would …". */
  readonly widening: string;
}

/** The server that an agent gets under a name, from any file. It gets none if its files cannot be read. */
export function readingOf(
  workspace: Workspace,
  { agent, scope, name }: { agent: Agent; scope: Scope; name: string },
): AgentEntry | undefined {
  return unlessFailing(() =>
    workspace.entries(name, { agents: [agent], scope }).findLast(({ server }) => server),
  );
}

export function wouldStart(entry: AgentEntry): boolean {
  return entry.state === "active" || awaitsTrust(entry);
}

function wideningOf(loose: AgentEntry, restricted: AgentEntry): string | undefined {
  const offered = narrowed(loose.obeyedFilter ?? loose.server ?? NO_FILTER, loose.outerFilter);
  const uncovered = toolsUncovered(filterInEffect(restricted), offered);
  const tools = uncovered.includes("*") ? "all its tools" : listOf(uncovered);
  if (uncovered.length > 0) return `offer ${tools}, which ${restricted.agent.title} hides`;
  if (restricted.untranslatable && !loose.untranslatable)
    return `run unguarded, while ${restricted.untranslatable}`;
  return undefined;
}

function readingsOf(workspace: Workspace, agent: Agent): LooseReading[] {
  const { selection } = workspace;
  const selected = selection.receivers("project");
  if (selected.includes(agent)) return [];
  const focus = { agents: [agent], scope: "project" } as const;
  return workspace
    .names(focus)
    .filter((name) => !selection.of("project", name).includes(agent))
    .flatMap((name) => workspace.entries(name, focus))
    .filter(wouldStart)
    .flatMap((loose) =>
      selected.flatMap((other) => {
        const restricted = workspace.entry(other, "project", loose.name);
        if (!restricted || !workspace.isSameTable(restricted.table, loose.table)) return [];
        const widening = wideningOf(loose, restricted);
        return widening ? [{ loose, restricted, widening }] : [];
      }),
    );
}

/** Empty for a selected agent, and for one whose files cannot be read. */
export function looseReadings(workspace: Workspace, agent: Agent): LooseReading[] {
  if (!workspace.root || !agent.scopes.includes("project")) return [];
  return unlessFailing(() => readingsOf(workspace, agent)) ?? [];
}

/** The entries that the `covered` agents have off, as each other installed agent reads them and would still start them. */
export function stillOnElsewhere(
  workspace: Workspace,
  name: string,
  covered: readonly Agent[],
): AgentEntry[] {
  const off = workspace.entries(name, { agents: covered, scope: "project" }).filter(isOff);
  if (off.length === 0) return [];
  return AGENTS.filter((agent) => !covered.includes(agent) && agent.scopes.includes("project"))
    .filter((agent) => agent.isInstalled(workspace.host))
    .flatMap(
      (agent) => unlessFailing(() => workspace.entries(name, { agents: [agent], scope: "project" })) ?? [],
    )
    .filter(wouldStart)
    .filter((loose) => off.some(({ table }) => workspace.isSameTable(table, loose.table)));
}
