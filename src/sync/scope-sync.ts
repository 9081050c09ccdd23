import type { Agent } from "../agents/agent.ts";
import { isOff, namesIn } from "../agents/entry.ts";
import { locate } from "../agents/files.ts";
import { isSettledOn, type NextBase, withAgreement } from "../base/agreement.ts";
import { recordOf } from "../base/record-file.ts";
import type { ScopedName } from "../base/sides.ts";
import { differingFields, toFields } from "../model/fields.ts";
import { narrowed, type SyncedScope } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import type { Draft, WritePolicy } from "../planning/draft.ts";
import { rulesInScope } from "../planning/restrictions.ts";
import { readersOf, writersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { type Comparison, compare } from "./comparison.ts";
import { syncOldName } from "./old-name.ts";
import { findRenames } from "./renames.ts";
import { type DeletionAnswer, type ServerResult, type ServerSyncOptions, syncServer } from "./server-sync.ts";
import { Twins } from "./twins.ts";
import type { Widening } from "./widening.ts";

/** Named agents are the ones written. Every agent that a server belongs in is read. */
export interface SyncOptions extends Focus, WritePolicy {
  readonly names?: readonly string[];
  readonly from?: Agent;
  readonly prefer?: (subject: ScopedName) => Agent | undefined;
  readonly onDeletion?: (subject: ScopedName) => DeletionAnswer | undefined;
  readonly allowsWidening?: (widening: Widening) => boolean;
  /** The user has agreed to the first sync of user scope. Naming that scope agrees too. False is their no. */
  readonly startsUserScope?: boolean;
}

/** A server, and the agents that it belongs in. */
interface Member extends ScopedName {
  readonly agents: readonly Agent[];
}

export interface ScopeSync {
  readonly members: readonly Member[];
  /** What became of each server whose copies had to be compared. */
  readonly results: ReadonlyMap<Comparison, ServerResult>;
  /** The next base of the other servers. A report never asks for it, and so never reads the old one. */
  inStep(): NextBase[];
}

function entriesOf(workspace: Workspace, { scope, name, agents }: Member): AgentEntry[] {
  return agents.flatMap((agent) => workspace.entry(agent, scope, name) ?? []);
}

/** Whether every agent has the server natively, means the same by it, and no rule beside it says more. */
function isInStep(workspace: Workspace, member: Member): boolean {
  const entries = entriesOf(workspace, member);
  const servers = entries.flatMap(({ server, launcher, state, isRepeated, filterIsIgnored }) =>
    server && !launcher && !isRepeated && !filterIsIgnored && state !== "invalid" ? [server] : [],
  );
  const [first] = servers;
  if (!first || servers.length < member.agents.length) return false;
  const rules = rulesInScope(workspace, entries);
  const wanted = toFields(rules ? { ...first, ...narrowed(first, rules) } : first);
  return servers.every((server) => differingFields(wanted, toFields(server)).length === 0);
}

/** The next base of a server that is in step. For most, it is the recorded one. */
function baseInStep(workspace: Workspace, member: Member): NextBase {
  const { scope, name, agents } = member;
  const recorded = recordOf(workspace, scope).baseOf(name);
  const entries = entriesOf(workspace, member);
  const server = entries[0]?.server;
  // A pinned server's table may have readers that are not among its agents, and that read it otherwise.
  const isRecorded =
    server && !workspace.selection.isPinned(scope, name) && isSettledOn(recorded, entries, toFields(server));
  const base = isRecorded
    ? recorded
    : withAgreement(workspace, member, writersOf(workspace, agents, scope, name), recorded);
  return { scope, name, base: { ...base, twins: undefined } };
}

/** An unreadable file may hold a restriction or a deletion, so nothing in its scope can be judged. */
function checkFiles(draft: Draft, scope: SyncedScope, agents: Iterable<Agent>): void {
  for (const agent of new Set(agents)) {
    for (const { error } of draft.workspace.tables(agent, scope)) if (error) throw error;
    for (const problem of draft.workspace.configuration(agent).problems) {
      if (problem.kind === "refused" && problem.scope === scope)
        draft.notes.add([`${locate(problem.error)}.`, problem.error.hint ?? ""]);
    }
  }
}

/** A restriction that no other agent can hold keeps a server from being copied. This tells of copies that exist. */
export function noteUnsharedRestrictions(draft: Draft, member: Member): void {
  const entries = entriesOf(draft.workspace, member);
  const guarded = entries.find(({ untranslatable }) => untranslatable);
  const others = entries.filter((entry) => !entry.untranslatable && !isOff(entry));
  if (!guarded || others.length === 0) return;
  const titles = listOf(others.map(({ agent }) => agent.title));
  draft.notes.add(
    `${member.name} is less restricted in ${titles} than in ${guarded.agent.title}, because ${guarded.untranslatable}.`,
  );
}

function optionsFor(
  workspace: Workspace,
  subject: ScopedName,
  options: SyncOptions,
  twins: Twins,
): ServerSyncOptions {
  const { scope, name } = subject;
  const writerOf = (agent: Agent): Agent =>
    agent.scopes.includes(scope) ? readersOf(workspace, agent, scope, name)[0] : agent;
  const prefer = options.prefer?.(subject);
  return {
    from: options.from && writerOf(options.from),
    mayWrite: (agent) => options.agents?.map(writerOf).includes(agent) ?? true,
    prefer: prefer && writerOf(prefer),
    onDeletion: options.onDeletion?.(subject),
    allowsWidening: options.allowsWidening ?? (() => false),
    twins,
  };
}

function syncMembers(
  draft: Draft,
  scope: SyncedScope,
  members: readonly Member[],
  options: SyncOptions,
): Map<Comparison, ServerResult> {
  const { workspace } = draft;
  const comparisons = members.map((member) => compare(workspace, member, member.agents));
  // An agent whose entries win outright has no part in another's rename.
  const renames = findRenames(workspace, comparisons).filter(
    ({ old }) => !options.from || old.deleters.includes(options.from),
  );
  const paired = new Set(renames.flatMap(({ old, renamed }) => [old.name, renamed.name]));
  const twins = new Twins(workspace, scope, comparisons);

  const results = new Map<Comparison, ServerResult>();
  for (const rename of renames) {
    const { old, renamed } = rename;
    const result = syncServer(draft, renamed, { ...optionsFor(workspace, renamed, options, twins), rename });
    const copiedTo = result.reconciled?.copiedTo ?? [];
    results
      .set(renamed, result)
      .set(old, syncOldName(draft, rename, copiedTo, optionsFor(workspace, old, options, twins)));
  }
  for (const comparison of comparisons.filter(({ name }) => !paired.has(name))) {
    results.set(comparison, syncServer(draft, comparison, optionsFor(workspace, comparison, options, twins)));
  }
  return results;
}

/** `recorded` are the names in the record. Those that no agent has any more are recorded as removed. */
export function syncScope(
  draft: Draft,
  scope: SyncedScope,
  options: SyncOptions,
  recorded: readonly string[] = [],
): ScopeSync {
  const { workspace } = draft;
  const { from, agents: named = [] } = options;
  const unusual = [...named, ...(from ? [from] : [])].filter((agent) => agent.scopes.includes(scope));
  const inScope = [...new Set([...workspace.selection.receivers(scope), ...unusual])];
  const settings = workspace.settings(scope);
  // A name from a table that is only read, such as a fallback, would be recorded as removed.
  const tables = inScope.flatMap((agent) => workspace.tables(agent, scope));
  const names = options.names ?? new Set([...namesIn(tables), ...recorded]);
  const members = Array.from(names, (name) => ({
    scope,
    name,
    agents: settings.pinOf(name) ? workspace.selection.of(scope, name) : inScope,
  }));
  checkFiles(draft, scope, [...inScope, ...members.flatMap(({ agents }) => agents)]);

  const agreed = new Set(members.filter((member) => isInStep(workspace, member)));
  const others = members.filter((member) => !agreed.has(member));
  return {
    members,
    results: syncMembers(draft, scope, others, options),
    inStep: () => Array.from(agreed, (member) => baseInStep(workspace, member)),
  };
}
