import type { Agent } from "../agents/agent.ts";
import { isOff } from "../agents/entry.ts";
import { titlesOf } from "../agents/profile.ts";
import type { Message } from "../model/message.ts";
import type { Refusal } from "../model/refusal.ts";
import { canBeOffAlone, isKeptOut, ownersOf, readersOf, readsTable } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import type { Target } from "./target.ts";

/**
 * Refuses to remove an entry that an agent which is not `leaving` would lose too. The `joining` agents are to have
 * the server, even if they are not selected or were kept out.
 */
export function refuseToRemove(
  workspace: Workspace,
  { agent, scope, name }: Target,
  entry: AgentEntry,
  leaving: readonly Agent[],
  joining: readonly Agent[],
): Refusal | undefined {
  const readers = readersOf(workspace, agent, scope, name, joining);
  const unselected = ownersOf(workspace, entry).filter((owner) => !readers.includes(owner));
  const passesItOver = (reader: Agent): boolean => isKeptOut(workspace, reader, scope, name);
  const hasIt = (reader: Agent): boolean =>
    readsTable(workspace, reader, scope, entry.table) && (joining.includes(reader) || !passesItOver(reader));
  const staying = [...readers, ...unselected].filter((reader) => !leaving.includes(reader) && hasIt(reader));
  if (staying.length === 0) return undefined;

  const reason = `${titlesOf(staying)} would lose it too, since it reads the same file`;
  const owner = unselected.find((other) => staying.includes(other));
  const waysOut: Message[] = [];
  if (owner) waysOut.push(`; after \`mcpctl agents add ${owner.id}\`, it can go from both`);
  // The entry's switch spares a reader that is kept out only until that reader joins.
  if (!isOff(entry) && !staying.some(passesItOver) && canBeOffAlone(workspace, entry, staying))
    waysOut.push([";", { step: "disable", name, agent: agent.id, scope }]);
  return { code: "shared-table", reason: [reason, waysOut] };
}
