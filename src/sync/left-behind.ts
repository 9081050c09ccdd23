import type { Agent } from "../agents/agent.ts";
import { wasNamesake } from "../base/former-names.ts";
import { groupBy } from "../model/groups.ts";
import type { SyncedScope } from "../model/server.ts";
import type { Draft } from "../planning/draft.ts";
import { copyPin, follow } from "../planning/follow.ts";
import type { Following } from "../planning/followings.ts";
import { renameInGroups } from "../planning/groups.ts";
import { findUnsyncedRenames, hasLeftSettings, whatMustFollow } from "../planning/unsynced-renames.ts";

/*
 * A rename that a pull or an editor brings leaves behind what goes by the old name: its pin and groups, and
 * the switches and rules, of which a person's own are in no commit.
 */

function noteOn(oldName: string, name: string): string {
  return `${name} has taken the place of ${oldName}, so what was set for that name follows it.`;
}

function carry(draft: Draft, following: Following): void {
  const { target, oldName, edits, loss } = following;
  const { name } = target;
  if (edits.length > 0) draft.notes.add(noteOn(oldName, name));
  if (loss) {
    const reason = `since it has taken the place of ${oldName}, it will ${loss}; set the same for ${name}`;
    draft.skip(target, { code: "restriction-lost", reason });
  }
  follow(draft, following);
}

export interface Carried {
  /** The new names. */
  readonly names: readonly string[];
  /** The names whose bases must stay, so that an agent which cannot be read or may not be written catches up later. */
  readonly unrecorded: readonly string[];
}

export function carryLeftBehind(
  draft: Draft,
  scope: SyncedScope,
  mayWrite: (agent: Agent) => boolean,
): Carried {
  const { workspace } = draft;
  const renamed = findUnsyncedRenames(workspace, scope);
  if (renamed.length === 0) return { names: [], unrecorded: [] };
  for (const [rename] of groupBy(renamed, (each) => [each.entry.name, each.oldName])) {
    const { entry, oldName } = rename;
    if (wasNamesake(workspace, entry, oldName)) continue;
    if (hasLeftSettings(workspace, scope, rename)) draft.notes.add(noteOn(oldName, entry.name));
    copyPin(draft, scope, oldName, entry.name);
    renameInGroups(draft, oldName, entry.name, [scope], workspace);
    if (!workspace.entries(oldName, { scope }).some(({ server }) => server))
      draft.pin(scope, oldName, undefined);
  }
  const followings = whatMustFollow(workspace, renamed);
  for (const following of followings.filter(({ target }) => mayWrite(target.agent))) carry(draft, following);
  const selected = workspace.selection.receivers(scope);
  const waiting = followings.filter(
    ({ target: { agent }, unreadFile }) => !mayWrite(agent) || (unreadFile && selected.includes(agent)),
  );
  draft.advance();
  return {
    names: renamed.map(({ entry }) => entry.name),
    unrecorded: waiting.flatMap(({ target, oldName }) => [target.name, oldName]),
  };
}
