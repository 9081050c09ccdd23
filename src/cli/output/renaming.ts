import { isSeenByAgents } from "../../planning/next-steps.ts";
import type { Outcome, ServerChange } from "../../planning/outcome.ts";

/** A rename is planned as a removal and an addition in each agent, and is shown as one row. */
export function withRenamesJoined({ changes, renamed }: Outcome): readonly ServerChange[] {
  if (!renamed) return changes;
  const under = (name: string, { agent, scope }: ServerChange): ServerChange[] =>
    changes
      .filter(isSeenByAgents)
      .filter((change) => change.name === name && change.agent === agent && change.scope === scope);
  const isPinnedAgain = ({ scope }: ServerChange): boolean =>
    changes.some((change) => change.action === "pin" && change.scope === scope);
  return changes.flatMap((change) => {
    if (change.action === "unpin" && change.name === renamed.from && isPinnedAgain(change)) return [];
    const [old, next] = [under(renamed.from, change), under(renamed.to, change)];
    const steps = [...old, ...next];
    if (!steps.includes(change) || old[0]?.action !== "remove" || next.length === 0) return change;
    if (change !== next[0]) return [];
    // A later step may have changed a field, which the row then shows.
    const { before, after } = next.findLast((step) => step.after) ?? change;
    const name = `${renamed.from} -> ${renamed.to}`;
    const edits = steps.flatMap((step) => step.edits);
    return { ...change, action: "rename", name, edits, before, after };
  });
}
