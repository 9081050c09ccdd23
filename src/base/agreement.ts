import type { Agent } from "../agents/agent.ts";
import type { Entry } from "../agents/entry.ts";
import type { Fields } from "../model/fields.ts";
import type { Bookkeeping } from "../transaction/plan.ts";
import { writersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { withAgentOnly } from "./agent-only.ts";
import { assign, type Base, hashOf, NOT_SET, salted, tableId } from "./base.ts";
import { findBase } from "./find-base.ts";
import { unrecordedTwinsOf } from "./former-names.ts";
import { historyOf } from "./history.ts";
import { recordOf } from "./record-file.ts";
import { agreeOn, canHold, fieldNames, type ScopedName, type Side, scopedKey, sidesOf } from "./sides.ts";

/** A server's next base. */
export interface NextBase extends ScopedName {
  readonly base: Base;
}

export interface Touched extends ScopedName {
  /** The agents that the command wrote, or found as it wanted them. */
  readonly agents: Set<Agent>;
  /** The launch fingerprint, when the user has just given this server, as with `add` or `set`. */
  added?: string;
}

/** The base with each field settled on which the agents agree. Any other field keeps its base. */
export function withAgreement(
  workspace: Workspace,
  subject: ScopedName,
  agents: readonly Agent[],
  base: Base,
): Base {
  const sides = sidesOf(workspace, subject, agents, base);
  const settled = new Map(base.tables.size > 0 ? base.settled : []);
  const advanced = sides.map((side) => ({ side, hashes: new Map(side.base) }));
  const previous = new Map(base.previous);
  for (const field of fieldNames(sides)) {
    const holders = advanced.filter(({ side }) => canHold(side, field));
    if (!holders[0] || !agreeOn(sides, field)) continue;
    const hash = hashOf(holders[0].side.fields.get(field), base.salt);
    if (base.tables.size > 0 && hash !== settled.get(field))
      previous.set(field, settled.get(field) ?? NOT_SET);
    for (const hashes of [settled, ...holders.map((holder) => holder.hashes)]) assign(hashes, field, hash);
  }
  const tables = new Map(base.tables);
  for (const { side, hashes } of advanced) tables.set(tableId(side.entry.table), hashes);
  const isRemoved = base.isRemoved && sides.length === 0;
  return { ...base, settled, tables, previous, isRemoved, deletedFrom: stillDeletedFrom(base, sides) };
}

/** Whether the base already says what these entries are known to agree on, their `fields`, and that nothing waits. */
export function isSettledOn(base: Base, entries: readonly Entry[], fields: Fields): boolean {
  const { settled, tables, salt } = base;
  if (base.isRemoved || base.deletedFrom?.length || settled.size !== fields.size) return false;
  // The record gives a table that has no difference the very same hashes as `settled`.
  return (
    entries.every(({ table }) => tables.get(tableId(table)) === settled) &&
    [...fields.keys()].every((key) => settled.get(key) === hashOf(fields.get(key), salt))
  );
}

/** The tables of a waiting deletion that have not got the server back. */
function stillDeletedFrom({ deletedFrom, tables }: Base, sides: readonly Side[]): string[] | undefined {
  return deletedFrom?.filter(
    (id) => tables.has(id) && !sides.some(({ entry }) => tableId(entry.table) === id),
  );
}

/** The base once these agents no longer have the server, and are not taken to have deleted it. */
export function withoutAgents(
  workspace: Workspace,
  { scope }: ScopedName,
  agents: readonly Agent[],
  base: Base,
): Base {
  const tables = new Map(base.tables);
  for (const table of agents.flatMap((agent) => workspace.tables(agent, scope)))
    tables.delete(tableId(table));
  return { ...base, tables };
}

/**
 * The base without the tables that a server has moved out of. It was not deleted there, so their being without
 * it must not count as that later.
 */
export function withoutVacatedTables(workspace: Workspace, { scope, name }: ScopedName, base: Base): Base {
  const agents = workspace.selection.of(scope, name);
  const vacated = agents
    .flatMap((agent) => workspace.tables(agent, scope))
    .filter((table) => !Object.hasOwn(table.servers, name) && base.tables.has(tableId(table)))
    .map(tableId);
  if (vacated.length === 0) return base;
  const lacking = agents.filter((agent) => !workspace.entry(agent, scope, name));
  const deletedFrom = lacking.flatMap((agent) => workspace.tables(agent, scope)).map(tableId);
  const kept = [...base.tables].filter(([id]) => !vacated.includes(id) || deletedFrom.includes(id));
  return { ...base, tables: new Map(kept) };
}

/** Moves the base on after a command other than sync, so that the next sync sees its edit as a native one. */
function recordAgreement(before: Workspace, after: Workspace, touched: Touched): NextBase {
  const { scope, name, added } = touched;
  const concerned = writersOf(before, [...before.selection.of(scope, name), ...touched.agents], scope, name);
  const written = writersOf(before, [...touched.agents], scope, name);
  const earlier = withAgreement(before, touched, concerned, findBase(before, touched, concerned));
  const newOrGone = concerned.filter(
    (agent) => !before.entry(agent, scope, name) || !after.entry(agent, scope, name),
  );
  // What the user has just added is no longer deleted from anywhere. An edit is no answer to a deletion.
  const isAddedAnew = added && written.some((agent) => !before.entry(agent, scope, name));
  const afresh = newOrGone.filter((agent) => isAddedAnew || written.includes(agent));
  const isRemoved = concerned.every((agent) => !after.entry(agent, scope, name));
  const kept = withoutAgents(before, touched, isRemoved ? concerned : afresh, earlier);
  const agreed = withoutVacatedTables(after, touched, withAgreement(after, touched, concerned, kept));
  const base = withAgentOnly(after, touched, agreed);
  return { scope, name, base: { ...base, isRemoved, added: added ? salted(added, base.salt) : base.added } };
}

/** The next bases after a command other than sync, which has `touched` these servers. Those that `mustWait` get none. */
export function recordCommand(
  before: Workspace,
  after: Workspace,
  touched: readonly Touched[],
  mustWait: (subject: ScopedName) => boolean,
): NextBase[] {
  const entryOf = ({ scope, name }: ScopedName): AgentEntry[] => after.entries(name, { scope }).slice(0, 1);
  const twins = touched.flatMap((each) =>
    entryOf(each)
      .flatMap((entry) => unrecordedTwinsOf(after, entry))
      .map((name): Touched => ({ scope: each.scope, name, agents: new Set() })),
  );
  const all = new Map([...twins, ...touched].map((each) => [scopedKey(each), each]));
  return [...all.values()]
    .filter((each) => !mustWait(each))
    .map((each) => recordAgreement(before, after, each));
}

/** The edits that store a server's next base. An equal one is stored again if git has been at work since. */
export function storeBase(workspace: Workspace, { scope, name, base }: NextBase): Bookkeeping[] {
  const record = recordOf(workspace, scope);
  record.assertUsable();
  const history = historyOf(workspace, scope);
  const isFresh = !history || history.isIdleSince(base.moment);
  if (isFresh && record.holds(name, base)) return [];
  return record.store(name, base, history?.present ?? { time: Date.now() });
}
