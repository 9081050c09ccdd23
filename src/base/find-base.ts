import type { Agent } from "../agents/agent.ts";
import { hasIndex } from "../system/reflog.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { assign, type Base, missedFields, type Replacement, tableId, UNKNOWN, withoutBase } from "./base.ts";
import { type Deleters, findDeleters } from "./deleters.ts";
import { yieldsToHistory } from "./evidence.ts";
import { historyOf } from "./history.ts";
import { Inquiry } from "./inquiry.ts";
import { recordOf } from "./record-file.ts";
import { agreeOn, copiesOf, fieldNames, isBaseOfCopy, type ScopedName, tableIn } from "./sides.ts";
import { isAgreedIn, isSameIn, NO_ENTRY, valueIn } from "./timeline.ts";

/** A server that was removed on purpose stays removed, until it turns up in a table that had given it up. */
function afterRemoval(record: Base, holding: readonly string[], lacking: readonly string[]): Base {
  const tables = new Map(record.tables);
  const isLeftOver = holding.every((id) => tables.has(id));
  if (isLeftOver) for (const id of lacking) tables.set(id, record.settled);
  return { ...record, tables, isRemoved: false };
}

/** An entry that never was a copy has a base only while it works in one agent only. Its deletion is none of the server. */
function withoutSpentFilters(workspace: Workspace, { scope, name }: ScopedName, record: Base): Base {
  if ([...record.tables.values()].every(isBaseOfCopy)) return record;
  const inUse = workspace
    .entries(name, { scope })
    .flatMap(({ agentOnlyReason, table }) => (agentOnlyReason ? tableId(table) : []));
  const kept = [...record.tables].filter(([id, hashes]) => isBaseOfCopy(hashes) || inUse.includes(id));
  return { ...record, tables: new Map(kept) };
}

/** A field's base, and the agents for which it replaces what the record says. */
interface FieldBase {
  readonly hash: string | undefined;
  readonly agents: readonly Agent[];
  readonly replacement?: Replacement;
}

/** Without a committed agreement, a restriction goes to every copy, unless that would undo its removal from one. */
function unagreed(inquiry: Inquiry, field: string, holders: readonly Agent[]): string | undefined {
  const wasRemoved = (agent: Agent): boolean => inquiry.timeline.hasRemoved(agent, field, inquiry.now);
  return withoutBase(field) ?? (holders.some(wasRemoved) ? UNKNOWN : undefined);
}

/** Weighs mcpctl's record of one field against git's history. Undefined where the record stands. */
function weigh(inquiry: Inquiry, field: string, deleted: Deleters): FieldBase | undefined {
  const { now, record, timeline } = inquiry;
  const [holders = [], deleters = []] = [inquiry.holders, deleted.agents].map((agents) =>
    agents.filter(({ dialect }) => !dialect.lacks.includes(field)),
  );
  const [first] = holders;
  const unknown = { hash: UNKNOWN, agents: holders };
  if (!first) return undefined;
  if (deleted.isDoubtful) return { ...unknown, replacement: deleted.replacement };
  if (deleted.agents.length === 0 && isAgreedIn(now, holders, field)) {
    return { hash: valueIn(now, first, field), agents: holders };
  }

  const tracked = inquiry.tracked(holders);
  const verdict = inquiry.verdictOn(field, [...holders, ...deleters]);
  const having = (hash: string | undefined): Agent[] =>
    holders.filter((agent) => valueIn(now, agent, field) === hash);
  const recorded = record.settled.get(field);
  let fromGit: FieldBase | undefined;
  if (verdict !== "holds" && tracked.length > 0) {
    const agreed = timeline.agreedValue(field, now, tracked, inquiry.tracked(deleters));
    const hash = agreed === UNKNOWN ? unagreed(inquiry, field, tracked) : agreed;
    // A file that has the committed value again may have got it from git, or from the user.
    const showsGit = verdict === "partly replaced" || having(hash).length > 0;
    if (yieldsToHistory(verdict)) {
      // Edits that the user has made since git's work are a cause of their own.
      const isGitsWork =
        verdict === "replaced" && isSameIn(now, timeline.at("HEAD"), [...tracked, ...deleters], field);
      fromGit = { hash, agents: tracked, replacement: isGitsWork ? "certain" : undefined };
    } else if (agreed === UNKNOWN || (showsGit && hash !== recorded)) {
      return { ...unknown, replacement: "possible" };
    }
  }

  const hash = fromGit ? fromGit.hash : recorded;
  const isBehind = (agent: Agent): boolean =>
    !fromGit?.agents.includes(agent) && record.tables.get(inquiry.tableOf(agent))?.get(field) !== hash;
  const unchanged = having(hash);
  const changed = holders.filter((agent) => !unchanged.includes(agent));
  return !holders.some(isBehind) && inquiry.mayBeTakenBack(field, unchanged, changed, verdict)
    ? unknown
    : fromGit;
}

/** mcpctl's record of a server, with what git knows better. */
function withHistory(inquiry: Inquiry): Base {
  const { record, agents, holders, now } = inquiry;
  if (inquiry.tracked(agents).length === 0) return record;
  const deleted = findDeleters(inquiry);
  const fields = new Set([...inquiry.fields, ...deleted.fields]);
  const settled = new Map(record.settled);
  const tables = new Map(record.tables);
  for (const agent of agents.filter((each) => now.get(each) === NO_ENTRY)) {
    const id = inquiry.tableOf(agent);
    if (!deleted.agents.includes(agent)) tables.delete(id);
    else if (missedFields(record, id, agent).length === 0) tables.set(id, settled);
  }

  const bases = new Map(holders.map((agent) => [agent, new Map(tables.get(inquiry.tableOf(agent)))]));
  const replaced = new Map<string, Replacement>();
  for (const field of fields) {
    const found = weigh(inquiry, field, deleted);
    if (found) assign(settled, field, found.hash);
    if (found?.replacement) replaced.set(field, found.replacement);
    for (const [agent, hashes] of bases) {
      if (found?.agents.includes(agent)) assign(hashes, field, found.hash);
      else if (!inquiry.isRecorded(agent)) assign(hashes, field, withoutBase(field));
    }
  }
  for (const [agent, hashes] of bases) tables.set(inquiry.tableOf(agent), hashes);
  return { ...record, settled, tables, replaced, restsOnFileTimes: inquiry.doubtsFileTimes };
}

/**
 * The base of a server: mcpctl's own record while git has not replaced the files, and otherwise the newest
 * commit in which the agents agreed. Git is asked only when the files disagree.
 */
export function findBase(workspace: Workspace, subject: ScopedName, agents: readonly Agent[]): Base {
  const { scope, name } = subject;
  const stored = withoutSpentFilters(workspace, subject, recordOf(workspace, scope).baseOf(name));
  const holding = agents.filter((agent) => workspace.entry(agent, scope, name));
  if (holding.length === 0) return stored;
  const lacking = agents.filter((agent) => !holding.includes(agent));
  const idOf = (agent: Agent): string => tableId(tableIn(stored, workspace, subject, agent));
  const record = stored.isRemoved ? afterRemoval(stored, holding.map(idOf), lacking.map(idOf)) : stored;

  const copies = copiesOf(workspace, subject, agents, record.settled.keys());
  const disputed = [...fieldNames(copies)].filter((field) => !agreeOn(copies, field));
  if (copies.length === 0 || (lacking.length === 0 && disputed.length === 0)) return record;
  const history = historyOf(workspace, scope);
  if (!history || !hasIndex(history.repository)) return record;
  if (history.isIdleSince(record.moment)) return record;
  return withHistory(new Inquiry(workspace, subject, agents, record, history));
}
