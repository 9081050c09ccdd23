import type { DataObject } from "../../model/json.ts";
import type { Server } from "../../model/server.ts";
import type { Dialect } from "../dialect.ts";
import { dialect } from "./dialect.ts";

/*
 * Outside a repository, Claude reads a parent directory's .mcp.json, but none of the settings beside it. There an
 * entry must hide its excluded tools itself.
 */

function encode(server: Server, previous?: DataObject): DataObject {
  const raw = dialect.encode(server, previous);
  if (server.transport === "stdio" || server.excludeTools.length === 0) return raw;
  const blocked = Object.fromEntries(server.excludeTools.map((tool) => [tool, "blocked"]));
  return { ...raw, toolPermissions: blocked };
}

/** Only a remote entry has `toolPermissions`, and they take exact names. */
function limitation({ transport, excludeTools }: Server): string | undefined {
  const needsRule = (tool: string): boolean => transport === "stdio" || tool.includes("*");
  return excludeTools.some(needsRule)
    ? "would miss its deny rules in a subdirectory, as the project has no git repository"
    : undefined;
}

export function dialectWithoutRules(): Dialect {
  return { ...dialect, encode, limitation, leavesExclusionsToLauncher: true };
}
