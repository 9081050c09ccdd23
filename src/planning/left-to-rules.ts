import type { Agent } from "../agents/agent.ts";
import { interpret } from "../agents/files.ts";
import type { Value } from "../model/json.ts";
import { allowsAtMost, hidesTools, NO_FILTER, type Server } from "../model/server.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Target } from "./target.ts";

/**
 * The server without the part of its filter that every reader's rules apply, since to repeat it would take the
 * launcher. What the `previous` entry hides itself stays in it, and so outlasts the rule.
 */
export function leavingToRules(
  workspace: Workspace,
  { agent, scope, name }: Target,
  readers: readonly Agent[],
  server: Server,
  previous: Value | undefined,
): Server {
  if (!hidesTools(server)) return server;
  const rules = readers.map((reader) => {
    const table = workspace.tableFor(reader, scope, name);
    return workspace.configuration(reader).filterByRules?.(name, table) ?? NO_FILTER;
  });
  if (!rules.every(hidesTools)) return server;

  const own = (previous && interpret(agent.dialect, previous).server) || NO_FILTER;
  const isLeftToRules = (tool: string): boolean =>
    !own.excludeTools.includes(tool) && rules.every(({ excludeTools }) => excludeTools.includes(tool));
  const allowed = server.includeTools;
  const isListLeftToRules =
    allowed && !own.includeTools && rules.every((each) => allowsAtMost(each, allowed));
  return {
    ...server,
    includeTools: isListLeftToRules ? undefined : allowed,
    excludeTools: server.excludeTools.filter((tool) => !isLeftToRules(tool)),
  };
}
