import type { ServerTable } from "../agents/entry.ts";
import { isLaunchField, toFields } from "../model/fields.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Base, type Hashes, hashesOf, launchKey, tableId } from "./base.ts";
import type { ScopedName } from "./sides.ts";

/*
 * The launch of an entry that works in one agent only is not merged, so `tables` does not follow it. It is recorded
 * apart, so that sync knows the entry again under another name.
 */

/** What a table's entry launched by the record, as `launchKey`s. One that was a copy before has two. */
export function launchesIn({ tables, agentOnly }: Base, table: ServerTable): string[] {
  return [tables, agentOnly].flatMap((byTable) => {
    const hashes = byTable?.get(tableId(table));
    return hashes ? launchKey(hashes) : [];
  });
}

/** The base with such entries as they are now. */
export function withAgentOnly(workspace: Workspace, { scope, name }: ScopedName, base: Base): Base {
  const agents = workspace.selection.of(scope, name);
  const hasSome = agents.some((agent) => workspace.entry(agent, scope, name)?.agentOnlyReason);
  if (!hasSome && !base.agentOnly?.size) return base;
  const agentOnly = new Map<string, Hashes>();
  for (const { agentOnlyReason, server, table } of workspace.entries(name, { agents, scope })) {
    if (!agentOnlyReason || !server || !table.writable) continue;
    const launch = [...toFields(server)].filter(([field]) => isLaunchField(field));
    agentOnly.set(tableId(table), hashesOf(new Map(launch), base.salt));
  }
  return { ...base, agentOnly };
}
