import type { Agent } from "../agents/agent.ts";
import { namesIn } from "../agents/entry.ts";
import { setEntry } from "../agents/files.ts";
import { formerNamesOf } from "../base/former-names.ts";
import { recordOf } from "../base/record-file.ts";
import { groupBy } from "../model/groups.ts";
import { objectAt } from "../model/json.ts";
import type { Scope, SyncedScope } from "../model/server.ts";
import type { Draft } from "../planning/draft.ts";
import { type Following, follow, followRename } from "../planning/follow-rename.ts";
import { renameInGroups } from "../planning/groups.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";

/*
 * A rename that a pull or an editor brings leaves behind what goes by the old name: its pin and groups, and the switches and
 * rules, of which a person's own are in no commit.
 */

/** An entry that has been renamed since the last sync. */
export interface Renamed {
  readonly entry: AgentEntry;
  readonly oldName: string;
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
    .flatMap((entry) => formerNamesOf(workspace, entry).map((oldName) => ({ entry, oldName })));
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

export function copyPin(draft: Draft, scope: Scope, oldName: string, name: string): void {
  const { workspace } = draft;
  if (hasLeftPin(workspace, scope, oldName, name))
    draft.pin(scope, name, workspace.selection.of(scope, oldName));
}

function noteOn(oldName: string, name: string): string {
  return `${oldName} was renamed ${name}, so what was set for the old name follows it.`;
}

function carry(draft: Draft, following: Following): void {
  const { target, oldName, edits, loss } = following;
  const { name } = target;
  if (edits.length > 0) draft.notes.add(noteOn(oldName, name));
  if (loss) {
    const reason = `since it was renamed from ${oldName}, it will ${loss}; set the same for ${name}`;
    draft.skip(target, { code: "restriction-lost", reason });
  }
  follow(draft, following);
}

export interface Carried {
  /** The new names. */
  readonly names: readonly string[];
  /** The names whose bases must stay, so that an agent which cannot be read or may not be written catches up later. */
  readonly waiting: readonly string[];
}

export function carryLeftBehind(
  draft: Draft,
  scope: SyncedScope,
  mayWrite: (agent: Agent) => boolean,
): Carried {
  const { workspace } = draft;
  const renamed = findRenamed(workspace, scope);
  if (renamed.length === 0) return { names: [], waiting: [] };
  for (const [{ entry, oldName }] of groupBy(renamed, (each) => [each.entry.name, each.oldName])) {
    if (hasLeftPin(workspace, scope, oldName, entry.name)) draft.notes.add(noteOn(oldName, entry.name));
    copyPin(draft, scope, oldName, entry.name);
    renameInGroups(draft, oldName, entry.name, [scope]);
    if (!workspace.entries(oldName, { scope }).some(({ server }) => server))
      draft.pin(scope, oldName, undefined);
  }
  const followings = whatMustFollow(workspace, renamed);
  for (const following of followings.filter(({ target }) => mayWrite(target.agent))) carry(draft, following);
  const waiting = followings.filter(({ target, unreadFile }) => unreadFile || !mayWrite(target.agent));
  draft.advance();
  return {
    names: renamed.map(({ entry }) => entry.name),
    waiting: waiting.flatMap(({ target, oldName }) => [target.name, oldName]),
  };
}
