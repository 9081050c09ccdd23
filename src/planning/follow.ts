import type { Scope } from "../model/server.ts";
import type { Draft } from "./draft.ts";
import type { Following } from "./followings.ts";
import { hasLeftPin } from "./unsynced-renames.ts";

/** Adds what one reader needs for a rename to the draft. */
export function follow(draft: Draft, following: Following): void {
  const { target, oldName, edits, wasOff, reachesFar, unreadFile } = following;
  if (unreadFile)
    draft.notes.add(
      `What is set for ${oldName} in ${unreadFile} does not follow the rename, since that file cannot be read.`,
    );
  const { switching } = draft.workspace.configuration(target.agent);
  if (reachesFar && switching && edits.some((edit) => draft.workspace.snapshot.isChangedBy(edit)))
    draft.notes.add(switching.reach);
  draft.change(target, wasOff ? "disable" : "carry", edits);
}

export function copyPin(draft: Draft, scope: Scope, oldName: string, name: string): void {
  const { workspace } = draft;
  if (hasLeftPin(workspace, scope, oldName, name))
    draft.pin(scope, name, workspace.selection.of(scope, oldName));
}
