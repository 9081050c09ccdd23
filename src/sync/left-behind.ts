import type { Agent } from "../agents/agent.ts";
import type { ServerTable } from "../agents/entry.ts";
import { hashesOf, launchKey, tableId } from "../base/base.ts";
import type { BaseRecord } from "../base/record.ts";
import { recordOf } from "../base/record-file.ts";
import type { ScopedName } from "../base/sides.ts";
import { toFields } from "../model/fields.ts";
import { append, groupBy } from "../model/groups.ts";
import type { SyncedScope } from "../model/server.ts";
import type { Draft } from "../planning/draft.ts";
import { type Following, follow, followRename } from "../planning/follow-rename.ts";
import type { Workspace } from "../workspace/workspace.ts";

/*
 * A rename that a pull or an editor brings leaves behind what goes by the old name, above all a person's own switches
 * and rules, which are in no commit. If it has reached every agent, only mcpctl's record still knows that name.
 */

/** The recorded servers that have gone from a table, by what they launched there. */
function goneFrom(table: ServerTable, record: BaseRecord): Map<string, string[]> {
  const byLaunch = new Map<string, string[]>();
  for (const name of record.names()) {
    if (Object.hasOwn(table.servers, name) || !record.hasServer(name)) continue;
    const hashes = record.baseOf(name).tables.get(tableId(table));
    if (hashes) append(byLaunch, launchKey(hashes), name);
  }
  return byLaunch;
}

function leftBehindIn(
  workspace: Workspace,
  agent: Agent,
  scope: SyncedScope,
  table: ServerTable,
): Following[] {
  const record = recordOf(workspace, scope);
  const newNames = Object.keys(table.servers).filter((name) => !record.hasServer(name));
  const gone = newNames.length > 0 ? goneFrom(table, record) : undefined;
  if (!gone?.size) return [];
  return newNames.flatMap((name) => {
    const entry = workspace.entry(agent, scope, name);
    if (entry?.table !== table || !entry.server) return [];
    const oldNames = gone.get(launchKey(hashesOf(toFields(entry.server), record.salt))) ?? [];
    return oldNames.flatMap((oldName) =>
      followRename(workspace, { ...entry, name: oldName, key: undefined }, name),
    );
  });
}

/** What has yet to follow the renames that were made since the record. */
export function findLeftBehind(workspace: Workspace, scope: SyncedScope): Following[] {
  const found = workspace.selection
    .receivers(scope)
    .flatMap((agent) =>
      workspace.tables(agent, scope).flatMap((table) => leftBehindIn(workspace, agent, scope, table)),
    );
  // Each selected reader of a shared table has come upon the same.
  return groupBy(found, ({ target, oldName }) => [target.agent.id, target.name, oldName]).map(
    ([first]) => first,
  );
}

export function concerns({ target, oldName }: Following, { scope, name }: ScopedName): boolean {
  return scope === target.scope && (name === target.name || name === oldName);
}

export function carryLeftBehind(draft: Draft, found: readonly Following[]): void {
  if (found.length === 0) return;
  draft.advance();
  for (const following of found) {
    const { target, oldName, edits, loss } = following;
    const { agent, name } = target;
    if (edits.length > 0)
      draft.notes.add(`${oldName} was renamed ${name}, so the switches and rules for that name follow it.`);
    if (loss)
      draft.notes.add(`In ${agent.title}, ${name} will ${loss}, since it was renamed from ${oldName}.`);
    follow(draft, following);
  }
  draft.advance();
}
