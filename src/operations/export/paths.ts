import type { Agent } from "../../agents/agent.ts";
import { programFor } from "../../agents/program.ts";
import { mcpctlInvocation, withProgram } from "../../model/launcher-entry.ts";
import type { Scope, Server } from "../../model/server.ts";
import { isVariable, joinParts, type Part, variable } from "../../model/template.ts";
import { mapSlots } from "../../model/with-value.ts";
import { pathsOf } from "../../system/directories.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/*
 * An export names no directory that another machine has elsewhere. `import` fills these two variables in, so
 * no agent ever sees them, and no entry needs the launcher for their sake.
 */

const HOME = "MCPCTL_USER_HOME";
const PROJECT = "MCPCTL_PROJECT_ROOT";

/** The text with a variable wherever a path starts in `directory`. */
function replaceDirectory(text: string, directory: string, name: string): Part[] {
  const literal = directory.replace(/[^\w/]/g, "\\$&");
  const start = new RegExp(`(?<=^|[\\s=:;,"']|:///?|^-\\w)${literal}(?=$|[\\\\/:;,"'\\s])`);
  return text.split(start).flatMap((piece, index) => (index === 0 ? [piece] : [variable(name), piece]));
}

export function portable({ host, root }: Workspace, server: Server, scope: Scope): Server {
  const bare = withProgram(server, ["mcpctl"]);
  // A URL's path is the server's own.
  if (bare.transport !== "stdio") return bare;
  const replace = (parts: readonly Part[], directory: string | undefined, name: string): readonly Part[] =>
    directory && directory !== pathsOf(host).parse(directory).root
      ? parts.flatMap((part) => (typeof part === "string" ? replaceDirectory(part, directory, name) : part))
      : parts;
  return mapSlots(bare, ({ value }) =>
    joinParts(replace(replace(value, scope === "project" ? root : undefined, PROJECT), host.home, HOME)),
  );
}

/** The reverse of `portable`, on this machine. */
export function localized(
  workspace: Workspace,
  server: Server,
  scope: Scope,
  agents: readonly Agent[],
): Server {
  const filled = (part: Part): Part => {
    if (isVariable(part) && part.variable === HOME) return workspace.host.home;
    return isVariable(part) && part.variable === PROJECT ? workspace.requireRoot() : part;
  };
  const here = mapSlots(server, ({ value }) => joinParts(value.map(filled)));
  return mcpctlInvocation(here) ? withProgram(here, programFor(workspace.host, agents, scope)) : here;
}
