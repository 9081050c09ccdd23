import type { Agent } from "../agents/agent.ts";
import { isOff, type ServerTable } from "../agents/entry.ts";
import { EXCLUDED_TOOL, type Fields, fromFields, isRestriction, toFields } from "../model/fields.ts";
import { append } from "../model/groups.ts";
import type { Scope } from "../model/server.ts";
import { type TableEntry, tableEntry } from "../workspace/shared-tables.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { differencesFrom } from "./agent-only-differences.ts";
import { assign, type Base, type Hashes, tableId, withoutBase } from "./base.ts";

/** One server in one scope. */
export interface ScopedName {
  readonly scope: Scope;
  readonly name: string;
}

/** One agent's entry of a server, as fields that mean the same in any agent. */
export interface Copy {
  readonly entry: TableEntry;
  readonly fields: Fields;
  /** Set for a filter side, an entry that works in one agent only: the restrictions in which it has a say. */
  readonly onlyFields?: ReadonlySet<string>;
}

/** A copy, beside what it was at the base. */
export interface Side extends Copy {
  readonly base: Hashes;
  readonly salt: string;
}

export function scopedKey({ scope, name }: ScopedName): string {
  return `${scope} ${name}`;
}

/** The table by which the base knows an agent's entry: where it is, or was, or would go. */
export function tableIn(
  base: Base,
  workspace: Workspace,
  { scope, name }: ScopedName,
  agent: Agent,
): ServerTable {
  const former = workspace.tables(agent, scope).find((table) => base.tables.has(tableId(table)));
  return (!workspace.entry(agent, scope, name) && former) || workspace.tableFor(agent, scope, name);
}

/** Each valid entry as fields, given one agent for each table. `knownFields` tell how tools that no entry names any more were spelled. */
function entriesAsFields(
  workspace: Workspace,
  { scope, name }: ScopedName,
  agents: readonly Agent[],
  knownFields: Iterable<string>,
): Copy[] {
  const entries = agents.flatMap((agent) => tableEntry(workspace, agent, scope, name) ?? []);
  const knownTools = [...knownFields].filter((key) => key.startsWith(EXCLUDED_TOOL));
  const trueNames = [
    ...entries.flatMap(({ agent, server }) =>
      agent.dialect.spellExclusion ? [] : (server?.excludeTools ?? []),
    ),
    ...knownTools.map((key) => key.slice(EXCLUDED_TOOL.length)),
  ];

  return entries.flatMap((entry) => {
    const { agent, server } = entry;
    if (!server || entry.state === "invalid") return [];
    // An agent that respells `a.b` as `a_b` still means the tool that the others name.
    const { spellExclusion } = agent.dialect;
    const meant = new Map<string, string[]>();
    if (spellExclusion) for (const tool of trueNames) append(meant, spellExclusion(tool), tool);
    const excludeTools = server.excludeTools.flatMap((tool) => meant.get(tool) ?? tool);
    return [{ entry, fields: toFields(excludeTools.length > 0 ? { ...server, excludeTools } : server) }];
  });
}

/** The entries that can be compared in every field. */
export function copiesOf(
  workspace: Workspace,
  subject: ScopedName,
  agents: readonly Agent[],
  knownFields: Iterable<string> = [],
): Copy[] {
  return entriesAsFields(workspace, subject, agents, knownFields).filter(
    ({ entry }) => !entry.agentOnlyReason,
  );
}

/** An entry that works in one agent only takes part with its filter, if it is otherwise the server of one of the `copies`. */
function asFilterSide(own: Copy, copies: readonly Copy[], { tables, settled }: Base): Copy | undefined {
  const { entry } = own;
  const isSameServer = ({ fields }: Copy): boolean => differencesFrom(entry, fromFields(fields)).length === 0;
  if (isOff(entry) || !copies.some(isSameServer)) return undefined;
  // It has no say in a restriction that has yet to reach it, which may never be written there.
  const beingLifted = [...tables.values()]
    .flatMap((hashes) => [...hashes.keys()])
    .filter((field) => !settled.has(field));
  const fields = [...own.fields.keys(), ...(tables.get(tableId(entry.table))?.keys() ?? []), ...beingLifted];
  const onlyFields = new Set(fields.filter(isRestriction));
  return onlyFields.size > 0 ? { ...own, onlyFields } : undefined;
}

/** The copies and the filter sides, each beside its base. */
export function sidesOf(
  workspace: Workspace,
  subject: ScopedName,
  agents: readonly Agent[],
  base: Base,
): Side[] {
  const all = entriesAsFields(workspace, subject, agents, base.settled.keys());
  const copies = all.filter(({ entry }) => !entry.agentOnlyReason);
  const filterSides = all.flatMap(
    (own) => (own.entry.agentOnlyReason && asFilterSide(own, copies, base)) || [],
  );
  return [...copies, ...filterSides].map((copy) => {
    const { table } = copy.entry;
    const recorded = base.tables.get(tableId(table));
    const was = new Map(recorded);
    if (!recorded && !copy.onlyFields) {
      const fields = copies.flatMap((other) => [...other.fields.keys()]);
      for (const field of fields) assign(was, field, withoutBase(field));
    }
    // Exclusions that went with their file were not lifted.
    for (const field of table.exclusionsMissing ? was.keys() : []) {
      if (field.startsWith(EXCLUDED_TOOL) && !copy.fields.has(field)) was.delete(field);
    }
    return { ...copy, base: was, salt: base.salt };
  });
}

export function canHold({ entry, onlyFields }: Copy, field: string): boolean {
  return onlyFields ? onlyFields.has(field) : !entry.agent.dialect.lacks.includes(field);
}

/** Whether a table's base is a copy's. That of an entry which was only ever a filter side holds restrictions alone. */
export function isBaseOfCopy(hashes: Hashes | undefined): boolean {
  return !!hashes?.has("transport");
}

/** Every field that any side has, or had at its base. */
export function fieldNames(sides: readonly (Copy | Side)[]): Set<string> {
  return new Set(
    sides.flatMap((side) => [...side.fields.keys(), ...("base" in side ? side.base.keys() : [])]),
  );
}

/** Whether the copies that can hold a field all mean the same by it. */
export function agreeOn(copies: readonly Copy[], field: string): boolean {
  const holders = copies.filter((copy) => canHold(copy, field));
  return new Set(holders.map(({ fields }) => fields.get(field)?.meaning)).size <= 1;
}
