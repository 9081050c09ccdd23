import type { Agent } from "../agents/agent.ts";
import { namesIn, type ServerTable } from "../agents/entry.ts";
import { listOf } from "../model/words.ts";
import type { Workspace } from "../workspace/workspace.ts";

/*
 * An edit to one server can make an agent read a file that it ignored, as Kilo does opencode.json once the last
 * reference has left it. That changes what the agent has of every server there.
 */

export interface GainedTable {
  readonly agent: Agent;
  readonly table: ServerTable;
  readonly names: readonly string[];
}

export function gainedTables(before: Workspace, after: Workspace): GainedTable[] {
  return after.selection.selectedIfReadable("project").flatMap((agent) => {
    const shared = after.tables(agent, "project").filter(({ isSecondary }) => isSecondary);
    const isNew = (table: ServerTable): boolean =>
      !before.tables(agent, "project").some((old) => after.isSameTable(old, table));
    return shared.filter(isNew).map((table) => ({ agent, table, names: namesIn([table]) }));
  });
}

/** A pin cannot keep a server from a reader of its table. */
export function brokenPinNotes(after: Workspace, gained: readonly GainedTable[]): string[] {
  return gained.flatMap(({ agent, table, names }) => {
    const unwanted = names.filter((name) => !after.selection.of("project", name).includes(agent));
    if (unwanted.length === 0) return [];
    return `${agent.title} now reads ${table.file.path} too, so no pin keeps ${listOf(unwanted)} from it.`;
  });
}
