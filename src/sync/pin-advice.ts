import type { ScopedName } from "../base/sides.ts";
import type { Advice } from "../model/message.ts";
import { readersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";

/** The pin that leaves these entries where they are. It names all their readers, since no pin can part those. */
export function pinToHolders(
  workspace: Workspace,
  { scope, name }: ScopedName,
  entries: readonly AgentEntry[],
): Advice {
  const readers = entries.flatMap(({ agent }) => readersOf(workspace, agent, scope, name));
  const ids = new Set(readers.map(({ id }) => id));
  return { step: "pin", name, agents: [...ids], scope };
}
