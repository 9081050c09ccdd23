import type { Focus, Workspace } from "../workspace/workspace.ts";
import type { Outcome } from "./outcome.ts";

/** Adds the upkeep of each agent that the command changes, or is about in this project. */
export function withUpkeep(after: Workspace, { agents, scope }: Focus, outcome: Outcome): Outcome {
  let { changes, bookkeeping, notes, previewNotes } = outcome;
  for (const agent of after.selection.inView()) {
    const isInFocus = scope !== "user" && (agents?.includes(agent) ?? after.selection.isUsedInProject(agent));
    if (!agent.upkeep || !(isInFocus || changes.some((change) => change.agent === agent.id))) continue;
    const upkeep = agent.upkeep(after, changes);
    changes = upkeep.changes;
    bookkeeping = [...bookkeeping, ...upkeep.bookkeeping];
    notes = [...notes, ...upkeep.notes];
    previewNotes = new Map([...(previewNotes ?? []), ...(upkeep.previewNotes ?? [])]);
  }
  return { ...outcome, changes, bookkeeping, notes, previewNotes };
}
