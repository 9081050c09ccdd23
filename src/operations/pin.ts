import type { Agent } from "../agents/agent.ts";
import { isOff } from "../agents/entry.ts";
import { titlesOf } from "../agents/profile.ts";
import { canHold, type ScopedName, type Side } from "../base/sides.ts";
import { differingFields, type Fields, fromFields } from "../model/fields.ts";
import type { Advice } from "../model/message.ts";
import type { Refusal } from "../model/refusal.ts";
import { narrowed, type Scope, type SyncedScope } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { Draft, type Target, targetOf, type WritePolicy } from "../planning/draft.ts";
import { abandon, finish } from "../planning/finish.ts";
import { withdrawingApprovals } from "../planning/mentions.ts";
import { restrictPinnedReader } from "../planning/new-readers.ts";
import type { Outcome } from "../planning/outcome.ts";
import {
  agentOnlyRefusal,
  restrictionLoss,
  restrictionsFor,
  withEverySpelling,
} from "../planning/restrictions.ts";
import { compare } from "../sync/comparison.ts";
import { merge } from "../sync/merge.ts";
import { requireEntries, requireWritableEntries } from "../workspace/lookup.ts";
import { isManaged } from "../workspace/managed.ts";
import { canBeKeptOut, readersOf, readsTable } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { agentsConcerned, assertReadable, noteUnselectedCopies } from "./holders.ts";
import { onlyAdjusts } from "./scopes.ts";

export interface PinOptions extends WritePolicy {
  readonly agents: readonly Agent[];
  readonly scope?: SyncedScope;
}

/** The scope that the user named; else the project's, unless only the user's has the server. */
function scopeOf(
  workspace: Workspace,
  given: SyncedScope | undefined,
  has: (scope: SyncedScope) => boolean,
): SyncedScope {
  return given ?? (workspace.root && (has("project") || !has("user")) ? "project" : "user");
}

/** Why a server must not be started in one more agent. */
function refuseToCopy(entries: readonly AgentEntry[], sides: readonly Side[]): Refusal | undefined {
  const off = entries.find(isOff);
  if (off) return { code: "turned-off", reason: `it is ${off.state} in ${off.agent.title}` };
  if (sides.length > 0) {
    const reason = restrictionLoss(entries);
    return reason ? { code: "restriction-lost", reason } : undefined;
  }
  const own = entries.find((entry) => entry.agentOnlyReason);
  if (own?.agentOnlyReason) return agentOnlyRefusal(own.agent, own.agentOnlyReason);
  const { agent, reason = "it names no command or URL" } = entries[0] as AgentEntry;
  return { code: "invalid-entry", reason: `${agent.title}'s entry is unusable: ${reason}` };
}

/** Why a copy says something that the chosen agents' version does not. */
function whyNotRemovable(side: Side | undefined, kept: Fields, chosen: readonly Agent[]): string | undefined {
  if (!side || kept.size === 0) return "this copy cannot be compared with the others";
  const fields = differingFields(side.fields, kept).filter(
    (field) => canHold(side, field) && chosen.some(({ dialect }) => !dialect.lacks.includes(field)),
  );
  return fields.length > 0 ? `this copy differs in ${listOf(fields)}` : undefined;
}

/** Names the agents that get a new entry although the pin leaves them out. */
function noteOtherReaders(draft: Draft, target: Target, chosen: readonly Agent[]): void {
  const { workspace } = draft;
  const { agent, scope, name } = target;
  const others = readersOf(workspace, agent, scope, name).filter((reader) => {
    const entry = workspace.entry(reader, scope, name);
    return entry && !chosen.includes(reader) && !canBeKeptOut(workspace, entry, chosen);
  });
  if (others.length > 0)
    draft.notes.add(`${titlesOf(others)} gets ${name} too, since it reads the same file as ${agent.title}.`);
}

/** An agent whose only entry is a switch seems to have the server, and so would get no copy. */
function refuseBareSwitches(draft: Draft, agents: readonly Agent[], { scope, name }: ScopedName): void {
  const { workspace } = draft;
  for (const agent of agents) {
    if (!onlyAdjusts(workspace.entries(name, { agents: [agent], scope }))) continue;
    const reason = `its entry in ${workspace.tableFor(agent, scope, name).file.path} names no command or URL; delete that first`;
    draft.skip({ agent, scope, name }, { code: "invalid-entry", reason });
  }
}

/** Keeps a server in the chosen agents only. If one of them cannot have it, nothing changes. */
export function planPin(workspace: Workspace, name: string, options: PinOptions): Outcome {
  const { agents: chosen } = options;
  const needsUserScope = chosen.some(({ scopes }) => !scopes.includes("project"));
  const holds = (at: Scope): boolean => {
    const found = workspace
      .entries(name, { scope: at })
      .filter((entry) => chosen.includes(entry.agent) || isManaged(workspace, entry));
    return found.length > 0 && !onlyAdjusts(found);
  };
  const scope = scopeOf(workspace, options.scope ?? (needsUserScope ? "user" : undefined), holds);
  const concerned = agentsConcerned(workspace, name, scope);
  const agents = [...new Set([...concerned, ...chosen])];
  assertReadable(workspace, agents, scope);
  const entries = requireWritableEntries(workspace, name, { agents, scope });
  const missing = chosen.filter((agent) => !workspace.entry(agent, scope, name));

  const { sides, base } = compare(workspace, { scope, name }, agents);
  const readersWith = ({ agent, table }: AgentEntry): Agent[] =>
    readersOf(workspace, agent, scope, name, chosen).filter((reader) =>
      readsTable(workspace, reader, scope, table),
    );
  const isKept = (entry: AgentEntry): boolean => readersWith(entry).some((reader) => chosen.includes(reader));
  const kept = sides.filter(({ entry }) => isKept(entry));
  const originals = missing.length === chosen.length ? sides : kept;
  const merged = merge(originals, base.settled);

  const draft = new Draft(workspace, options);
  if (merged.conflicts.length > 0) {
    const versions = originals.map(({ entry }) => ({ agent: entry.agent.id, entry }));
    const hint = "Make them agree first, with `mcpctl sync`.";
    draft.conflicts.push({ name, scope, fields: merged.conflicts, versions, hint });
    return finish(draft);
  }
  const refusal = refuseToCopy(entries, originals);
  const filter = restrictionsFor(workspace, entries, missing, { scope, name });
  for (const agent of missing) {
    if (refusal) draft.skip({ agent, scope, name }, refusal);
    else {
      const server = fromFields(merged.fields);
      draft.put(
        { agent, scope, name },
        withEverySpelling({ ...server, ...narrowed(server, filter) }, entries),
      );
    }
  }
  // Where no entry names a server, a chosen agent misses nothing.
  if (sides.length > 0)
    refuseBareSwitches(
      draft,
      chosen.filter((agent) => !missing.includes(agent)),
      { scope, name },
    );
  if (draft.skipped.length > 0) return abandon(draft);

  // These are not selected, and read another agent's entry in place of a copy.
  const joining = chosen.filter((agent) => !concerned.includes(agent) && !missing.includes(agent));
  const leaving = agents.filter((agent) => !chosen.includes(agent));
  for (const entry of entries.filter(({ agent }) => !chosen.includes(agent))) {
    if (canBeKeptOut(workspace, entry, chosen)) continue;
    const side = sides.find((candidate) => workspace.isSameTable(candidate.entry.table, entry.table));
    // An entry that a chosen agent reads too is no copy, and `remove` below says why it stays.
    const difference = !isKept(entry) && whyNotRemovable(side, merged.fields, chosen);
    const remove: Advice = { step: "remove", name, agents: readersWith(entry).map(({ id }) => id), scope };
    if (difference)
      draft.skip(targetOf(entry), { code: "differs", reason: [`${difference}, so it stays;`, remove] });
    else draft.remove(entry, leaving, withdrawingApprovals(workspace, entry), chosen);
  }
  draft.pin(scope, name, chosen);
  draft.advance();
  for (const agent of missing) noteOtherReaders(draft, { agent, scope, name }, chosen);
  for (const agent of joining) restrictPinnedReader(draft, { agent, scope, name });
  noteUnselectedCopies(draft, name, { scope });
  return finish(draft);
}

export function planUnpin(workspace: Workspace, name: string, given: SyncedScope | undefined): Outcome {
  const isPinned = (at: SyncedScope): boolean => !!workspace.settings(at).pinOf(name);
  const scope = scopeOf(workspace, given, isPinned);
  const draft = new Draft(workspace);
  if (!isPinned(scope)) {
    requireEntries(workspace, name, { scope: given });
    return finish(draft);
  }
  draft.pin(scope, name, undefined);
  draft.notes.add(`The next \`mcpctl sync\` copies ${name} to the agents that lack it.`);
  return finish(draft);
}
