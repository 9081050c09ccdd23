import type { Agent } from "../agents/agent.ts";
import { isOff } from "../agents/entry.ts";
import { titlesOf } from "../agents/profile.ts";
import { withoutAgents, withoutVacatedTables } from "../base/agreement.ts";
import { assign, type Base, type Hashes, hashesOf, hashOf, missedFields, tableId } from "../base/base.ts";
import { canHold, isBaseOfCopy, type ScopedName, type Side, sidesOf, tableIn } from "../base/sides.ts";
import { fromFields, isRestriction, toFields } from "../model/fields.ts";
import { groupBy } from "../model/groups.ts";
import { sameValue } from "../model/json.ts";
import type { Message } from "../model/message.ts";
import { narrowed } from "../model/server.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import { withdrawingApprovals } from "../planning/mentions.ts";
import { rulesInScope } from "../planning/restrictions.ts";
import { readersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { imposeFilter } from "./agent-only.ts";
import type { Comparison } from "./comparison.ts";
import { changedFields, type Merge, merge } from "./merge.ts";
import { pinToHolders } from "./pin-advice.ts";
import { type Reconciled, type ReconcileOptions, reconcile } from "./reconcile.ts";

/** What becomes of a server that one agent has deleted: it goes everywhere, comes back, or stays in the others. */
export type DeletionAnswer = "prune" | "restore" | "pin";

export interface ServerSyncOptions extends ReconcileOptions {
  /** This agent's entry wins outright. */
  readonly from?: Agent;
  /** This agent wins a conflict. */
  readonly prefer?: Agent;
  readonly onDeletion?: DeletionAnswer;
  /** The new name of a deleted server, while that cannot take its place. No answer counts until then. */
  readonly waitsFor?: string;
}

/** A server that one agent has deleted and others still hold. */
export interface Deletion extends ScopedName {
  readonly deletedFrom: readonly Agent[];
  readonly heldBy: readonly Agent[];
}

/** What a sync made of one server. With none of these, it was left alone and its base stays. */
export interface ServerResult {
  readonly reconciled?: Reconciled;
  /** Its deletion was carried, or accepted with a pin. */
  readonly settledDeletion?: "pruned" | "pinned";
  /** Its deletion waits for the user's word. */
  readonly deletion?: Deletion;
}

/** Why the agents disagree, where the user's edits may not be the reason. */
function causeOf({ name, base }: Comparison, fields: readonly string[], suspect?: Agent): string {
  if (suspect) return `${suspect.title} may have saved ${name} with a reference filled in.`;
  const replacements = fields.map((field) => base.replaced?.get(field));
  const how = `with ${name} since mcpctl last saw them, as a reset, restore, checkout or pull does`;
  if (replacements.includes("possible")) return `Git may have replaced some of the files ${how}.`;
  return replacements.includes("certain") ? `Git has replaced the files ${how}.` : "";
}

/** `suspect` is an agent that may have filled in a reference. */
function reportConflict(
  draft: Draft,
  comparison: Comparison,
  fields: readonly string[],
  deleters: readonly Agent[],
  suspect?: Agent,
): ServerResult {
  const { scope, name, sides, filterSides } = comparison;
  const versions = [
    ...[...sides, ...(fields.every(isRestriction) ? filterSides : [])].map((side) => ({
      agent: side.entry.agent.id,
      entry: side.entry,
      isUnchanged: !changedFields(side).some((field) => canHold(side, field)),
    })),
    ...deleters.map(({ id }) => ({ agent: id })),
  ];
  draft.conflicts.push({
    name,
    scope,
    fields: [...new Set(fields)],
    versions,
    isAboutEntry: deleters.length > 0 && fields.includes("transport"),
    hint: [causeOf(comparison, fields, suspect), { step: "prefer-agent" }],
  });
  return {};
}

/** Tells of entries that are neither copied nor overwritten. */
function reportUnusable(
  draft: Draft,
  comparison: Comparison,
  entries: readonly AgentEntry[],
  missing: readonly Agent[],
): void {
  const { scope, name, sides } = comparison;
  const unusable = entries.filter((one) => !sides.some((side) => side.entry.agent === one.agent));
  const bound = unusable.filter(({ agentOnlyReason, state }) => agentOnlyReason && state !== "invalid");
  for (const entry of unusable) {
    const { agent, agentOnlyReason, state, reason } = entry;
    if (state === "invalid")
      draft.skip(targetOf(entry), { code: "invalid-entry", reason: `the entry is invalid: ${reason}` });
    if (!bound.includes(entry) || sides.length > 0) continue;
    // A pin that left out another agent's own entry would ask for its removal.
    const pin = pinToHolders(draft.workspace, comparison, bound);
    for (const other of missing) {
      draft.skip(
        { agent: other, scope, name },
        {
          code: "agent-only",
          reason: [`it works in ${agent.title} only, because ${agentOnlyReason};`, pin],
          isExpected: isOff(entry),
        },
      );
    }
  }
}

/** An allow-list that only repeats the rules beside its entry is no rival to another, which those rules narrow anyway. */
function withoutRuledList(workspace: Workspace, side: Side): Side {
  const own = side.entry.server?.includeTools;
  const ruled = rulesInScope(workspace, [side.entry])?.includeTools;
  if (!own || !ruled || !sameValue(own.toSorted(), ruled.toSorted())) return side;
  const base = new Map(side.base);
  assign(base, "includeTools", hashOf(side.fields.get("includeTools"), side.salt));
  return { ...side, base };
}

/** A filter side's first allow-list narrows the settled one, as a rule would. Lists with no tool in common stay rivals. */
function withinSettledList(side: Side, { sides, base }: Comparison): Side {
  const hash = base.settled.get("includeTools");
  if (!hash || !side.onlyFields?.has("includeTools") || side.base.has("includeTools")) return side;
  const settled = sides.find(({ fields, salt }) => hashOf(fields.get("includeTools"), salt) === hash);
  if (!settled) return side;
  const own = fromFields(side.fields);
  const { includeTools } = narrowed(fromFields(settled.fields), own);
  if (!includeTools?.length) return side;
  return {
    ...side,
    fields: toFields({ ...own, includeTools }),
    base: new Map(side.base).set("includeTools", hash),
  };
}

function mergeSides(
  workspace: Workspace,
  comparison: Comparison,
  winner: Side | undefined,
  { from, prefer }: ServerSyncOptions,
): Merge {
  const { sides, filterSides, base } = comparison;
  const all = [...sides, ...filterSides];
  const merged = merge(all, base.settled, winner && { side: winner, wholly: !!from });
  if (winner || !merged.conflicts.includes("includeTools")) return merged;
  // A filter side can win nothing but a dispute about the filter.
  const preferred =
    merged.conflicts.every(isRestriction) && filterSides.find(({ entry }) => entry.agent === prefer);
  if (preferred) return merge(all, base.settled, { side: preferred, wholly: false });
  return merge(
    all.map((side) => withinSettledList(withoutRuledList(workspace, side), comparison)),
    base.settled,
  );
}

function mergeAndWrite(
  draft: Draft,
  comparison: Comparison,
  winner: Side | undefined,
  options: ServerSyncOptions,
): ServerResult {
  const { entries, sides, absent } = comparison;
  reportUnusable(draft, comparison, entries, absent.filter(options.mayWrite));
  if (sides.length === 0) return {};
  const merged = mergeSides(draft.workspace, comparison, winner, options);
  const suspects = winner ? [] : sides.filter(({ expansion }) => expansion?.doubtful.length);
  const contested = [...merged.conflicts, ...suspects.flatMap(({ expansion }) => expansion?.doubtful ?? [])];
  if (contested.length > 0) return reportConflict(draft, comparison, contested, [], suspects[0]?.entry.agent);
  return { reconciled: reconcile(draft, comparison, merged, options) };
}

/** A table's entry goes from all the agents that read it. */
export function removeFrom(draft: Draft, { scope, name }: ScopedName, agents: readonly Agent[]): void {
  for (const agent of agents) {
    const { workspace } = draft;
    const readers = readersOf(workspace, agent, scope, name);
    // An entry that this one hides in a reader's other table would take its place.
    const entries = workspace.entries(name, { agents: readers, scope }).filter(({ table }) => table.writable);
    const byTable = groupBy(entries, ({ table }) => [workspace.realPath(table.file), ...table.key]);
    for (const [entry, ...otherReadings] of byTable) {
      // Another reader may keep a switch of its own for the entry.
      const erasures = otherReadings.map((other) => workspace.configuration(other.agent).erase(other));
      const along = erasures.flatMap((edits) => ("code" in edits ? [] : edits));
      draft.remove(entry, readers, [...withdrawingApprovals(workspace, entry), ...along]);
    }
  }
}

function spreadDeletion(
  draft: Draft,
  comparison: Comparison,
  answer: DeletionAnswer | undefined,
  { mayWrite, waitsFor }: ServerSyncOptions,
): ServerResult {
  const { scope, name, belongsIn, base, entries, sides, deleters } = comparison;
  // A copy that has since got a setting of its own agent's is no side, but it is still this server.
  const isCopy = (entry: AgentEntry): boolean =>
    sides.some((side) => side.entry.agent === entry.agent) ||
    (!!entry.agentOnlyReason && isBaseOfCopy(base.tables.get(tableId(entry.table))));
  const heldBy = entries
    .filter(isCopy)
    .map(({ agent }) => agent)
    .filter(mayWrite);
  if (answer === "prune") {
    removeFrom(draft, comparison, heldBy);
    return { settledDeletion: "pruned" };
  }
  if (answer === "pin") {
    const hasDeleted = (agent: Agent): boolean =>
      deleters.includes(readersOf(draft.workspace, agent, scope, name)[0]);
    draft.pin(
      scope,
      name,
      belongsIn.filter((agent) => !hasDeleted(agent)),
    );
    return { settledDeletion: "pinned" };
  }
  const deletedFrom = titlesOf(deleters);
  const reason: Message = waitsFor
    ? `it was deleted from ${deletedFrom}, and stays until ${waitsFor} can take its place`
    : [`it was deleted from ${deletedFrom};`, { step: "prune-or-restore" }];
  for (const agent of heldBy)
    draft.skip({ agent, scope, name }, { code: "deleted", reason, isExpected: true });
  return heldBy.length > 0 ? { deletion: { name, scope, deletedFrom: deleters, heldBy } } : {};
}

/** Brings one server into line within one scope. */
export function syncServer(draft: Draft, comparison: Comparison, options: ServerSyncOptions): ServerResult {
  const { base, entries, sides, absent, deleters, hasLostFile } = comparison;
  const { from, prefer, onDeletion } = options;
  const winner = from ?? prefer;
  const winningSide = sides.find(({ entry }) => entry.agent === winner);
  const winnerDeleted = !!winner && deleters.includes(winner);
  if (entries.length === 0) return { settledDeletion: "pruned" };
  if (from && !winningSide && !winnerDeleted) {
    reportUnusable(
      draft,
      comparison,
      entries.filter(({ agent }) => agent === from),
      absent.filter(options.mayWrite),
    );
    const own = entries.find(({ agent }) => agent === from);
    if (own) imposeFilter(draft, own, comparison, options.mayWrite);
    return {};
  }
  if (deleters.length === 0 || (from && winningSide) || onDeletion === "restore") {
    return mergeAndWrite(draft, comparison, winningSide, options);
  }
  // Whoever deleted an entry that had fallen behind had not seen the edit.
  const unseen = deleters.flatMap((agent) =>
    missedFields(base, tableId(tableIn(base, draft.workspace, comparison, agent)), agent),
  );
  const contested = [...sides.flatMap(changedFields), ...unseen, ...(hasLostFile ? ["transport"] : [])];
  if (contested.length === 0) return spreadDeletion(draft, comparison, onDeletion, options);
  if (winnerDeleted) return spreadDeletion(draft, comparison, from ? onDeletion : "prune", options);
  if (winningSide) return mergeAndWrite(draft, comparison, winningSide, options);
  return reportConflict(draft, comparison, contested, deleters);
}

/** A filter side's base moves on in its restrictions. Where those were not merged, only the settled ones count as seen. */
function hashesAfterSync(
  { fields, onlyFields, base, salt }: Side,
  settled: Hashes,
  isMerged: boolean,
): Hashes {
  if (!onlyFields) return hashesOf(fields, salt);
  const hashes = new Map(base);
  for (const field of onlyFields) {
    const hash = hashOf(fields.get(field), salt);
    if (isMerged || hash === settled.get(field)) assign(hashes, field, hash);
  }
  return hashes;
}

/** The server's base after the plan, or undefined if it stays. `after` is the workspace with every change made. */
export function nextBase(
  after: Workspace,
  comparison: Comparison,
  { reconciled, settledDeletion, deletion }: ServerResult,
): Base | undefined {
  const { scope, name, agents } = comparison;
  const gone = agents.filter((agent) => !after.entry(agent, scope, name));
  const isRemoved = gone.length === agents.length;
  const known: Base = { ...comparison.base, deletedFrom: undefined };
  const base = withoutAgents(after, comparison, gone, known);
  // While any agent keeps a deleted server, the deletion has to be remembered.
  if (settledDeletion === "pinned" || (settledDeletion && isRemoved)) return { ...base, isRemoved };
  // After a commit, nothing but this record tells the user's deletion from a file that git put back.
  if (deletion) {
    const idOf = (agent: Agent): string => tableId(tableIn(known, after, comparison, agent));
    return { ...known, deletedFrom: deletion.deletedFrom.map(idOf) };
  }
  if (!reconciled) return known.restsOnFileTimes ? known : undefined;
  const { settled, leftOut, twins } = reconciled;
  const tables = new Map(base.tables);
  for (const side of sidesOf(after, comparison, agents, { ...base, settled })) {
    const { agent, table } = side.entry;
    const isMerged = comparison.filterSides.some(({ entry }) => entry.agent === agent);
    if (!leftOut.includes(agent)) tables.set(tableId(table), hashesAfterSync(side, settled, isMerged));
  }
  return withoutVacatedTables(after, comparison, { ...base, settled, tables, twins, previous: undefined });
}
