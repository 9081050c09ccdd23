import type { Agent } from "../../agents/agent.ts";
import { describeTarget } from "../../model/describe.ts";
import type { UserError } from "../../model/errors.ts";
import { groupBy } from "../../model/groups.ts";
import type { Scope } from "../../model/server.ts";
import { filledInValues } from "../../operations/filled-in-values.ts";
import { type Drift, findDrift } from "../../sync/drift.ts";
import { isManaged, managedAgents } from "../../workspace/managed.ts";
import { entriesHere } from "../../workspace/subdirectory.ts";
import type { AgentEntry, Focus, Workspace } from "../../workspace/workspace.ts";
import { entryJson, isFiltered } from "./entries.ts";
import type { ServerRow } from "./server-table.ts";

/** What `list` shows of one workspace. */
export interface Listing {
  /** The agents that get a column. */
  readonly agents: readonly Agent[];
  readonly entries: readonly AgentEntry[];
  /** The files that keep a scope from being compared. */
  readonly errors?: readonly UserError[];
  rows(): ServerRow[];
  json(): object[];
}

const keyOf = (scope: string, name: string): string => `${scope} ${name}`;

type SyncLabel = (entry: AgentEntry) => string;

/** What a sync would make of each server. */
function syncLabels({
  changes = [],
  conflicts = [],
  deletions = [],
  widenings = [],
  skipped = [],
  unjudged = [],
}: Partial<Drift>): SyncLabel {
  const label = (items: readonly { scope: string; name: string }[], word: string): [string, string][] =>
    items.map(({ scope, name }) => [keyOf(scope, name), word]);
  const labels = new Map([
    ...label(
      skipped.filter(({ isExpected }) => !isExpected),
      "skipped",
    ),
    ...label(changes, "drift"),
    ...label(widenings, "waiting"),
    ...label(deletions, "deleted"),
    ...label(conflicts, "conflict"),
  ]);
  return ({ table, name }) => {
    if (table.addOn) return "add-on";
    if (unjudged.some((scope) => scope === table.scope)) return "unknown";
    return labels.get(keyOf(table.scope, name)) ?? "ok";
  };
}

function isPinned({ selection }: Workspace, { table, name }: AgentEntry): boolean {
  return table.writable && selection.isPinned(table.scope as Scope, name);
}

/** By name, whatever its case, and with `db-2` before `db-10`. A collator takes longer to load than a list to print. */
function sorted(entries: readonly AgentEntry[]): AgentEntry[] {
  const keyed = groupBy(entries, ({ name }) => name).map((group) => {
    const { name } = group[0];
    return {
      group,
      key: `${name.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0"))}\0${name}`,
    };
  });
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).flatMap(({ group }) => group);
}

function targetOf(workspace: Workspace, entries: readonly AgentEntry[], syncOf: SyncLabel): string {
  const entry = entries.find(({ server }) => server);
  if (!entry?.server) return "";
  return describeTarget(entry.server, syncOf(entry) === "ok" ? [] : filledInValues(workspace, entry));
}

interface Shown extends Pick<Listing, "agents" | "entries"> {
  /** The entries that are left out, because their agent is selected only for another scope or server. */
  readonly unlisted: readonly AgentEntry[];
}

/** One row for each name in each scope or add-on. */
function rowsOf(
  workspace: Workspace,
  focus: Focus,
  { entries, unlisted }: Shown,
  syncOf: SyncLabel,
): ServerRow[] {
  const rowOf = ({ table: { scope, addOn }, name }: AgentEntry): string =>
    keyOf(addOn ? `${addOn.kind} ${addOn.name}` : scope, name);
  const unlistedByRow = new Map(groupBy(unlisted, rowOf).map((group) => [rowOf(group[0]), group]));
  return groupBy(entries, rowOf).map((group) => ({
    entries: group.toReversed() as typeof group,
    agents: group[0].table.addOn ? [] : (focus.agents ?? managedAgents(workspace, group[0])),
    unselected: unlistedByRow.get(rowOf(group[0]))?.map(({ agent }) => agent) ?? [],
    sync: syncOf(group[0]),
    isPinned: isPinned(workspace, group[0]),
    target: targetOf(workspace, group, syncOf),
  }));
}

/** The agents that the user named or else, in each scope, those that are selected there. */
function shownIn(workspace: Workspace, focus: Focus): Shown {
  const { selection } = workspace;
  const all = sorted(entriesHere(workspace, focus));
  if (focus.agents) return { agents: focus.agents, entries: all, unlisted: [] };
  const entries = all.filter((entry) => isManaged(workspace, entry));
  const listed = new Set(entries);
  const unlisted = all.filter((entry) => !listed.has(entry));
  const here = selection.selectedIfReadable(focus.scope === "user" || !workspace.root ? "user" : "project");
  const hasColumn = (agent: Agent): boolean =>
    here.includes(agent) || entries.some((entry) => entry.agent === agent);
  return { agents: selection.inView().filter(hasColumn), entries, unlisted };
}

export function listingOf(workspace: Workspace, focus: Focus): Listing {
  const shown = shownIn(workspace, focus);
  const { agents, entries } = shown;
  const isSynced = focus.scope !== "local" && (focus.scope !== "project" || workspace.root);
  const drift: Partial<Drift> = isSynced ? findDrift(workspace, focus) : {};
  const syncOf = syncLabels(drift);
  return {
    agents,
    entries,
    errors: drift.errors,
    rows: () => rowsOf(workspace, focus, shown, syncOf),
    json: () =>
      entries.map((entry) => ({
        ...entryJson(entry),
        sync: syncOf(entry),
        filtered: isFiltered(entry),
        pinned: isPinned(workspace, entry),
      })),
  };
}
