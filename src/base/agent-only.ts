import type { ServerTable } from "../agents/entry.ts";
import { toFields } from "../model/fields.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Base, hashesOf, launchKey, tableId } from "./base.ts";
import type { ScopedName } from "./sides.ts";

/*
 * An entry that works in one agent only has no base, but sync must know it again under another name. So it is recorded
 * among the tables, under a key that the merge never asks for.
 */

const PREFIX = "agent-only ";

export function isAgentOnlyKey(key: string): boolean {
  return key.startsWith(PREFIX);
}

/** What a table's entry launched by the record, as `launchKey`s. One that was ordinary before has two. */
export function launchesIn({ tables }: Base, table: ServerTable): string[] {
  return [tableId(table), PREFIX + tableId(table)].flatMap((key) => {
    const hashes = tables.get(key);
    return hashes ? launchKey(hashes) : [];
  });
}

/** The base with such entries as they are now. */
export function withAgentOnly(workspace: Workspace, { scope, name }: ScopedName, base: Base): Base {
  const agents = workspace.selection.of(scope, name);
  const hasSome = agents.some((agent) => workspace.entry(agent, scope, name)?.agentOnlyReason);
  if (!hasSome && ![...base.tables.keys()].some(isAgentOnlyKey)) return base;
  const tables = new Map([...base.tables].filter(([key]) => !isAgentOnlyKey(key)));
  for (const { agentOnlyReason, server, table } of workspace.entries(name, { agents, scope })) {
    if (agentOnlyReason && server && table.writable)
      tables.set(PREFIX + tableId(table), hashesOf(toFields(server), base.salt));
  }
  return { ...base, tables };
}
