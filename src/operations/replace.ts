import { differingFields, toFields } from "../model/fields.ts";
import { isObject, objectAt, sameValue } from "../model/json.ts";
import { NO_FILTER, narrowed, type Scope, type Server, type ToolFilter } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { type Draft, type PutOptions, targetOf } from "../planning/draft.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { ownSettingsOf, settingsLacking } from "./differences.ts";
import { agentsConcerned } from "./holders.ts";
import { controlsOf } from "./snippet/controls.ts";

/*
 * What a new server takes over from the one that it replaces: every guard, and no approval.
 */

/** An entry is often replaced because it is broken, and its lists of tools still count. */
function filterOf({ server, raw }: AgentEntry): ToolFilter {
  return server ?? controlsOf(objectAt(raw, [])).filter;
}

/** The filter that hides whatever one of these entries hides, with each tool under its true name if known. */
export function combinedFilter(entries: readonly AgentEntry[]): ToolFilter {
  const trueNames = entries
    .filter(({ agent }) => !agent.dialect.spellExclusion)
    .flatMap((entry) => filterOf(entry).excludeTools);
  const filters = entries.map((entry) => {
    const { spellExclusion } = entry.agent.dialect;
    const { includeTools, excludeTools } = filterOf(entry);
    const respelled = new Set(spellExclusion ? trueNames.map(spellExclusion) : []);
    return { includeTools, excludeTools: excludeTools.filter((tool) => !respelled.has(tool)) };
  });
  return filters.reduce(narrowed, NO_FILTER);
}

/** The restrictions are the server's, so they count in the agents that are not written too. */
export function namesakesOf(
  workspace: Workspace,
  name: string,
  scope: Scope,
  replaced: readonly AgentEntry[],
): AgentEntry[] {
  const holders = agentsConcerned(workspace, name, scope);
  return [...holders.flatMap((agent) => workspace.entry(agent, scope, name) ?? []), ...replaced];
}

/** The new server with each of the old filter's two lists, unless it brings that list itself. */
export function keepingFilter(server: Server, old: ToolFilter): Server {
  const stillExcluded = old.excludeTools.filter((tool) => !server.includeTools?.includes(tool));
  return {
    ...server,
    includeTools: server.includeTools ?? old.includeTools,
    excludeTools: server.excludeTools.length > 0 ? server.excludeTools : stillExcluded,
  };
}

/** Tells if the server is written with a `kept` filter that is not its own. */
export function noteKeptFilter(draft: Draft, name: string, server: Server, kept: ToolFilter): void {
  if (differingFields(toFields(server), toFields({ ...server, ...kept })).length === 0) return;
  const effect = kept.includeTools?.length === 0 ? ", which leaves it no tools" : "";
  draft.notes.add([`${name} keeps its tool filter${effect};`, { step: "reset-filter", name }]);
}

/** How to write over `old`. A server that stays the same keeps its own settings, except an approval. */
export function replacing(old: AgentEntry | undefined, isSame: boolean, isApproved: boolean): PutOptions {
  const options = { withdrawsApproval: !isApproved, refresh: true };
  if (!old || !isSame || isApproved || !isObject(old.raw)) return options;
  const raw = old.agent.dialect.withoutApproval?.(old.raw) ?? old.raw;
  return sameValue(raw, old.raw) ? options : { ...options, basedOn: { ...old, raw } };
}

/** Tells where the tools of a replaced server no longer run unasked, and where they still do. */
export function noteApprovals(draft: Draft, name: string, replaced: readonly AgentEntry[]): void {
  const after = draft.advance();
  const isUnasked = (entry: AgentEntry): boolean =>
    !!after.entry(entry.agent, targetOf(entry).scope, name)?.runsUnasked;
  const titles = (entries: readonly AgentEntry[]): string => listOf(entries.map(({ agent }) => agent.title));
  const withdrawn = replaced.filter((entry) => entry.runsUnasked && !isUnasked(entry));
  const left = replaced.filter(isUnasked);
  if (withdrawn.length > 0)
    draft.notes.add([
      `${name} is no longer auto-approved in ${titles(withdrawn)};`,
      { step: "keep-approval" },
    ]);
  if (left.length > 0)
    draft.notes.add(`${name} still runs unasked in ${titles(left)}, by a rule that mcpctl does not edit.`);
}

/** Tells of the settings that only one agent knew and that went with the replaced server, since no changed field shows them. */
export function noteDroppedSettings(draft: Draft, name: string, replaced: readonly AgentEntry[]): void {
  for (const entry of replaced.filter(({ agentOnlyReason }) => agentOnlyReason)) {
    const now = draft.outlook().entry(entry.agent, targetOf(entry).scope, name);
    const keys = now ? settingsLacking(now, ownSettingsOf(entry)).map((key) => `"${key}"`) : [];
    if (keys.length > 0) draft.notes.add(`${name} no longer has ${listOf(keys)} in ${entry.agent.title}.`);
  }
}
