import type { ServerTable } from "../agents/entry.ts";
import { type NextBase, recordCommand, storeBase } from "../base/agreement.ts";
import { forgetLostEntries } from "../base/recreated.ts";
import { UserError } from "../model/errors.ts";
import type { Message } from "../model/message.ts";
import type { Server } from "../model/server.ts";
import { newlyHiddenFileNotes } from "../workspace/hidden-files.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { addOnNotes } from "./add-on-guard.ts";
import { bystanderNotes } from "./bystanders.ts";
import type { Draft } from "./draft.ts";
import { planFallbacks } from "./fallbacks.ts";
import {
  filtersToKeep,
  gainedTables,
  overrideNotes,
  repeatedEntries,
  type SecondaryTable,
  secondaryTables,
  stoppedBy,
} from "./gained-tables.ts";
import { isSeenByAgents, nextSteps } from "./next-steps.ts";
import type { Outcome } from "./outcome.ts";
import { targetOf } from "./target.ts";
import { assertNoRenameIsLost, mustStayUnrecorded } from "./unsynced-renames.ts";
import { withUpkeep } from "./upkeep.ts";

/*
 * What every command does once its own changes are drafted: the edits that those call for in other files,
 * the checks of the whole, the notes, and the record for sync.
 */

/** Leaves the draft's workspace with every change made. */
function keepFallbacksOut(draft: Draft, coversAll: boolean): void {
  const { changes } = draft;
  const planned = planFallbacks(draft.advance(), draft.policy, draft, coversAll);
  for (const { agent, name, action, edits } of planned) {
    // The edits join the change that causes them, where the agent has one.
    const index = changes.findIndex(
      (change) =>
        isSeenByAgents(change) &&
        change.agent === agent.id &&
        change.scope === "project" &&
        change.name === name,
    );
    const cause = changes[index];
    if (cause) changes[index] = { ...cause, edits: [...cause.edits, ...edits] };
    else draft.change({ agent, scope: "project", name }, action, edits);
  }
  if (planned.length > 0) draft.advance();
}

function rewrite(draft: Draft, entries: readonly [AgentEntry, Server][]): void {
  for (const [entry, server] of entries) draft.put(targetOf(entry), server);
  if (entries.length > 0) draft.advance();
}

/** An agent that reads one more table because of the changes keeps its servers as they were. Returns those tables. */
function settleGainedTables(draft: Draft): SecondaryTable[] {
  const { original, changes } = draft;
  const editsProject = changes.some(({ scope }) => scope === "project");
  const gained = editsProject ? gainedTables(original, draft.workspace) : [];
  rewrite(draft, filtersToKeep(draft.workspace, gained));
  rewrite(draft, repeatedEntries(draft.workspace, gained, draft.touched));
  const stopped = stoppedBy(original, draft.workspace, gained, changes);
  for (const { entry, edits, note } of stopped) {
    draft.notes.add(note);
    draft.change(targetOf(entry), "enable", edits);
  }
  if (stopped.length > 0) draft.advance();
  return gained;
}

function explanationsOf(draft: Draft, secondary: readonly SecondaryTable[]): Message[] {
  const { original, workspace: after, changes } = draft;
  const all = new Set([
    ...draft.notes,
    ...overrideNotes(after, secondary),
    ...draft.launcherNotes.sentences(),
    ...original.selection.notesOnUnknownAgents(),
    ...bystanderNotes(draft),
    ...addOnNotes(original, after, changes),
    ...newlyHiddenFileNotes(after, changes),
  ]);
  return [...all];
}

/** A write must not leave a file that the next command refuses, as one with too many servers. */
function assertStillReadable(before: ServerTable, { error, file }: ServerTable): void {
  if (before.error || error?.position?.file !== file.path) return;
  throw new UserError(
    error.code,
    `nothing was written, because with this change ${error.message}`,
    error.hint,
    error.position,
  );
}

function basesOfTouched({ original, workspace: after, touched }: Draft): NextBase[] {
  return recordCommand(original, after, touched, (subject) => mustStayUnrecorded(original, after, subject));
}

/** A command about every server gives `remember`, in place of the usual record of what the agents now agree on. */
export function finish(draft: Draft, remember?: (after: Workspace) => NextBase[]): Outcome {
  const { original, policy, changes, skipped, conflicts, errors } = draft;
  const coversAll = remember !== undefined;
  keepFallbacksOut(draft, coversAll);
  const gained = settleGainedTables(draft);

  const after = draft.workspace;
  const coversProject = coversAll && after.root && policy.scope !== "user";
  const explanations = explanationsOf(draft, coversProject ? secondaryTables(after) : gained);
  for (const { scope, agents } of draft.touched) {
    for (const agent of agents) assertStillReadable(original.table(agent, scope), after.table(agent, scope));
  }
  if (!coversAll) assertNoRenameIsLost(original, after, draft.touched, changes);
  const agreed = remember?.(after) ?? basesOfTouched(draft);
  const bases = forgetLostEntries(original, after, changes, agreed);
  return withUpkeep(after, policy, {
    changes,
    skipped,
    conflicts,
    errors,
    explanations,
    notes: [...explanations, ...nextSteps(original, after, draft)],
    bookkeeping: bases.flatMap((base) => storeBase(original, base)),
  });
}

/** The outcome of a command that does all or nothing, and cannot do all. */
export function abandon({ skipped, conflicts, errors }: Draft): Outcome {
  return { changes: [], bookkeeping: [], skipped, conflicts, errors, notes: ["Nothing was changed."] };
}
