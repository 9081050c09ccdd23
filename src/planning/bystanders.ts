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
  const configuration = source.configuration(agent);
  const markers = configuration.veto ?? configuration.fallback;
  const isSelected = source.selection.receivers("project").includes(agent);
  if (!markers || !(isSelected || isOffered(after, agent, name))) return [];
  const isSpent =
    !isOffered(after, agent, old) && !after.entries(old, { agents: [agent] }).some(({ server }) => server);
  const switches = (configuration.mentions?.(old) ?? [])
    .filter(({ kind }) => kind === "switch")
    .flatMap(({ scope, copyFor, removal }) => [
      copyFor(name),
      ...(removal && isSpent && scope === "project" ? [removal] : []),
    ]);
  // Every command looks after a selected agent's markers.
  if (isSelected || !markers.keptOut.includes(old)) return switches;
  return [...switches, ...markers.keepOut(name, true), ...(isSpent ? markers.keepOut(old, false) : [])];
}

/** Whether the agent has another server of this name, which a switch for that name would overwrite or turn off. */
function hasOwnServer(source: Workspace, agent: Agent, name: string): boolean {
  const isSelected = source.selection.receivers("project").includes(agent);
  return source
    .entries(name, { agents: [agent] })
    .filter(({ server, table }) => server && table.writable && !table.isSecondary)
    .some(({ table }) => table.scope === "user" || !isSelected);
}

/** The draft has renamed a project's server. `source` is from before that. */
export function renameForBystanders(draft: Draft, source: Workspace, old: string, name: string): void {
  const after = draft.outlook();
  for (const agent of AGENTS) {
    const edits = unlessFailing(() => editsFor(source, after, agent, old, name)) ?? [];
    if (edits.length > 0 && hasOwnServer(source, agent, name))
      draft.notes.add(
        `${agent.title} has its own ${name}, so its switch for ${old} does not follow the rename.`,
      );
    else draft.change({ agent, scope: "project", name }, "exclude", edits);
  }
}
