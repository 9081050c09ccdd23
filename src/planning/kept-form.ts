import type { Agent } from "../agents/agent.ts";
import { type EncodedEntry, fieldsIn, type PreviousEntry } from "../agents/encode-verified.ts";
import type { ServerTable } from "../agents/entry.ts";
import { interpret } from "../agents/files.ts";
import { AGENTS } from "../agents/index.ts";
import { unlessFailing } from "../model/errors.ts";
import { differingFields, isRestriction } from "../model/fields.ts";
import { ownVariablesInArguments, type Server, toolsUncovered } from "../model/server.ts";
import { readsTable } from "../workspace/shared-tables.ts";
import type { Workspace } from "../workspace/workspace.ts";

/*
 * A project's launcher entry may be all that restricts an unselected reader of its file, or that keeps the file
 * readable to it. Only the entry tells: what is installed differs between the machines that share the file.
 */

/** Whether the reader gets something from the entry as it stands that it would not get from `next`. */
function wouldLose({ dialect }: Agent, existing: PreviousEntry, server: Server, next: EncodedEntry): boolean {
  const [before, after] = [interpret(dialect, existing.raw), interpret(dialect, next.raw)];
  if (!before.server || !existing.server) return false;
  if (!after.server || dialect.limitation?.(next.native, "project")) return true;
  if (dialect.ownVariableBecomes && ownVariablesInArguments(next.native).length > 0) return true;
  const had = fieldsIn(dialect, before.server);
  const missedBefore = differingFields(had, fieldsIn(dialect, existing.server));
  const missed = differingFields(fieldsIn(dialect, after.server), fieldsIn(dialect, server));
  // A list of its own that still hides more is brought into line when the entry is written.
  const offersMore = toolsUncovered(server, after.server).length > 0;
  return missed
    .filter((field) => offersMore || !isRestriction(field))
    .some((field) => had.has(field) && !missedBefore.includes(field));
}

/** mcpctl writes no rules for an unselected agent, so the entry must hide what those would. */
function withoutRules(agent: Agent): Agent {
  const { dialect } = agent;
  return dialect.spellExclusion ? { ...agent, dialect: { ...dialect, canExclude: () => false } } : agent;
}

/** The agents beyond the `readers` that `next` would serve worse than the entry does, as they are to be encoded for. */
export function dependentReaders(
  workspace: Workspace,
  { table, entry }: { table: ServerTable; entry?: PreviousEntry },
  readers: readonly Agent[],
  server: Server,
  next: EncodedEntry,
): Agent[] {
  if (!entry?.launcher || table.scope !== "project") return [];
  return AGENTS.filter((agent) => !readers.includes(agent) && wouldLose(agent, entry, server, next))
    .filter((agent) => unlessFailing(() => readsTable(workspace, agent, "project", table)))
    .map(withoutRules);
}
