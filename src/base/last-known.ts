import { hasIndex } from "../system/reflog.ts";
import { writersOf } from "../workspace/shared-tables.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Base, type Hashes, tableId } from "./base.ts";
import { historyOf } from "./history.ts";
import { recordOf } from "./record-file.ts";
import type { ScopedName } from "./sides.ts";
import { stateIn, Timeline } from "./timeline.ts";

type Tables = Pick<Base, "tables">;

function lastCommitted(workspace: Workspace, subject: ScopedName, salt: string): Tables | undefined {
  const { scope, name } = subject;
  const history = historyOf(workspace, scope);
  if (!history || !hasIndex(history.repository)) return undefined;
  const agents = writersOf(workspace, workspace.selection.of(scope, name), scope, name);
  const now = stateIn(workspace, subject, agents, [], salt);
  const tables = new Map<string, Hashes>();
  for (const [agent, entry] of new Timeline(history, subject, agents, [], salt).lastHeld(now) ?? []) {
    if (typeof entry !== "string") tables.set(tableId(workspace.tableFor(agent, scope, name)), entry);
  }
  return { tables };
}

/**
 * What a server was in the tables that may since have lost it: by the record or, if this machine never recorded it
 * and no agent has it, by git's history. Undefined if it was removed on purpose.
 */
export function lastKnownBase(workspace: Workspace, subject: ScopedName): Tables | undefined {
  const { scope, name } = subject;
  const record = recordOf(workspace, scope);
  const base = record.baseOf(name);
  if (base.moment) return base.isRemoved ? undefined : base;
  if (workspace.entries(name, { scope }).length > 0) return undefined;
  return workspace.once(`last committed ${scope} ${name}`, () =>
    lastCommitted(workspace, subject, record.salt),
  );
}
