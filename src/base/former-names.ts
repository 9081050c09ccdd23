import type { ServerTable } from "../agents/entry.ts";
import { unlessFailing } from "../model/errors.ts";
import { launchOf, toFields } from "../model/fields.ts";
import { append } from "../model/groups.ts";
import type { Scope, Server, SyncedScope } from "../model/server.ts";
import { hasIndex } from "../system/reflog.ts";
import { writersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { type Hashes, hashesOf, launchKey, tableId } from "./base.ts";
import { historyOf } from "./history.ts";
import { recordOf } from "./record-file.ts";
import type { ScopedName } from "./sides.ts";
import { stateIn, Timeline } from "./timeline.ts";

/*
 * A name that is new to the record, and launches just what a name did that has gone from its table, is that server
 * renamed. This holds even when the rename has reached every agent, so that no merge sees it.
 */

/** A server as a table last had it. */
interface Gone {
  readonly name: string;
  readonly hashes: Hashes;
  /** False for a name that is known to have come before it went, or only later. */
  mayHaveBecome(name: string): boolean;
}

/** The files in the newest commit that had a server, and in each commit since. */
interface LastCommitted {
  readonly holding: Workspace;
  readonly since: readonly Workspace[];
}

function lastCommitted(workspace: Workspace, subject: ScopedName, salt: string): LastCommitted | undefined {
  const { scope, name } = subject;
  const history = historyOf(workspace, scope);
  if (!history || !hasIndex(history.repository) || workspace.entries(name, { scope }).length > 0)
    return undefined;
  const agents = writersOf(workspace, workspace.selection.of(scope, name), scope, name);
  const now = stateIn(workspace, subject, agents, [], salt);
  const found = new Timeline(history, subject, agents, [], salt).lastHolding(now);
  return (
    found && { holding: history.at(found.commit), since: found.since.map((commit) => history.at(commit)) }
  );
}

/** What the record says or, of a pinned server that this machine never recorded, git's history. */
function lastSeenIn(workspace: Workspace, table: ServerTable, subject: ScopedName): Gone | undefined {
  const { scope, name } = subject;
  const { moment, isRemoved, tables, salt } = recordOf(workspace, scope).baseOf(name);
  if (moment) {
    const hashes = isRemoved ? undefined : tables.get(tableId(table));
    return hashes && { name, hashes, mayHaveBecome: () => true };
  }
  const committed = workspace.once(`last committed ${scope} ${name}`, () =>
    lastCommitted(workspace, subject, salt),
  );
  if (!committed) return undefined;
  const { holding, since } = committed;
  const serverIn = (view: Workspace, named: string): Server | undefined =>
    view.entries(named, { scope }).find((entry) => tableId(entry.table) === tableId(table))?.server;
  const server = serverIn(holding, name);
  const mayHaveBecome = (other: string): boolean =>
    !serverIn(holding, other) && since.every((view) => serverIn(view, other));
  return server && { name, hashes: hashesOf(toFields(server), salt), mayHaveBecome };
}

function goneByLaunch(workspace: Workspace, table: ServerTable, scope: SyncedScope): Map<string, Gone[]> {
  const pinned = unlessFailing(() => workspace.settings(scope).pinnedNames()) ?? [];
  const names = new Set([...recordOf(workspace, scope).names(), ...pinned]);
  const byLaunch = new Map<string, Gone[]>();
  for (const name of names) {
    const gone = Object.hasOwn(table.servers, name)
      ? undefined
      : lastSeenIn(workspace, table, { scope, name });
    if (gone) append(byLaunch, launchKey(gone.hashes), gone);
  }
  return byLaunch;
}

/** The names that an entry may have had until a rename that no sync has seen. Nothing tells apart several that fit. */
export function formerNamesOf(workspace: Workspace, { name, table, server }: AgentEntry): string[] {
  const { scope } = table;
  if (!server || (scope !== "project" && scope !== "user")) return [];
  const record = recordOf(workspace, scope);
  if (record.hasServer(name)) return [];
  const byLaunch = workspace.once(`gone from ${tableId(table)}`, () => goneByLaunch(workspace, table, scope));
  if (byLaunch.size === 0) return [];
  const fitting = byLaunch.get(launchKey(hashesOf(toFields(server), record.salt))) ?? [];
  return fitting.filter((gone) => gone.mayHaveBecome(name)).map((gone) => gone.name);
}

export function hasFormerName(workspace: Workspace, { scope, name }: ScopedName): boolean {
  return workspace.entries(name, { scope }).some((entry) => formerNamesOf(workspace, entry).length > 0);
}

/** The names in an entry's table that the record lacks, by what they launch. */
function unrecordedByLaunch(workspace: Workspace, { agent, table }: AgentEntry): Map<string, string[]> {
  const scope = table.scope as Scope;
  const record = recordOf(workspace, scope);
  const byLaunch = new Map<string, string[]>();
  for (const name of Object.keys(table.servers).filter((each) => !record.hasServer(each))) {
    const server = workspace.entry(agent, scope, name)?.server;
    if (server) append(byLaunch, launchOf(toFields(server)), name);
  }
  return byLaunch;
}

/** The other names that the record lacks for one entry's launch. Left out of it, they would later pass for a rename. */
export function unrecordedTwinsOf(workspace: Workspace, entry: AgentEntry): string[] {
  const { agent, name, table, server } = entry;
  if (!server || recordOf(workspace, table.scope as Scope).hasServer(name)) return [];
  // An import asks about every server of the table.
  const byLaunch = workspace.once(`unrecorded in ${agent.id} ${tableId(table)}`, () =>
    unrecordedByLaunch(workspace, entry),
  );
  return (byLaunch.get(launchOf(toFields(server))) ?? []).filter((other) => other !== name);
}
