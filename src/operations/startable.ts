import type { Agent } from "../agents/agent.ts";
import { withShellPath } from "../agents/shell-path.ts";
import { remembered } from "../model/groups.ts";
import type { Server } from "../model/server.ts";
import type { Target } from "../planning/target.ts";
import type { Workspace } from "../workspace/workspace.ts";

const startsFromDesktop = ({ launch }: Agent): boolean => launch.path === "desktop";

/**
 * A new server with the PATH that a desktop agent needs to start it. Entries that sync compares must stay
 * alike, so they get it together, and only if all of them are among the `written` ones.
 */
export function startable(
  workspace: Workspace,
  server: Server,
  { agent, scope, name }: Target,
  written: readonly Agent[],
): Server {
  if (!written.some(startsFromDesktop)) return server;
  const isPinned = scope !== "local" && workspace.settings(scope).pinOf(name) !== undefined;
  // The written agents join an existing pin.
  const synced = [...workspace.selection.of(scope, name), ...(isPinned ? written : [])];
  const alike = synced.includes(agent) ? synced : [agent];
  if (!alike.every((other) => written.includes(other))) return server;
  // All desktop agents have the same PATH, so one of them answers for the rest.
  const desktopAgent = alike.find(startsFromDesktop);
  if (!desktopAgent) return server;
  const known = workspace.once("startable servers", () => new WeakMap<Server, Server>());
  return remembered(known, server, () => withShellPath(workspace.host, desktopAgent, server));
}
