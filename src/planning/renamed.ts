import { namesIn } from "../agents/entry.ts";
import { setEntry } from "../agents/files.ts";
import { formerNamesOf } from "../base/former-names.ts";
import { recordOf } from "../base/record-file.ts";
import type { ScopedName } from "../base/sides.ts";
import { UserError } from "../model/errors.ts";
import { groupBy } from "../model/groups.ts";
import { objectAt } from "../model/json.ts";
import type { Scope, SyncedScope } from "../model/server.ts";
import type { Change } from "../transaction/plan.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { type Following, followRename } from "./follow-rename.ts";

/** An entry that has been renamed since the last sync. */
export interface Renamed {
  readonly entry: AgentEntry;
  readonly oldName: string;
}

function renamesOf(workspace: Workspace, entry: AgentEntry): Renamed[] {
  return formerNamesOf(workspace, entry).map((oldName) => ({ entry, oldName }));
}

export function findRenamed(workspace: Workspace, scope: SyncedScope): Renamed[] {
  const agents = workspace.selection.receivers(scope);
  const tables = agents.flatMap((agent) => workspace.tables(agent, scope));
  // Nothing in a scope is written while one of its files cannot be read.
  if (tables.some(({ error }) => error)) return [];
  const record = recordOf(workspace, scope);
  return namesIn(tables)
    .filter((name) => !record.hasServer(name))
    .flatMap((name) => agents.flatMap((agent) => workspace.entry(agent, scope, name) ?? []))
    .flatMap((entry) => renamesOf(workspace, entry));
}

/** The switches and rules that have yet to follow. */
export function whatMustFollow(workspace: Workspace, renamed: readonly Renamed[]): Following[] {
  // One view with every old name back serves all, since each view reads the files anew.
  const before = workspace.after(
    renamed.map(({ entry: { table, raw }, oldName }) =>
      setEntry({ table, name: oldName }, objectAt(raw, [])),
    ),
  );
  const all = renamed.flatMap(({ entry, oldName }) =>
    followRename(before, { ...entry, name: oldName }, entry.name),
  );
  // Each selected reader of a shared table has come upon the same.
  return groupBy(all, ({ target, oldName }) => [target.agent.id, target.name, oldName]).map(
    ([first]) => first,
  );
}

/** Whether only the old name has a pin. One that the new name has is the user's later word. */
export function hasLeftPin({ selection }: Workspace, scope: Scope, oldName: string, name: string): boolean {
  return selection.isPinned(scope, oldName) && !selection.isPinned(scope, name);
}

/** Sync knows a renamed server by its launch and scope. A command that changed those first would leave it unrestricted. */
export function assertNoRenameIsLost(
  before: Workspace,
  after: Workspace,
  touched: readonly ScopedName[],
  changes: readonly Change[],
): void {
  for (const { scope, name } of touched) {
    const renamesIn = (view: Workspace): Renamed[] =>
      view.entries(name, { scope }).flatMap((entry) => renamesOf(view, entry));
    const renamed = renamesIn(before);
    const [first] = renamed;
    if (!first || renamesIn(after).length > 0) continue;
    const isOnlyRemoved =
      after.entries(name, { scope }).length === 0 && !changes.some(({ action }) => action === "add");
    const hasLeftSome =
      hasLeftPin(before, scope, first.oldName, name) ||
      whatMustFollow(before, renamed).some(({ edits }) => edits.length > 0);
    if (isOnlyRemoved || !hasLeftSome) continue;
    throw new UserError(
      "needs-sync",
      `nothing was written, because ${name} was renamed from ${first.oldName}, and what is set for that name has yet to follow`,
      "Run `mcpctl sync` first.",
    );
  }
}
