import type { ServerTable } from "../agents/entry.ts";
import { unlessFailing } from "../model/errors.ts";
import { launchOf, toFields } from "../model/fields.ts";
import { append } from "../model/groups.ts";
import { programKey } from "../model/program-key.ts";
import type { Scope, Server, SyncedScope } from "../model/server.ts";
import { hasIndex } from "../system/reflog.ts";
import { writersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { launchKey, launchKeyOf, tableId } from "./base.ts";
import { historyOf } from "./history.ts";
import { recordOf } from "./record-file.ts";
import type { ScopedName } from "./sides.ts";
import { stateIn, Timeline } from "./timeline.ts";

/*
 * A name that is new to the record has taken the place of one that has gone from its table, if it launches just the same,
 * or came in the commit that took the other out and runs the same program. This holds even when the rename has reached
 * every agent, so that no merge sees it.
 */

/** A name that a table had, and has no more. */
interface Gone {
  readonly name: string;
  /** What it launched, as a `launchKey`. */
  readonly launch: string;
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

/** The server as git's history last had it in the table. */
function goneInGit(
  workspace: Workspace,
  table: ServerTable,
  subject: ScopedName,
): (Gone & { readonly program: string }) | undefined {
  const { scope, name } = subject;
  const { salt } = recordOf(workspace, scope);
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
  return server && { name, launch: launchKeyOf(server, salt), program: programKey(server), mayHaveBecome };
}

/** What the record says or, of a pinned server that this machine never recorded, git's history. */
function goneFrom(workspace: Workspace, table: ServerTable, subject: ScopedName): Gone | undefined {
  const { scope, name } = subject;
  const { moment, isRemoved, tables } = recordOf(workspace, scope).baseOf(name);
  if (!moment) return goneInGit(workspace, table, subject);
  const hashes = isRemoved ? undefined : tables.get(tableId(table));
  return hashes && { name, launch: launchKey(hashes), mayHaveBecome: () => true };
}

function goneNames(workspace: Workspace, table: ServerTable, scope: SyncedScope): Gone[] {
  const pinned = unlessFailing(() => workspace.settings(scope).pinnedNames()) ?? [];
  return [...new Set([...recordOf(workspace, scope).names(), ...pinned])]
    .filter((name) => !Object.hasOwn(table.servers, name))
    .flatMap((name) => goneFrom(workspace, table, { scope, name }) ?? []);
}

/** The servers in an entry's table that the record lacks. */
function unrecordedIn(workspace: Workspace, { agent, table }: AgentEntry): [name: string, server: Server][] {
  const scope = table.scope as Scope;
  const record = recordOf(workspace, scope);
  return Object.keys(table.servers)
    .filter((name) => !record.hasServer(name))
    .flatMap((name) => {
      const server = workspace.entry(agent, scope, name)?.server;
      return server ? [[name, server]] : [];
    });
}

/** Gives each newcomer the names among the `gone` that have its key. */
function pair<T extends Gone>(
  newcomers: readonly [name: string, key: string][],
  gone: readonly T[],
  keyOf: (gone: T) => string,
): Map<string, string[]> {
  const byKey = new Map<string, T[]>();
  for (const each of gone) append(byKey, keyOf(each), each);
  const pairs = new Map<string, string[]>();
  for (const [name, key] of newcomers) {
    for (const old of byKey.get(key) ?? []) if (old.mayHaveBecome(name)) append(pairs, name, old.name);
  }
  return pairs;
}

/** The former names of all servers in an entry's table. */
function formerNamesIn(workspace: Workspace, entry: AgentEntry, scope: SyncedScope): Map<string, string[]> {
  const gone = goneNames(workspace, entry.table, scope);
  if (gone.length === 0) return new Map();
  const { salt } = recordOf(workspace, scope);
  const newcomers = unrecordedIn(workspace, entry);
  const unedited = pair(
    newcomers.map(([name, server]) => [name, launchKeyOf(server, salt)]),
    gone,
    ({ launch }) => launch,
  );

  // Equal launches pair up first, so that a mere likeness takes no other server's old name.
  const unpaired = newcomers.filter(([name]) => !unedited.has(name));
  if (unpaired.length === 0) return unedited;
  const taken = new Set([...unedited.values()].flat());
  // The record holds only hashes, so it takes git to tell what program a server ran.
  const left = gone
    .filter(({ name }) => !taken.has(name))
    .flatMap(({ name }) => goneInGit(workspace, entry.table, { scope, name }) ?? []);
  const edited = pair(
    unpaired.map(([name, server]) => [name, programKey(server)]),
    left,
    ({ program }) => program,
  );
  return new Map([...unedited, ...edited]);
}

/** The names that an entry may have had until a rename that no sync has seen. Nothing tells apart several that fit. */
export function formerNamesOf(workspace: Workspace, entry: AgentEntry): string[] {
  const { agent, name, table, server } = entry;
  const { scope } = table;
  if (!server || (scope !== "project" && scope !== "user")) return [];
  if (recordOf(workspace, scope).hasServer(name)) return [];
  const all = workspace.once(`former names in ${agent.id} ${tableId(table)}`, () =>
    formerNamesIn(workspace, entry, scope),
  );
  return all.get(name) ?? [];
}

export function hasFormerName(workspace: Workspace, { scope, name }: ScopedName): boolean {
  return workspace.entries(name, { scope }).some((entry) => formerNamesOf(workspace, entry).length > 0);
}

/** The names in an entry's table that the record lacks, by what they launch. */
function unrecordedByLaunch(workspace: Workspace, entry: AgentEntry): Map<string, string[]> {
  const byLaunch = new Map<string, string[]>();
  for (const [name, server] of unrecordedIn(workspace, entry))
    append(byLaunch, launchOf(toFields(server)), name);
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
