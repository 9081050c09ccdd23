import { unlessFailing } from "../model/errors.ts";
import { launchOf, toFields } from "../model/fields.ts";
import { append } from "../model/groups.ts";
import { programKey } from "../model/program-key.ts";
import type { Scope, Server, SyncedScope } from "../model/server.ts";
import { pairByProgram } from "../model/successors.ts";
import { hasIndex } from "../system/reflog.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { launchesIn } from "./agent-only.ts";
import { launchKeyOf, tableId } from "./base.ts";
import { historyOf } from "./history.ts";
import { recordOf } from "./record-file.ts";
import { isBaseOfCopy, type ScopedName } from "./sides.ts";
import { stateIn, Timeline } from "./timeline.ts";

/*
 * A name that is new to the record has taken the place of one that has gone from its table, if it launches just the same,
 * or came with the change that took the other out and runs the same program. This holds even when the rename has reached
 * every agent, or was made in an entry that works in one agent only, so that no merge sees it.
 */

/** A name that a table had, and has no more. */
interface Gone {
  readonly name: string;
  /** What it launched, as `launchKey`s. */
  readonly launches: readonly string[];
  /** False for a name that is known to have come before it went, or only later. */
  mayHaveBecome(name: string): boolean;
}

type GoneServer = Gone & { readonly server: Server };

function isRecorded(workspace: Workspace, { scope, name }: ScopedName): boolean {
  const record = recordOf(workspace, scope);
  if (record.hasServer(name)) return true;
  const { isRemoved, agentOnly } = record.baseOf(name);
  return !isRemoved && !!agentOnly?.size;
}

/** The server as git's history last had it in the table of `beside`. */
function lastInGit(workspace: Workspace, beside: AgentEntry, subject: ScopedName): GoneServer | undefined {
  const { scope, name } = subject;
  const history = historyOf(workspace, scope);
  if (!history || !hasIndex(history.repository)) return undefined;
  const { salt } = recordOf(workspace, scope);
  const agents = [beside.agent];
  const now = stateIn(workspace, subject, agents, [], salt);
  const found = new Timeline(history, subject, agents, [], salt).lastHolding(now);
  if (!found) return undefined;

  const serverAt = (commit: string, named: string): Server | undefined =>
    history
      .at(commit)
      .entries(named, { agents, scope })
      .find(({ table }) => tableId(table) === tableId(beside.table))?.server;
  const server = serverAt(found.commit, name);
  const mayHaveBecome = (other: string): boolean =>
    !serverAt(found.commit, other) && found.since.every((commit) => serverAt(commit, other));
  return server && { name, server, launches: [launchKeyOf(server, salt)], mayHaveBecome };
}

/** The same, if no agent has that name any more. Otherwise the merge finds the rename. */
function goneInGit(workspace: Workspace, beside: AgentEntry, subject: ScopedName): GoneServer | undefined {
  const isHeld = workspace.entries(subject.name, { scope: subject.scope }).length > 0;
  return isHeld ? undefined : lastInGit(workspace, beside, subject);
}

/** The servers that have gone from an entry's table, and that other agents still have. */
function heldElsewhere(workspace: Workspace, entry: AgentEntry, scope: SyncedScope): GoneServer[] {
  return workspace
    .names({ scope })
    .filter((name) => !workspace.entry(entry.agent, scope, name))
    .filter((name) => workspace.selection.of(scope, name).includes(entry.agent))
    .flatMap((name): GoneServer[] | GoneServer => {
      const launches = launchesIn(recordOf(workspace, scope).baseOf(name), entry.table);
      const server = workspace.entries(name, { scope }).find((other) => other.server)?.server;
      if (server && launches.length > 0) return { name, server, launches, mayHaveBecome: () => true };
      return lastInGit(workspace, entry, { scope, name }) ?? [];
    });
}

/** The names that have gone from an entry's table, by the record or else by git's history. */
function goneBeside(workspace: Workspace, entry: AgentEntry, scope: SyncedScope): Gone[] {
  const record = recordOf(workspace, scope);
  const pinned = unlessFailing(() => workspace.settings(scope).pinnedNames()) ?? [];
  return [...new Set([...record.names(), ...pinned])]
    .filter((name) => !Object.hasOwn(entry.table.servers, name))
    .flatMap((name): Gone[] | Gone => {
      const base = record.baseOf(name);
      if (base.isRemoved) return [];
      const launches = base.moment ? launchesIn(base, entry.table) : [];
      if (launches.length > 0) return { name, launches, mayHaveBecome: () => true };
      // The record may lack a pinned server that this machine never synced, or an entry that works in one agent only.
      const mayBeUnrecorded = !base.moment || hasNewAgentOnly(workspace, entry);
      return (mayBeUnrecorded && goneInGit(workspace, entry, { scope, name })) || [];
    });
}

function hasNewAgentOnly(workspace: Workspace, entry: AgentEntry): boolean {
  return workspace.once(`new agent-only in ${entry.agent.id} ${tableId(entry.table)}`, () =>
    unrecordedIn(workspace, entry).some(({ agentOnlyReason }) => agentOnlyReason),
  );
}

/** The servers in an entry's table that the record lacks. */
function unrecordedIn(
  workspace: Workspace,
  { agent, table }: Pick<AgentEntry, "agent" | "table">,
): (AgentEntry & { server: Server })[] {
  const scope = table.scope as Scope;
  return Object.keys(table.servers)
    .filter((name) => !isRecorded(workspace, { scope, name }))
    .flatMap((name) => {
      const entry = workspace.entry(agent, scope, name);
      return entry?.server ? { ...entry, server: entry.server } : [];
    });
}

/** The former names of all servers in an entry's table. */
function formerNamesIn(workspace: Workspace, entry: AgentEntry, scope: SyncedScope): Map<string, string[]> {
  const formerNames = new Map<string, string[]>();
  const gone = goneBeside(workspace, entry, scope);
  if (gone.length === 0 && !hasNewAgentOnly(workspace, entry)) return formerNames;
  const { salt } = recordOf(workspace, scope);
  const newcomers = unrecordedIn(workspace, entry);

  // Equal launches pair up first, so that a mere likeness takes no other server's old name.
  const byLaunch = new Map<string, Gone[]>();
  for (const old of gone) for (const launch of new Set(old.launches)) append(byLaunch, launch, old);
  for (const { name, server } of newcomers) {
    const alike = byLaunch.get(launchKeyOf(server, salt)) ?? [];
    for (const old of alike) if (old.mayHaveBecome(name)) append(formerNames, name, old.name);
  }

  const unpaired = newcomers.filter(({ name }) => !formerNames.has(name));
  if (unpaired.length === 0) return formerNames;
  const taken = new Set([...formerNames.values()].flat());
  // The record holds only hashes, so it takes git to tell what program a server ran.
  const left = gone
    .filter(({ name }) => !taken.has(name))
    .flatMap(({ name }) => goneInGit(workspace, entry, { scope, name }) ?? []);
  const likely = pairByProgram(left, unpaired, (old, { name }) => old.mayHaveBecome(name));
  // The merge does not compare the launch of an entry that works in one agent only, and so cannot find its rename.
  const paired = new Set(likely.map(([, newcomer]) => newcomer));
  const unseen = unpaired.filter((each) => each.agentOnlyReason && !paired.has(each));
  if (unseen.length > 0) {
    const held = heldElsewhere(workspace, entry, scope).filter(({ name }) => !taken.has(name));
    likely.push(...pairByProgram(held, unseen, (old, { name }) => old.mayHaveBecome(name)));
  }
  for (const [old, { name }] of likely) formerNames.set(name, [old.name]);
  return formerNames;
}

/** The names that an entry may have had until a rename that no sync has seen. Nothing tells apart equal launches. */
export function formerNamesOf(workspace: Workspace, entry: AgentEntry): string[] {
  const { agent, name, table, server } = entry;
  const { scope } = table;
  if (!server || (scope !== "project" && scope !== "user")) return [];
  if (isRecorded(workspace, { scope, name })) return [];
  const all = workspace.once(`former names in ${agent.id} ${tableId(table)}`, () =>
    formerNamesIn(workspace, entry, scope),
  );
  return all.get(name) ?? [];
}

export function hasFormerName(workspace: Workspace, { scope, name }: ScopedName): boolean {
  return workspace.entries(name, { scope }).some((entry) => formerNamesOf(workspace, entry).length > 0);
}

/** The entries that may have had this name until a rename that no sync has seen, even one that only the merge finds. */
export function successorsOf(workspace: Workspace, subject: ScopedName): AgentEntry[] {
  const { scope, name } = subject;
  if (scope === "local") return [];
  const base = recordOf(workspace, scope).baseOf(name);
  const held = workspace.entries(name, { scope }).flatMap(({ server }) => server ?? []);
  const mayBeInGit =
    (held.length > 0 || workspace.selection.isPinned(scope, name)) && historyOf(workspace, scope);
  if (base.isRemoved || (!base.moment && !mayBeInGit)) return [];

  const isSuccessor = (entry: AgentEntry & { server: Server }): boolean => {
    if (formerNamesOf(workspace, entry).includes(name)) return true;
    if (!held.some((server) => programKey(server) === programKey(entry.server))) return false;
    if (base.moment) return launchesIn(base, entry.table).length > 0;
    return !!lastInGit(workspace, entry, subject)?.mayHaveBecome(entry.name);
  };
  return workspace.selection
    .of(scope, name)
    .filter((agent) => !workspace.entry(agent, scope, name))
    .flatMap((agent) =>
      workspace
        .tables(agent, scope)
        .flatMap((table) =>
          workspace.once(`newcomers in ${agent.id} ${tableId(table)}`, () =>
            unrecordedIn(workspace, { agent, table }),
          ),
        ),
    )
    .filter(isSuccessor);
}

/** Whether an entry that works in one agent only had nothing but its former name in common with the others' server. */
export function wasNamesake(workspace: Workspace, entry: AgentEntry, oldName: string): boolean {
  const { agentOnlyReason, server, table } = entry;
  if (!agentOnlyReason || !server) return false;
  const scope = table.scope as Scope;
  if (isBaseOfCopy(recordOf(workspace, scope).baseOf(oldName).tables.get(tableId(table)))) return false;
  const others = workspace.entries(oldName, { scope }).flatMap((other) => other.server ?? []);
  return others.length > 0 && others.every((other) => programKey(other) !== programKey(server));
}

/** The names in an entry's table that the record lacks, by what they launch. */
function unrecordedByLaunch(workspace: Workspace, entry: AgentEntry): Map<string, string[]> {
  const byLaunch = new Map<string, string[]>();
  for (const { name, server } of unrecordedIn(workspace, entry))
    append(byLaunch, launchOf(toFields(server)), name);
  return byLaunch;
}

/** The other names that the record lacks for one entry's launch. Left out of it, they would later pass for a rename. */
export function unrecordedTwinsOf(workspace: Workspace, entry: AgentEntry): string[] {
  const { agent, name, table, server } = entry;
  if (!server || isRecorded(workspace, { scope: table.scope as Scope, name })) return [];
  // An import asks about every server of the table.
  const byLaunch = workspace.once(`unrecorded in ${agent.id} ${tableId(table)}`, () =>
    unrecordedByLaunch(workspace, entry),
  );
  return (byLaunch.get(launchOf(toFields(server))) ?? []).filter((other) => other !== name);
}
