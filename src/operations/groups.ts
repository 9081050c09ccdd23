import { nameProblem } from "../agents/names.ts";
import { UserError } from "../model/errors.ts";
import type { SyncedScope } from "../model/server.ts";
import { didYouMean } from "../model/slips.ts";
import { listOf } from "../model/words.ts";
import { Draft } from "../planning/draft.ts";
import { finish } from "../planning/finish.ts";
import { joinGroup, takeOut } from "../planning/groups.ts";
import type { Outcome } from "../planning/outcome.ts";
import { type Group, groupsIn } from "../workspace/groups.ts";
import { requireEntriesWithAddOns } from "../workspace/lookup.ts";
import type { Workspace } from "../workspace/workspace.ts";

function assertUsableName(workspace: Workspace, name: string): void {
  const isServer = workspace.entries(name).length > 0;
  const problem =
    nameProblem(name, []) ??
    (/,|^\s|\s$/.test(name) ? "a group's name has no comma, and no space at either end" : undefined) ??
    (isServer ? "a server has that name" : undefined);
  if (problem)
    throw new UserError("invalid-name", `"${name}" cannot name a group: ${problem}`, "Choose another name.");
}

function noteMembers(draft: Draft, { name, scope }: Omit<Group, "members">): void {
  const members = draft.advance().settings(scope).groups.get(name);
  if (draft.changes.length === 0) return;
  draft.notes.add(
    members ? `${name} holds ${listOf(members)}.` : `The group ${name} is gone; its servers stay.`,
  );
}

/** A new group is the project's if one of its servers is, and otherwise the user's. */
export function planGroupAdd(
  workspace: Workspace,
  name: string,
  servers: readonly string[],
  given?: SyncedScope,
): Outcome {
  const existing = groupsIn(workspace, given).find((group) => group.name === name);
  if (!existing) assertUsableName(workspace, name);
  const entries = servers.flatMap((server) => requireEntriesWithAddOns(workspace, server, {}));
  const isShared = entries.some(({ table }) => table.scope === "project");
  const scope = given ?? existing?.scope ?? (isShared ? "project" : "user");
  const draft = new Draft(workspace, { scope });
  joinGroup(draft, { name, scope }, servers);
  noteMembers(draft, { name, scope });
  return finish(draft);
}

/** Without `servers`, the whole group goes. The servers themselves always stay. */
export function planGroupRemove(
  workspace: Workspace,
  name: string,
  servers: readonly string[],
  given?: SyncedScope,
): Outcome {
  const groups = groupsIn(workspace, given);
  const group = groups.find((candidate) => candidate.name === name);
  if (!group) {
    const names = groups.map((other) => other.name);
    const hint = didYouMean(name, names) ?? "`mcpctl group list` shows every group.";
    throw new UserError("not-found", `no group named "${name}"`, hint);
  }
  const stranger = servers.find((server) => !group.members.includes(server));
  if (stranger !== undefined) {
    const hint = `It holds ${listOf(group.members) || "no server"}.`;
    throw new UserError("not-found", `"${stranger}" is not in the group ${name}`, hint);
  }
  const draft = new Draft(workspace, { scope: group.scope });
  takeOut(draft, group, servers.length > 0 ? servers : group.members);
  noteMembers(draft, group);
  return finish(draft);
}
