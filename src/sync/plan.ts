import type { Agent } from "../agents/agent.ts";
import { withAgentOnly } from "../base/agent-only.ts";
import type { NextBase } from "../base/agreement.ts";
import { recordOf } from "../base/record-file.ts";
import type { Scope } from "../model/server.ts";
import { Draft } from "../planning/draft.ts";
import { finish } from "../planning/finish.ts";
import { restrictNewServers } from "../planning/new-readers.ts";
import type { Outcome } from "../planning/outcome.ts";
import { findUnsyncedRenames } from "../planning/unsynced-renames.ts";
import type { Workspace } from "../workspace/workspace.ts";
import {
  type Drift,
  localScopeNotes,
  type Questions,
  questionsIn,
  scopesToSync,
  syncScopes,
} from "./drift.ts";
import { findWithheld, recordAnswer } from "./first-sync.ts";
import { type Carried, carryLeftBehind } from "./left-behind.ts";
import { noteUnsharedRestrictions, type ScopeSync, type SyncOptions, syncScope } from "./scope-sync.ts";
import { nextBase } from "./server-sync.ts";

export type { SyncOptions };

export interface SyncOutcome extends Outcome, Questions {
  /** What the first sync of user scope would do, when the user has not agreed to it. */
  readonly withheld?: Drift;
}

function nextBases(before: Workspace, after: Workspace, { results, inStep }: ScopeSync): NextBase[] {
  const moved = [...results].flatMap(([comparison, result]) => {
    const { scope, name, entries, deleters } = comparison;
    // Nothing is merged for such a server, but its name must be on record.
    const isAgentOnly = deleters.length === 0 && entries.every(({ agentOnlyReason }) => agentOnlyReason);
    const base = nextBase(after, comparison, result) ?? (isAgentOnly ? comparison.base : undefined);
    return base ? [{ scope, name, base: withAgentOnly(after, comparison, base) }] : [];
  });
  const unmoved = inStep().map((next) => ({ ...next, base: withAgentOnly(before, next, next.base) }));
  return [...unmoved, ...moved];
}

/** Adds a sync to the draft's changes, and finishes it. */
export function finishWithSync(draft: Draft, options: SyncOptions): SyncOutcome {
  const { workspace } = draft;
  const withheld = findWithheld(workspace, options);
  const scopes = scopesToSync(workspace, options.scope);
  const mayWrite = (agent: Agent): boolean => options.agents?.includes(agent) ?? true;
  const carried = new Map<Scope, Carried>();
  const results = syncScopes(draft, scopes, (scope) => {
    if (scope === "project" || !withheld) {
      carried.set(scope, carryLeftBehind(draft, scope, mayWrite));
      return syncScope(draft, scope, options, recordOf(workspace, scope).names());
    }
    // A rename stays unrecorded, so that the first sync of this scope still sees it.
    const names = findUnsyncedRenames(workspace, scope).map(({ entry }) => entry.name);
    carried.set(scope, { names, unrecorded: names });
    // The other servers that are in step are still recorded, so that a later deletion is known for one.
    return { ...syncScope(new Draft(workspace), scope, options), members: [], results: new Map() };
  });
  const readers = results.has("project") ? workspace.selection.receivers("project") : [];
  // A renamed server is new to the record alone.
  const mayBeNew = (name: string): boolean =>
    (options.names?.includes(name) ?? true) && !carried.get("project")?.names.includes(name);
  for (const reader of readers.filter(mayWrite)) restrictNewServers(draft, reader, mayBeNew);
  // Only now is it known in which readers a guarded server stays on.
  for (const { members } of results.values())
    for (const member of members) noteUnsharedRestrictions(draft, member);
  if (options.scope !== "user") for (const note of localScopeNotes(workspace)) draft.notes.add(note);

  const outcome = finish(draft, (after) =>
    [...results.values()]
      .flatMap((scope) => nextBases(workspace, after, scope))
      .filter(({ scope, name }) => !carried.get(scope)?.unrecorded.includes(name)),
  );
  const bookkeeping = [
    ...outcome.bookkeeping,
    ...(results.has("user") ? recordAnswer(workspace, options) : []),
  ];
  return { ...outcome, ...questionsIn(results), bookkeeping, withheld };
}

export function planSync(workspace: Workspace, options: SyncOptions = {}): SyncOutcome {
  return finishWithSync(new Draft(workspace, options), options);
}
