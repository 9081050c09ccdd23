import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { listOf } from "../model/words.ts";
import type { Change } from "../transaction/plan.ts";
import type { Workspace } from "./workspace.ts";

/** Names the servers that an agent does not get because another file hides theirs, and the step that ends it. */
export function hiddenFileNote(workspace: Workspace, agent: Agent): string | undefined {
  const { root, selection } = workspace;
  const { hiddenFile } = agent;
  if (!root || !hiddenFile) return undefined;
  const [path, by] = [join(root, hiddenFile.path), join(root, hiddenFile.by)];
  // This spares most commands the loading of the agent.
  if (!existsSync(path)) return undefined;
  const tables = workspace.tables(agent, "project");
  if (!tables.some(({ file, document }) => file.path === by && document)) return undefined;
  const focus = { agents: [agent], scope: "project" } as const;
  const isHidden = (name: string): boolean =>
    workspace
      .entries(name, focus)
      .some(({ table, state }) => table.file.path === path && state === "unloaded");
  const names = workspace.names(focus).filter(isHidden);
  if (names.length === 0) return undefined;
  const them = names.length === 1 ? "it" : "them";
  // A sync has had its chance at the servers of a selected agent.
  const step = selection.selectedIfReadable("project").includes(agent)
    ? `Move ${them} to ${hiddenFile.by}.`
    : `\`mcpctl agents add ${agent.id}\` copies ${them} to ${hiddenFile.by}.`;
  return `${hiddenFile.by} hides ${hiddenFile.path} from ${agent.title}, so it does not get ${listOf(names)}. ${step}`;
}

/** The same for each file that these changes hide, by creating the other. `after` holds them. */
export function newlyHiddenFileNotes(after: Workspace, changes: readonly Change[]): string[] {
  const { root } = after;
  return AGENTS.flatMap((agent) => {
    if (!root || !agent.hiddenFile) return [];
    const by = join(root, agent.hiddenFile.by);
    const isCreated = changes.some(({ file }) => file === by) && !existsSync(by);
    return (isCreated && hiddenFileNote(after, agent)) || [];
  });
}
