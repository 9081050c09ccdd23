import type { Agent } from "../agents/agent.ts";
import { AGENTS } from "../agents/index.ts";
import { unlessFailing } from "../model/errors.ts";
import type { FileEdit } from "../transaction/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Draft } from "./draft.ts";

/*
 * Kilo and Qwen read another agent's project file even when a rename passes them over. What keeps a server from them
 * goes by its name, so it must follow.
 */

/** Whether the agent would get a server of this name from another's file. */
function isOffered(workspace: Workspace, agent: Agent, name: string): boolean {
  const { veto, fallback } = workspace.configuration(agent);
  if (!fallback) return !!veto?.names.includes(name);
  return Object.hasOwn(fallback.table.servers, name) && !workspace.entry(agent, "project", name);
}

function editsFor(source: Workspace, after: Workspace, agent: Agent, old: string, name: string): FileEdit[] {
  const { veto, fallback } = source.configuration(agent);
  const markers = veto ?? fallback;
  // Every command looks after a selected agent's markers.
  const isSelected = source.selection.receivers("project").includes(agent);
  if (isSelected || !markers?.keptOut.includes(old) || !isOffered(after, agent, name)) return [];
  return [
    ...markers.keepOut(name, true),
    ...(isOffered(after, agent, old) ? [] : markers.keepOut(old, false)),
  ];
}

/** The draft has renamed a project's server. `source` is from before that. */
export function renameForBystanders(draft: Draft, source: Workspace, old: string, name: string): void {
  const after = draft.outlook();
  for (const agent of AGENTS) {
    const edits = unlessFailing(() => editsFor(source, after, agent, old, name)) ?? [];
    draft.change({ agent, scope: "project", name }, "exclude", edits);
  }
}
