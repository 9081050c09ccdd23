import { UserError } from "../model/errors.ts";
import type { Message } from "../model/message.ts";
import type { Scope, SyncedScope } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { Draft } from "../planning/draft.ts";
import type { Outcome } from "../planning/outcome.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type ScopeSync, type SyncOptions, syncScope } from "./scope-sync.ts";
import type { Deletion } from "./server-sync.ts";
import type { Widening } from "./widening.ts";

/** What waits for the user's word. */
export interface Questions {
  readonly deletions: readonly Deletion[];
  readonly widenings: readonly Widening[];
}

/** What a sync would do. */
export interface Drift extends Questions, Pick<Outcome, "changes" | "conflicts" | "skipped" | "errors"> {
  /** The scopes that the errors keep from being compared. */
  readonly unjudged: readonly Scope[];
}

export function scopesToSync({ root }: Workspace, scope: Scope | undefined): SyncedScope[] {
  if (scope === "local")
    throw new UserError("unsupported", "local scope is private and is never synced", [
      "Use",
      { step: "use-scope", scopes: ["project", "user"] },
      ".",
    ]);
  if (scope) return [scope];
  return root ? ["user", "project"] : ["user"];
}

/** A scope with a file that cannot be read is left out of the result, and the others go on. */
export function syncScopes(
  draft: Draft,
  scopes: readonly SyncedScope[],
  sync: (scope: SyncedScope) => ScopeSync,
): Map<SyncedScope, ScopeSync> {
  const results = new Map<SyncedScope, ScopeSync>();
  for (const scope of scopes) {
    try {
      // Codex merges a project's entry over the user's, so the project must see the user scope's changes.
      draft.advance();
      const result = draft.withDeferred(() => sync(scope));
      results.set(scope, result);
    } catch (error) {
      if (!(error instanceof UserError) || !error.position) throw error;
      draft.errors.push(error);
    }
  }
  return results;
}

export function questionsIn(scopes: ReadonlyMap<SyncedScope, ScopeSync>): Questions {
  const all = [...scopes.values()].flatMap(({ results }) => [...results.values()]);
  return {
    deletions: all.flatMap(({ deletion }) => deletion ?? []),
    widenings: all.flatMap(({ reconciled }) => reconciled?.widening ?? []),
  };
}

/** What a sync would do, for commands that only report it. */
export function findDrift(workspace: Workspace, options: SyncOptions = {}): Drift {
  const draft = new Draft(workspace, options);
  const scopes = scopesToSync(workspace, options.scope);
  const results = syncScopes(draft, scopes, (scope) => syncScope(draft, scope, options));
  const { changes, conflicts, skipped, errors } = draft;
  const unjudged = scopes.filter((scope) => !results.has(scope));
  return { changes, conflicts, skipped, errors, unjudged, ...questionsIn(results) };
}

/** An agent's own `mcp add` may put a server into local scope, where people then expect a sync to find it. */
export function localScopeNotes(workspace: Workspace): Message[] {
  return workspace.selection
    .inView()
    .filter(({ scopes }) => workspace.root && scopes.includes("local"))
    .flatMap((agent): Message[] => {
      const names = workspace.names({ agents: [agent], scope: "local" });
      const unshared = names.filter((name) => workspace.entries(name, { scope: "project" }).length === 0);
      if (unshared.length === 0) return [];
      const [name = "", verb] = unshared.length === 1 ? [unshared[0], "is"] : ["<name>", "are"];
      const fact = `${listOf(unshared)} ${verb} in ${agent.title}'s local scope, which is never synced.`;
      return [[fact, { step: "move-to-project", name }]];
    });
}
