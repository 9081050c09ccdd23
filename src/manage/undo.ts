import { planUndo as planReversal } from "../store/undo.ts";
import type { Outcome } from "../workspace/outcome.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Takes back the command with this id, or the latest one. */
export function planUndo({ host, snapshot }: Workspace, id: number | undefined): Outcome {
  const { title, refused, ...plan } = planReversal(host, snapshot, id);
  const extent = refused.length > 0 ? "part of " : "";
  const notes =
    plan.changes.length > 0 ? [`Undid ${extent}\`${title}\`. Restart the agents to load the change.`] : [];
  return { ...plan, skipped: refused, conflicts: [], errors: [], notes };
}
