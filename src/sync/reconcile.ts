import type { Agent } from "../agents/agent.ts";
import { isEquivalent } from "../agents/encode-verified.ts";
import { isOff } from "../agents/entry.ts";
import { assign, type Hashes, hashesOf, tableId } from "../base/base.ts";
import { canHold, type Side } from "../base/sides.ts";
import { literalSecretsOf } from "../model/describe.ts";
import {
  differingFields,
  EXCLUDED_TOOL,
  type Fields,
  fromFields,
  isRestriction,
  toFields,
} from "../model/fields.ts";
import { narrowed, type Server, type ToolFilter } from "../model/server.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import type { ServerChange } from "../planning/outcome.ts";
import { withEverySpelling } from "../planning/restrictions.ts";
import { readersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry } from "../workspace/workspace.ts";
import { followMerge } from "./agent-only.ts";
import type { ComparedSide, Comparison } from "./comparison.ts";
import { type Copying, planCopying } from "./copying.ts";
import { publishingOf } from "./ignored-files.ts";
import { liftingOf, noteOnLifting } from "./lifting.ts";
import { changedFields, type Merge, merge } from "./merge.ts";
import { putCopies } from "./put-copies.ts";
import type { Rename } from "./renames.ts";
import type { Twins } from "./twins.ts";
import { type Widening, wideningOf, withoutWidening } from "./widening.ts";

const ALL_TOOLS = `${EXCLUDED_TOOL}*`;

export interface ReconcileOptions {
  readonly mayWrite: (agent: Agent) => boolean;
  readonly allowsWidening: (widening: Widening) => boolean;
  readonly twins: Twins;
  /** Set when this name is a server's new one. */
  readonly rename?: Rename;
}

/** What came of writing a merged server to its agents. */
export interface Reconciled {
  readonly settled: Hashes;
  /** The agents whose own edits were not merged, and so keep their base. */
  readonly leftOut: readonly Agent[];
  readonly copiedTo: readonly Agent[];
  readonly twins: readonly string[];
  /** Set when it waits for the user's yes. */
  readonly widening?: Widening;
}

/** Whether each value of the merge is one that these sides already have. */
function alreadyHaveEveryValue(sides: readonly Side[], merged: Fields): boolean {
  const [first = [], ...others] = sides
    .filter(({ onlyFields }) => !onlyFields)
    .map((side) => new Set(differingFields(side.fields, merged).filter((field) => canHold(side, field))));
  const isFromFilterSide = (field: string): boolean =>
    sides.some(
      (side) => side.onlyFields?.has(field) && side.fields.get(field)?.meaning === merged.get(field)?.meaning,
    );
  return ![...first].some(
    (field) => others.every((novelties) => novelties.has(field)) && !isFromFilterSide(field),
  );
}

/** An edit of an entry that is turned off must not reach the agents that run the server. Theirs go on without it. */
function withoutEditsOfOffEntries(
  draft: Draft,
  { sides, entries, base }: Comparison,
  merged: Merge,
): { sides: readonly ComparedSide[]; merged: Merge } {
  const off = entries.find(isOff);
  const running = sides.filter(({ entry }) => !isOff(entry));
  if (!off || alreadyHaveEveryValue(running, merged.fields)) return { sides, merged };
  const reason = `a change comes from ${(off.offIn ?? off.agent).title}, where the server is ${off.state}`;
  for (const { entry } of running.filter(({ onlyFields }) => !onlyFields))
    draft.skip(targetOf(entry), { code: "turned-off", reason, isExpected: true });
  const own = merge(running, base.settled);
  // The user's choice settled a conflict among all sides, and may have been for the one that is off.
  return own.conflicts.length > 0
    ? { sides: [], merged: { ...own, settled: base.settled } }
    : { sides: running, merged: own };
}

/** Every reader of a blocked entry's table misses the change. */
function skipReaders(draft: Draft, entry: AgentEntry): void {
  const { agent: blocked, scope, name } = targetOf(entry);
  for (const agent of readersOf(draft.workspace, blocked, scope, name)) {
    const reason =
      agent === blocked
        ? `it takes no changes while ${entry.reason}`
        : `it shares its entry with ${blocked.title}, where ${entry.reason}`;
    draft.skip({ agent, scope, name }, { code: "turned-off", reason, isExpected: true });
  }
}

/**
 * A rule for all of a server's tools is read as an exclusion, but it is a switch, and so no edit for the others.
 * Its side is left out, since to write it would lift the rule or give it to the table's other readers.
 */
function withoutBlockingRules(
  draft: Draft,
  comparison: Comparison,
  merged: Merge,
): { sides: readonly ComparedSide[]; merged: Merge } {
  const { sides, base } = comparison;
  const ruled = sides.filter(({ fields }) => fields.has(ALL_TOOLS));
  const others = sides.filter((side) => !ruled.includes(side));
  const fields = new Map(merged.fields);
  fields.delete(ALL_TOOLS);
  const isSwitch = ruled.length > 0 && ruled.every(({ entry }) => entry.state === "blocked");
  if (!isSwitch || !alreadyHaveEveryValue(others, fields))
    return withoutEditsOfOffEntries(draft, comparison, merged);

  for (const side of ruled) {
    const missed = differingFields(side.fields, fields).filter(
      (field) => field !== ALL_TOOLS && canHold(side, field),
    );
    if (missed.length > 0) skipReaders(draft, side.entry);
  }
  const settled = new Map(merged.settled);
  assign(settled, ALL_TOOLS, base.settled.get(ALL_TOOLS));
  return withoutEditsOfOffEntries(draft, { ...comparison, sides: others }, { ...merged, fields, settled });
}

/** How `server` would widen these sides and new copies. A renamed server's copies replace its `formerEntries`. */
function findWidening(
  { workspace }: Draft,
  comparison: Comparison,
  sides: readonly Side[],
  { receivers, formerEntries }: { receivers: readonly Agent[]; formerEntries: readonly AgentEntry[] },
  server: Server,
): Widening | undefined {
  const { scope, name } = comparison;
  const publishing = (agent: Agent): string | undefined =>
    publishingOf(workspace, comparison, agent, toFields(server));
  const inSides = sides.flatMap((side) => {
    const { entry, onlyFields } = side;
    const { agent } = entry;
    const current = fromFields(side.fields);
    const { includeTools, excludeTools } = current;
    // Nothing but its filter changes in a filter side.
    const before = onlyFields ? { ...server, includeTools, excludeTools } : current;
    const reason = onlyFields
      ? wideningOf({ entry, fields: toFields(before) }, server)
      : wideningOf(side, server, publishing(agent));
    return reason ? [{ agent, before, reason }] : [];
  });
  const inCopies = receivers.flatMap((agent) => {
    const former = formerEntries.find((entry) => entry.agent === agent);
    const isApproved = workspace
      .configuration(agent)
      .hasStandingApproval?.(name, workspace.table(agent, scope));
    const reason =
      (isApproved && "run unasked, by a rule that is there for this name") ||
      (former?.server && wideningOf({ entry: former, fields: toFields(former.server) }, server)) ||
      publishing(agent);
    return reason ? [{ agent, reason }] : [];
  });
  const affected = [...inSides, ...inCopies];
  return affected.length > 0 ? { scope, name, server, affected } : undefined;
}

function update(
  draft: Draft,
  { base }: Comparison,
  side: ComparedSide,
  server: Server,
  origins: Merge["origins"],
): void {
  const { entry, expansion } = side;
  const { agent, name } = entry;
  const basedOn = expansion?.isRestored ? { ...entry, ...expansion.restored } : undefined;
  // A hand edit of a launcher entry may need a variable forwarded, or no launcher any more.
  const isEditedLauncher =
    !!entry.launcher && base.tables.has(tableId(entry.table)) && changedFields(side).length > 0;
  const refresh = !!basedOn || isEditedLauncher;
  const isFaithful = !entry.isMisread && !entry.filterIsIgnored;
  const meansSame = !refresh && isEquivalent(agent.dialect, entry, server);
  if (meansSame && isFaithful) return;
  const isRepair = !!basedOn;
  // An undo cannot bring a filled-in secret back, and must not swap the right reference for a made-up one.
  const forgetsOldValues =
    isRepair && !!entry.server && literalSecretsOf(entry.server).length > literalSecretsOf(server).length;
  const isWritten = draft.put(targetOf(entry), server, {
    refresh,
    origins,
    basedOn,
    isRepair,
    forgetsOldValues: forgetsOldValues || undefined,
  });
  if (isWritten && basedOn) {
    draft.notes.add(`${agent.title} had saved ${name} with its references filled in, so they are put back.`);
  }
  // No field changes, so nothing else in the output says why the file does.
  if (isWritten && meansSame)
    draft.notes.add(
      `${name} is rewritten, so that each agent that reads its entry gets the same server and tools.`,
    );
}

/** The merged server as it is written, and where each of its values came from. */
function completed(
  { entries }: Comparison,
  merged: Merge,
  copying: Copying,
  rename: Rename | undefined,
): { server: Server; origins: Merge["origins"] } {
  const agreed = fromFields(merged.fields);
  const server = withEverySpelling({ ...agreed, ...rename?.timeouts, ...narrowed(agreed, copying.filter) }, [
    ...entries,
    ...(rename?.formerEntries ?? []),
  ]);
  const carried = [...copying.origins].filter(
    ([field]) => !merged.fields.has(field) && toFields(server).has(field),
  );
  return { server, origins: new Map([...merged.origins, ...carried]) };
}

/** An entry that works in one agent only, and differs from the others, cannot lift a restriction. */
function noteFilterPutBack(draft: Draft, { name, base }: Comparison, changes: readonly ServerChange[]): void {
  const putsBack = ({ before, after }: ServerChange): boolean => {
    if (!before || !after) return false;
    const gained = [...toFields(after).keys()].filter((field) => !toFields(before).has(field));
    return gained.some((field) => isRestriction(field) && base.settled.has(field));
  };
  if (changes.some(putsBack))
    draft.notes.add([`${name} keeps its tool filter;`, { step: "reset-filter", name }]);
}

/** Writes a merged server to the agents that have it, and to those that may get it. */
export function reconcile(
  draft: Draft,
  comparison: Comparison,
  all: Merge,
  options: ReconcileOptions,
): Reconciled {
  const { scope, name, absent } = comparison;
  const { mayWrite, rename } = options;
  const missing = absent.filter(mayWrite);
  const merging = { ...comparison, sides: [...comparison.sides, ...comparison.filterSides] };
  const copying = planCopying(draft.workspace, merging, missing, options.twins, rename);
  for (const [agent, refusal] of copying.refused) {
    if (missing.includes(agent)) draft.skip({ agent, scope, name }, refusal);
  }
  const { sides, merged } = withoutBlockingRules(draft, merging, all);
  const { server, origins } = completed(comparison, merged, copying, rename);
  const writable = sides.filter(({ entry }) => mayWrite(entry.agent));

  const formerEntries = rename?.kind === "plain" ? rename.old.entries : [];
  const found = findWidening(draft, comparison, writable, { ...copying, formerEntries }, server);
  const widening = found && !options.allowsWidening(found) ? found : undefined;
  const waiting = widening?.affected ?? [];
  const waits = (agent: Agent): boolean => waiting.some((each) => each.agent === agent);
  for (const { agent, reason } of waiting) {
    draft.skip(
      { agent, scope, name },
      { code: "widening", reason: [`it would ${reason};`, { step: "allow-widening" }] },
    );
  }
  const lifting = widening && liftingOf(draft.workspace, widening);
  if (lifting) draft.notes.add(noteOnLifting(name, lifting));
  for (const side of writable.filter(({ onlyFields }) => !onlyFields)) {
    const { agent } = side.entry;
    const publishes = waits(agent) && !!publishingOf(draft.workspace, comparison, agent, toFields(server));
    update(
      draft,
      comparison,
      side,
      waits(agent) ? withoutWidening(side, server, publishes) : server,
      origins,
    );
  }

  const changesBefore = draft.changes.length;
  const widened = widening ? [] : (found?.affected ?? []).map(({ agent }) => agent);
  for (const entry of comparison.entries.filter(({ agent }) => mayWrite(agent)))
    followMerge(draft, entry, server, widened.includes(entry.agent));
  noteFilterPutBack(draft, comparison, draft.changes.slice(changesBefore));

  // While a restriction waits to be lifted, a new copy has it too.
  const copy = { ...server, ...waiting.map(({ before }) => before).reduce<ToolFilter>(narrowed, server) };
  const receivers = copying.receivers.filter((agent) => !waits(agent));
  const copiedTo = putCopies(draft, comparison, copy, { receivers, origins, rename });

  const added = [...toFields(server)].filter(
    ([key, { meaning }]) => merged.fields.get(key)?.meaning !== meaning,
  );
  const leftOut = merging.sides.filter((side) => !sides.includes(side)).map(({ entry }) => entry.agent);
  return {
    settled: new Map([...merged.settled, ...hashesOf(new Map(added), comparison.base.salt)]),
    leftOut,
    copiedTo,
    twins: copying.twins,
    widening,
  };
}
