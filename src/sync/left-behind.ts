import type { Agent } from "../agents/agent.ts";
import type { ServerTable } from "../agents/entry.ts";
import { setEntry } from "../agents/files.ts";
import { hashesOf, launchKey, tableId } from "../base/base.ts";
import { lastKnownBase } from "../base/last-known.ts";
import { recordOf } from "../base/record-file.ts";
import { toFields } from "../model/fields.ts";
import { append, groupBy } from "../model/groups.ts";
import { objectAt } from "../model/json.ts";
import type { Scope, SyncedScope } from "../model/server.ts";
import type { Draft } from "../planning/draft.ts";
import { type Following, follow, followRename } from "../planning/follow-rename.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";

/*
 * A rename that a pull or an editor brings leaves behind what goes by the old name: its pin, and the switches and
 * rules, of which a person's own are in no commit. It may have reached every agent, so that the merge sees none.
 */

/** An entry that is new to the record, and launches just what a name did that has gone from its table. */
interface Renamed {
  readonly entry: AgentEntry;
  readonly oldName: string;
}

/** The servers that have gone from a table, by what they launched there. */
function goneFrom(workspace: Workspace, scope: SyncedScope, table: ServerTable): Map<string, string[]> {
  const names = new Set([...recordOf(workspace, scope).names(), ...workspace.settings(scope).pinnedNames()]);
  const byLaunch = new Map<string, string[]>();
  for (const name of names) {
    if (Object.hasOwn(table.servers, name)) continue;
    const hashes = lastKnownBase(workspace, { scope, name })?.tables.get(tableId(table));
    if (hashes) append(byLaunch, launchKey(hashes), name);
  }
  return byLaunch;
}

function renamedIn(workspace: Workspace, agent: Agent, scope: SyncedScope, table: ServerTable): Renamed[] {
  const record = recordOf(workspace, scope);
  const newNames = Object.keys(table.servers).filter((name) => !record.hasServer(name));
  const gone = newNames.length > 0 ? goneFrom(workspace, scope, table) : undefined;
  if (!gone?.size) return [];
  return newNames.flatMap((name) => {
    const entry = workspace.entry(agent, scope, name);
    if (entry?.table !== table || !entry.server) return [];
    const oldNames = gone.get(launchKey(hashesOf(toFields(entry.server), record.salt))) ?? [];
    // Where several would fit, nothing tells which it was, so it gets what held back each.
    return oldNames.map((oldName) => ({ entry, oldName }));
  });
}

function findRenamed(workspace: Workspace, scope: SyncedScope): Renamed[] {
  const places = workspace.selection
    .receivers(scope)
    .flatMap((agent) => workspace.tables(agent, scope).map((table) => ({ agent, table })));
  // Nothing in a scope is written while one of its files cannot be read.
  if (places.some(({ table }) => table.error)) return [];
  return places.flatMap(({ agent, table }) => renamedIn(workspace, agent, scope, table));
}

function whatMustFollow(workspace: Workspace, renamed: readonly Renamed[]): Following[] {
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

/** The switches and rules that have yet to follow a rename. */
export function findLeftBehind(workspace: Workspace, scope: SyncedScope): Following[] {
  return whatMustFollow(workspace, findRenamed(workspace, scope));
}

/** Gives the new name the old one's pin, unless it has one of its own. */
export function carryPin(draft: Draft, scope: Scope, oldName: string, name: string): void {
  const { selection } = draft.workspace;
  if (selection.isPinned(scope, oldName) && !selection.isPinned(scope, name))
    draft.pin(scope, name, selection.of(scope, oldName));
}

function carry(draft: Draft, following: Following): void {
  const { target, oldName, edits, loss } = following;
  const { agent, name } = target;
  if (edits.length > 0)
    draft.notes.add(`${oldName} was renamed ${name}, so the switches and rules for that name follow it.`);
  if (loss) draft.notes.add(`In ${agent.title}, ${name} will ${loss}, since it was renamed from ${oldName}.`);
  follow(draft, following);
}

export interface Carried {
  /** The new names. */
  readonly names: readonly string[];
  /** The names whose bases must stay, so that an agent which may not be written now catches up later. */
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
    carryPin(draft, scope, oldName, entry.name);
    if (!workspace.entries(oldName, { scope }).some(({ server }) => server))
      draft.pin(scope, oldName, undefined);
  }
  const followings = whatMustFollow(workspace, renamed);
  const waiting = followings.filter(({ target }) => !mayWrite(target.agent));
  for (const following of followings.filter((each) => !waiting.includes(each))) carry(draft, following);
  draft.advance();
  return {
    names: renamed.map(({ entry }) => entry.name),
    waiting: waiting.flatMap(({ target, oldName }) => [target.name, oldName]),
  };
}
