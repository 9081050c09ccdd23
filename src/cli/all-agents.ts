import type { Command } from "commander";
import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { UserError } from "../model/errors.ts";
import type { Scope } from "../model/server.ts";
import { sameAgents } from "../operations/holders.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { Session } from "./session.ts";

/** Without --scope these commands work on the project. The others find the scope, or work on several. */
const ABOUT_THE_PROJECT = ["add", "add-json", "import", "remove", "trust"];

/** What `--agent all` and the agents `named` beside it come to. Undefined stands for each scope's own selection. */
function withAllAgents(
  workspace: Workspace,
  command: string,
  given: Scope | undefined,
  named: readonly Agent[],
): Agent[] | undefined {
  const isAble = (agent: Agent): boolean => command !== "trust" || !!workspace.configuration(agent).trust;
  const inScope = (scope: Scope): Agent[] => {
    const able = workspace.selection.selected(scope).filter(isAble);
    return AGENTS.filter((agent) => named.includes(agent) || able.includes(agent));
  };
  const scope = given ?? (ABOUT_THE_PROJECT.includes(command) ? "project" : undefined);
  if (scope) return inScope(scope);
  // A pin has to list its agents.
  if (named.length === 0 && command !== "pin") return undefined;
  if (!workspace.root || sameAgents(inScope("project"), inScope("user"))) return inScope("user");
  throw new UserError(
    "ambiguous",
    '"all" means other agents in the project than in user scope',
    "Name the agents, or choose a scope.",
  );
}

/** Replaces "all" in the command's --agent with the agents that it stands for. */
export function settleAll({ host }: Session, command: Command): void {
  const { agent, scope } = command.opts<{ agent: (Agent | "all")[]; scope?: Scope }>();
  const named = agent.filter((each) => each !== "all");
  command.setOptionValue("agent", withAllAgents(new Workspace(host), command.name(), scope, named));
}
