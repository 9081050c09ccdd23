import { unlessFailing } from "../model/errors.ts";
import type { Scope, SyncedScope } from "../model/server.ts";
import type { Workspace } from "./workspace.ts";

/** A named set of servers. It names them only, so it holds in whichever scope they are. */
export interface Group {
  readonly name: string;
  readonly scope: SyncedScope;
  readonly members: readonly string[];
}

/** The project's groups come first, since one hides a user's group of the same name. */
export function groupsIn(workspace: Workspace, only?: SyncedScope): Group[] {
  const everywhere: SyncedScope[] = workspace.root ? ["project", "user"] : ["user"];
  return (only ? [only] : everywhere).flatMap((scope) =>
    Array.from(workspace.settings(scope).groups, ([name, members]) => ({ name, scope, members })),
  );
}

/** The groups that have a server's old name, and may take its new one. Settings that cannot be read have none. */
export function groupsToFollow(
  workspace: Workspace,
  old: string,
  name: string,
  scopes: readonly Scope[],
): Group[] {
  // In the user's groups, that name already means a server of their own.
  const isTaken = !scopes.includes("user") && workspace.entries(name, { scope: "user" }).length > 0;
  const candidates: SyncedScope[] = isTaken ? ["project"] : ["project", "user"];
  return candidates
    .flatMap((scope) => unlessFailing(() => groupsIn(workspace, scope)) ?? [])
    .filter(({ members }) => members.includes(old));
}
