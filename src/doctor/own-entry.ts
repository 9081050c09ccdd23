import { relative } from "node:path";
import type { Agent } from "../agents/agent.ts";
import type { Message } from "../model/message.ts";
import type { ConfigFile } from "../transaction/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The step that gives an agent its own entry for a project server that it reads from another agent's `file`. */
export function stepToOwnEntry(workspace: Workspace, agent: Agent, name: string, file: ConfigFile): Message {
  const { selection, host } = workspace;
  const selected = selection.selectedIfReadable("project");
  const isSynced = selected.some((other) => workspace.entry(other, "project", name));
  const purpose = `to give ${agent.title} an entry of its own`;
  if (!isSynced) {
    const path = relative(host.cwd, file.path);
    return ["Run", { step: "import-server", name, path, agent: agent.id }, purpose];
  }
  const isPinnedAway = selection.isPinnedAway("project", name, agent.id);
  const copy = selected.includes(agent) ? "`mcpctl sync`" : `\`mcpctl agents add ${agent.id}\``;
  return isPinnedAway ? `Run \`mcpctl unpin ${name}\`, then ${copy}, ${purpose}` : `Run ${copy} ${purpose}`;
}
