import type { Agent } from "../agents/agent.ts";
import { locate } from "../agents/files.ts";
import { UserError } from "../model/errors.ts";
import { differingFields, type Fields, toFields } from "../model/fields.ts";
import type { Scope } from "../model/server.ts";
import { Draft, type WritePolicy } from "../workspace/draft.ts";
import type { Outcome } from "../workspace/outcome.ts";
import type { Selection, Workspace } from "../workspace/workspace.ts";
import { type Deletion, ServerSync } from "./server-sync.ts";

export interface Subject {
  readonly scope: Scope;
  readonly name: string;
}

/** Named agents are the ones written. Every agent that a server belongs in is read. */
export interface SyncOptions extends Selection, WritePolicy {
  readonly names?: readonly string[];
  readonly from?: Agent;
  readonly prefer?: (subject: Subject) => Agent | undefined;
  readonly prune?: (subject: Subject) => boolean;
}

export interface SyncOutcome extends Outcome {
  readonly deletions: readonly Deletion[];
}

/** The server's fields, if every agent has it natively and means the same by it. */
function fieldsInStep(
  workspace: Workspace,
  { scope, name }: Subject,
  agents: readonly Agent[],
): Fields | undefined {
  const [first, ...others] = agents.map((agent) => {
    const entry = workspace.entry(agent, scope, name);
    return entry?.server && !entry.launcher && entry.state !== "invalid" ? toFields(entry.server) : undefined;
  });
  return first && others.every((fields) => fields && differingFields(first, fields).length === 0)
    ? first
    : undefined;
}

/** A report needs no new base, so it need not read the old one for the servers that are in step. */
type Purpose = "write" | "report";

function syncScope(
  draft: Draft,
  scope: "project" | "user",
  options: SyncOptions,
  purpose: Purpose,
): ServerSync[] {
  const { workspace } = draft;
  const { from, agents: named } = options;
  const unusual = [...(named ?? []), ...(from ? [from] : [])].filter((agent) => agent.scopes.includes(scope));
  const inScope = [...new Set([...workspace.defaultAgents(scope), ...unusual])];
  const settings = workspace.settings(scope);
  const remembered = purpose === "write" ? workspace.base(scope).names() : [];
  const names = options.names ?? [
    ...new Set([...workspace.names({ agents: inScope, scope }), ...remembered]),
  ];
  const belongings = names.map((name) => ({
    name,
    agents: settings.pinOf(name) ? workspace.agentsFor(scope, name) : inScope,
  }));

  // An unreadable file may hold a restriction or a deletion, so nothing in its scope can be judged.
  for (const agent of new Set([...inScope, ...belongings.flatMap(({ agents }) => agents)])) {
    const { error } = workspace.source(agent, scope);
    if (error) throw error;
    for (const problem of workspace.configuration(agent).problems) {
      if (problem.kind === "refused" && problem.scope === scope)
        draft.notes.add(`${locate(problem.error)}. ${problem.error.hint}`);
    }
  }
  return belongings.flatMap(({ name, agents }) => {
    const agreed = fieldsInStep(workspace, { scope, name }, agents);
    if (agreed && (purpose === "report" || workspace.base(scope).holds(name, agreed, agents))) return [];
    const sync = new ServerSync(draft, scope, name, {
      agents,
      from,
      mayWrite: (agent) => named?.includes(agent) ?? true,
      prefer: options.prefer?.({ scope, name }),
      prune: options.prune?.({ scope, name }) ?? false,
    });
    sync.plan();
    return sync;
  });
}

function scopesToSync({ root }: Workspace, scope: Scope | undefined): ("project" | "user")[] {
  if (scope === "local")
    throw new UserError("local scope is private and is never synced", "Use --scope project or user.");
  if (scope) return [scope];
  return root ? ["user", "project"] : ["user"];
}

function syncScopes(
  draft: Draft,
  options: SyncOptions,
  purpose: Purpose,
): { syncs: ServerSync[]; unjudged: Scope[] } {
  const unjudged: Scope[] = [];
  const syncs = scopesToSync(draft.workspace, options.scope).flatMap((scope) => {
    try {
      // Codex merges a project's entry over the user's, so the project must see the user scope's changes.
      draft.advance();
      return syncScope(draft, scope, options, purpose);
    } catch (error) {
      if (!(error instanceof UserError) || !error.position) throw error;
      draft.errors.push(error);
      unjudged.push(scope);
      return [];
    }
  });
  return { syncs, unjudged };
}

export function planSync(workspace: Workspace, options: SyncOptions = {}): SyncOutcome {
  const draft = new Draft(workspace, options);
  const { syncs } = syncScopes(draft, options, "write");
  for (const scope of new Set(syncs.map((sync) => sync.scope))) workspace.base(scope).assertUsable();
  const outcome = draft.finish((after) => syncs.flatMap((sync) => sync.bookkeeping(after)));
  return { ...outcome, deletions: syncs.flatMap(({ deletion }) => deletion ?? []) };
}

export interface Drift
  extends Pick<SyncOutcome, "changes" | "conflicts" | "skipped" | "deletions" | "errors"> {
  /** The scopes that the errors keep from being compared. */
  readonly unjudged: readonly Scope[];
}

/** What a sync would do, for commands that only report it. */
export function findDrift(workspace: Workspace, options: SyncOptions = {}): Drift {
  const draft = new Draft(workspace, options);
  const { syncs, unjudged } = syncScopes(draft, options, "report");
  const deletions = syncs.flatMap(({ deletion }) => deletion ?? []);
  const { changes, conflicts, skipped, errors } = draft;
  return { changes, conflicts, skipped, errors, deletions, unjudged };
}
