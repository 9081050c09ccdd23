import { namesIn } from "../agents/entry.ts";
import { setEntry } from "../agents/files.ts";
import { formerNamesOf, hasFormerName, successorsOf, wasNamesake } from "../base/former-names.ts";
import { recordOf } from "../base/record-file.ts";
import { type ScopedName, scopedKey } from "../base/sides.ts";
import { UserError } from "../model/errors.ts";
import { groupBy } from "../model/groups.ts";
import { objectAt } from "../model/json.ts";
import type { Scope, SyncedScope } from "../model/server.ts";
import type { Change } from "../transaction/plan.ts";
import { groupsToFollow } from "../workspace/groups.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { type Following, followRenames } from "./followings.ts";

/** An entry that has been renamed since the last sync. */
export interface UnsyncedRename {
  readonly entry: AgentEntry;
  readonly oldName: string;
}

export function findUnsyncedRenames(workspace: Workspace, scope: SyncedScope): UnsyncedRename[] {
  const selected = workspace.selection.receivers(scope);
  // Nothing in a scope is written while one of its files cannot be read.
  if (selected.some((agent) => workspace.tables(agent, scope).some(({ error }) => error))) return [];
  const pinned = workspace
    .settings(scope)
    .pinnedAgents()
    .filter(({ scopes }) => scopes.includes(scope));
  const agents = [...new Set([...selected, ...pinned])];
  const record = recordOf(workspace, scope);
  return namesIn(agents.flatMap((agent) => workspace.tables(agent, scope)))
    .filter((name) => !record.hasServer(name))
    .flatMap((name) => agents.flatMap((agent) => workspace.entry(agent, scope, name) ?? []))
    .flatMap((entry) => formerNamesOf(workspace, entry).map((oldName) => ({ entry, oldName })));
}

/** The switches and rules that have yet to follow. */
export function whatMustFollow(workspace: Workspace, renamed: readonly UnsyncedRename[]): Following[] {
  // One view with every old name back serves all, since each view reads the files anew.
  const before = workspace.after(
    renamed.map(({ entry: { table, raw }, oldName }) =>
      setEntry({ table, name: oldName }, objectAt(raw, [])),
    ),
  );
  const all = followRenames(
    before,
    renamed.map(({ entry, oldName }) => ({ old: { ...entry, name: oldName }, name: entry.name })),
  ).flat();
  // Each selected reader of a shared table has come upon the same.
  return groupBy(all, ({ target, oldName }) => [target.agent.id, target.name, oldName]).map(
    ([first]) => first,
  );
}

/** Whether only the old name has a pin. One that the new name has is the user's later word. */
export function hasLeftPin({ selection }: Workspace, scope: Scope, oldName: string, name: string): boolean {
  return selection.isPinned(scope, oldName) && !selection.isPinned(scope, name);
}

/** Whether a pin or a group has the old name only. Those of a namesake stay with it. */
export function hasLeftSettings(
  workspace: Workspace,
  scope: Scope,
  { entry, oldName }: UnsyncedRename,
): boolean {
  if (wasNamesake(workspace, entry, oldName)) return false;
  const { name } = entry;
  const groups = groupsToFollow(workspace, oldName, name, [scope]);
  return hasLeftPin(workspace, scope, oldName, name) || groups.some(({ members }) => !members.includes(name));
}

/** What the renames of a scope have left under the old names. */
interface LeftBehind {
  readonly renames: readonly UnsyncedRename[];
  readonly followings: readonly Following[];
}

/** What one server has left, or undefined if it has no former name. */
function leftBehindBy(workspace: Workspace, subject: ScopedName): LeftBehind | undefined {
  const { scope, name } = subject;
  if (scope === "local" || !hasFormerName(workspace, subject)) return undefined;
  const all = workspace.once(`left behind in ${scope}`, (): LeftBehind => {
    const renames = findUnsyncedRenames(workspace, scope);
    return { renames, followings: whatMustFollow(workspace, renames) };
  });
  return {
    renames: all.renames.filter(({ entry }) => entry.name === name),
    followings: all.followings.filter(({ target }) => target.name === name),
  };
}

/** Whether a sync has yet to see this server's rename. It knows one by the new name's having no record. */
export function awaitsSync(workspace: Workspace, subject: ScopedName): boolean {
  const left = leftBehindBy(workspace, subject);
  if (!left) return false;
  return (
    left.followings.length > 0 ||
    left.renames.some((rename) => hasLeftSettings(workspace, subject.scope, rename))
  );
}

/** Whether a command must leave a name's record as it is, since sync needs that to see a rename from or to it. */
export function mustStayUnrecorded(before: Workspace, after: Workspace, subject: ScopedName): boolean {
  if (awaitsSync(before, subject) && hasFormerName(after, subject)) return true;
  return successorsOf(before, subject).length > 0 && successorsOf(after, subject).length > 0;
}

function needsSync({ entry, oldName }: UnsyncedRename): UserError {
  return new UserError(
    "needs-sync",
    `nothing was written, because ${entry.name} has taken the place of ${oldName}, and what is set for that name has yet to follow`,
    `Run \`mcpctl sync\` first, and settle any conflict over ${entry.name}.`,
  );
}

/** What has yet to follow is lost if the old name goes or comes back. A new pin would follow, though not meant for that entry. */
function assertOldNameStays(before: Workspace, after: Workspace, subject: ScopedName): void {
  const { scope, name: oldName } = subject;
  const renames = successorsOf(before, subject).map((entry) => ({ entry, oldName }));
  if (renames.length === 0) return;
  const pinIn = (workspace: Workspace): string | undefined =>
    workspace
      .settings(scope as SyncedScope)
      .pinOf(oldName)
      ?.map(({ id }) => id)
      .join();
  const unpinned = renames.find(
    ({ entry }) => !after.selection.isPinned(scope, entry.name) && !wasNamesake(before, entry, oldName),
  );
  if (unpinned && pinIn(before) !== pinIn(after)) throw needsSync(unpinned);

  const holders = (workspace: Workspace): string =>
    workspace
      .entries(oldName, { scope })
      .map(({ agent }) => agent.id)
      .join();
  if (holders(before) === holders(after) && successorsOf(after, subject).length > 0) return;
  const hasLeftRules = whatMustFollow(before, renames).some(({ edits }) => edits.length > 0);
  const lost = renames.find((rename) => hasLeftRules || hasLeftSettings(before, scope, rename));
  if (lost) throw needsSync(lost);
}

/** Sync knows a renamed server by its launch and scope. A command that changed those first would leave it unrestricted. */
export function assertNoRenameIsLost(
  before: Workspace,
  after: Workspace,
  touched: readonly ScopedName[],
  changes: readonly Change[],
): void {
  // A server that leaves its name may go on elsewhere, as in a rename or a move.
  const addsSome = changes.some(({ action }) => action === "add");
  for (const subject of touched) {
    const { scope, name } = subject;
    const left = leftBehindBy(before, subject);
    if (!left || hasFormerName(after, subject)) continue;
    if (!addsSome && after.entries(name, { scope }).length === 0) continue;
    const hasLeftRules = left.followings.some(({ edits }) => edits.length > 0);
    const lost = left.renames.find((rename) => hasLeftRules || hasLeftSettings(before, scope, rename));
    if (lost) throw needsSync(lost);
  }
  const repinned = changes.filter(({ action }) => action === "pin" || action === "unpin");
  for (const [subject] of groupBy([...touched, ...repinned], scopedKey))
    assertOldNameStays(before, after, subject);
}
