import type { Outcome, ServerChange } from "../../planning/outcome.ts";

/** A rename is planned as a removal and an addition in each agent, and is shown as one row. */
export function withRenamesJoined({ changes, renamed }: Outcome): readonly ServerChange[] {
  if (!renamed) return changes;
  const find = (name: string, { agent, scope }: ServerChange): ServerChange | undefined =>
    changes.find((change) => change.name === name && change.agent === agent && change.scope === scope);
  const isPinnedAgain = ({ scope }: ServerChange): boolean =>
    changes.some((change) => change.action === "pin" && change.scope === scope);
  return changes.flatMap((change) => {
    if (change.action === "unpin" && change.name === renamed.from && isPinnedAgain(change)) return [];
    // A pin names its agents where another change names its one agent.
    if (change.action === "pin") return change;
    if (change.action === "remove" && find(renamed.to, change)) return [];
    const removal = change.name === renamed.to ? find(renamed.from, change) : undefined;
    if (removal?.action !== "remove") return change;
    const name = `${renamed.from} -> ${renamed.to}`;
    return { ...change, action: "rename", name, edits: [...removal.edits, ...change.edits] };
  });
}
