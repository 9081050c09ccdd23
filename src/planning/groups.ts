import type { Scope } from "../model/server.ts";
import type { FileEdit } from "../transaction/plan.ts";
import { type Group, groupsIn, groupsToFollow } from "../workspace/groups.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Draft } from "./draft.ts";

function change(
  draft: Draft,
  { name, scope }: Omit<Group, "members">,
  action: "group" | "ungroup",
  edits: readonly FileEdit[],
): void {
  const file = draft.workspace.settingsFile(scope).path;
  if (edits.length > 0) draft.changes.push({ name, agent: "all", scope, action, file, edits });
}

export function joinGroup(draft: Draft, group: Omit<Group, "members">, servers: readonly string[]): void {
  change(draft, group, "group", draft.workspace.settings(group.scope).setMembers(group.name, servers, true));
}

/** A group goes with its last server. */
export function takeOut(draft: Draft, group: Group, servers: readonly string[]): void {
  const settings = draft.workspace.settings(group.scope);
  const staying = group.members.filter((member) => !servers.includes(member));
  const edits =
    staying.length > 0 ? settings.setMembers(group.name, servers, false) : settings.removeGroup(group.name);
  change(draft, group, "ungroup", edits);
}

/** Takes servers that have gone out of the groups of the scope that had them. */
export function leaveGroups(draft: Draft, gone: readonly { name: string; scope: Scope }[]): void {
  for (const scope of new Set(gone.map((server) => server.scope))) {
    const names = gone.filter((server) => server.scope === scope).map(({ name }) => name);
    for (const group of scope === "local" ? [] : groupsIn(draft.workspace, scope))
      if (group.members.some((member) => names.includes(member))) takeOut(draft, group, names);
  }
}

/** The old name stays in the groups of a scope that it was not renamed in, where it may mean another server. */
export function renameInGroups(
  draft: Draft,
  old: string,
  name: string,
  scopes: readonly Scope[],
  after: Workspace,
): void {
  for (const group of groupsToFollow(draft.workspace, old, name, scopes)) {
    const isGone = after.entries(old).length === 0;
    const settings = draft.workspace.settings(group.scope);
    const leaving = isGone && scopes.includes(group.scope) ? [old] : [];
    change(draft, group, "group", [
      ...settings.setMembers(group.name, [name], true),
      ...settings.setMembers(group.name, leaving, false),
    ]);
  }
}
