import type { Agent } from "../agents/agent.ts";
import { namesIn } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { titlesOf } from "../agents/profile.ts";
import { type NextBase, recordCommand, type Touched } from "../base/agreement.ts";
import { tableId } from "../base/base.ts";
import { recordOf } from "../base/record-file.ts";
import { isBaseOfCopy } from "../base/sides.ts";
import { UserError } from "../model/errors.ts";
import type { Scope, SyncedScope } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { Draft } from "../planning/draft.ts";
import { finish } from "../planning/finish.ts";
import { restrictNewReader } from "../planning/new-readers.ts";
import type { Outcome } from "../planning/outcome.ts";
import { awaitsSync } from "../planning/unsynced-renames.ts";
import { awaitsFirstSync, findWithheld } from "../sync/first-sync.ts";
import { finishWithSync, type SyncOptions, type SyncOutcome } from "../sync/plan.ts";
import type { FileEdit } from "../transaction/plan.ts";
import { isKeptOut, readersOf } from "../workspace/shared-tables.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { assertReadable } from "./holders.ts";

/** What one agent has in one scope. */
export interface ScopeSummary {
  readonly scope: Scope;
  readonly isSelected: boolean;
  readonly files: readonly string[];
  /** Undefined when a file cannot be read. */
  readonly servers?: number;
  readonly error?: UserError;
}

export interface AgentSummary {
  readonly agent: Agent;
  readonly isInstalled: boolean;
  readonly scopes: readonly ScopeSummary[];
}

export interface AddAgentsOptions extends SyncOptions {
  readonly scope: SyncedScope;
}

function summarizeScope(workspace: Workspace, agent: Agent, scope: Scope): ScopeSummary {
  const tables = workspace.tables(agent, scope);
  const error = tables.find((table) => table.error)?.error;
  return {
    scope,
    isSelected: workspace.selection.receivers(scope).includes(agent),
    files: [...new Set(tables.map(({ file }) => file.path))],
    servers: error ? undefined : namesIn(tables).length,
    error,
  };
}

/** Every known agent. Local scope has no selection, so it is there only when it holds a server. */
export function summarizeAgents(workspace: Workspace): AgentSummary[] {
  return AGENTS.map((agent) => ({
    agent,
    isInstalled: agent.isInstalled(workspace.host),
    scopes: agent.scopes
      .filter((scope) => scope === "user" || workspace.root)
      .map((scope) => summarizeScope(workspace, agent, scope))
      .filter(({ scope, servers }) => scope !== "local" || servers),
  }));
}

export function recordSelection(
  draft: Draft,
  scope: SyncedScope,
  action: "select" | "deselect",
  agents: readonly Agent[],
  edits: readonly FileEdit[],
): void {
  const { path } = draft.workspace.settingsFile(scope);
  const agent = agents.map(({ id }) => id).join(",");
  draft.changes.push({ name: "agents", agent, scope, action, file: path, edits });
}

/** A returning agent goes back into the pins that it left, or its copies would stay behind for good. */
function rejoinPins(draft: Draft, scope: SyncedScope, joining: readonly Agent[]): void {
  const { workspace } = draft;
  const settings = workspace.settings(scope);
  for (const name of settings.pinnedNames()) {
    const pinned = settings.pinOf(name) ?? [];
    const hasSyncedCopy = (agent: Agent): boolean => {
      const entry = workspace.entry(agent, scope, name);
      const isOwn = entry && readersOf(workspace, agent, scope, name).length === 1;
      return (
        !!isOwn && isBaseOfCopy(recordOf(workspace, scope).baseOf(name).tables.get(tableId(entry.table)))
      );
    };
    const returning = joining.filter((agent) => !pinned.includes(agent) && hasSyncedCopy(agent));
    if (returning.length > 0) draft.pin(scope, name, [...pinned, ...returning]);
  }
  draft.advance();
}

function notePins(draft: Draft, scope: SyncedScope, joining: readonly Agent[]): void {
  const { workspace } = draft;
  const settings = workspace.settings(scope);
  const names = workspace.names({ agents: workspace.selection.receivers(scope), scope });
  const pinned = names.filter((name) =>
    joining.some((agent) => settings.pinOf(name)?.includes(agent) === false),
  );
  if (pinned.length === 0) return;
  const [verb, pronoun] = pinned.length === 1 ? ["is", "it"] : ["are", "them"];
  draft.notes.add(
    `${listOf(pinned)} ${verb} pinned to other agents, so sync leaves ${pronoun} there. \`mcpctl pin\` or \`mcpctl unpin\` changes that.`,
  );
}

/** A copy that sync never saw is no reason to bring a removed server back into the other agents. */
function pinRemovedServers(draft: Draft, scope: SyncedScope, joining: readonly Agent[]): void {
  const { workspace } = draft;
  for (const name of workspace.names({ agents: joining, scope })) {
    const { isRemoved, tables } = recordOf(workspace, scope).baseOf(name);
    if (!isRemoved || workspace.settings(scope).pinOf(name)) continue;
    const entries = workspace.selection
      .receivers(scope)
      .flatMap((agent) => workspace.entry(agent, scope, name) ?? []);
    const holders = entries.map(({ agent }) => agent);
    // Sync itself asks about a copy that it knows.
    const isKnown = entries.every(({ table }) => isBaseOfCopy(tables.get(tableId(table))));
    if (isKnown || holders.some((agent) => !joining.includes(agent))) continue;
    draft.pin(scope, name, holders);
    draft.notes.add(
      `${name} was removed from the other agents, so it stays in ${titlesOf(holders)} alone. \`mcpctl unpin\` shares it again.`,
    );
  }
  draft.advance();
}

/** A draft that has the agents selected, and nothing synced yet. */
export function draftAddAgents(
  workspace: Workspace,
  agents: readonly Agent[],
  options: AddAgentsOptions,
): Draft {
  const { scope } = options;
  // Once selected, an agent whose file cannot be read would stop every sync of the scope.
  assertReadable(workspace, agents, scope);
  const current = workspace.selection.receivers(scope);
  const joining = agents.filter((agent) => !current.includes(agent));
  const draft = new Draft(workspace, options);
  if (joining.length > 0) {
    const edits = workspace.settings(scope).select(current, [...current, ...joining]);
    recordSelection(draft, scope, "select", joining, edits);
    draft.advance();
    for (const agent of joining) restrictNewReader(draft, agent, scope);
    rejoinPins(draft, scope, joining);
    notePins(draft, scope, joining);
    pinRemovedServers(draft, scope, joining);
    for (const { caution } of joining) if (caution) draft.notes.add(caution);
  }
  return draft;
}

/** Here `--scope user` says whose selection is meant, and is no yes to the first sync of all the user's servers. */
export function needsFirstSyncAnswer(workspace: Workspace, options: AddAgentsOptions): boolean {
  return options.scope === "user" && awaitsFirstSync(workspace, { ...options, scope: undefined });
}

/** Selects the agents and syncs their scope, as one plan. */
export function planAddAgents(
  workspace: Workspace,
  agents: readonly Agent[],
  options: AddAgentsOptions,
): SyncOutcome {
  const draft = draftAddAgents(workspace, agents, options);
  if (!needsFirstSyncAnswer(workspace, options)) return finishWithSync(draft, options);
  const withheld = findWithheld(draft.workspace, { ...options, scope: undefined });
  return { ...finish(draft), deletions: [], widenings: [], withheld };
}

/** A pin keeps an agent synced even when it is not selected, so the agent leaves the pins that it shares. */
function leavePins(draft: Draft, scope: SyncedScope, leaving: readonly Agent[]): void {
  const settings = draft.workspace.settings(scope);
  for (const name of settings.pinnedNames()) {
    const pinned = settings.pinOf(name) ?? [];
    const staying = pinned.filter((agent) => !leaving.includes(agent));
    // A pin to the leaving agents alone stays, so that their server does not spread when they return.
    if (staying.length > 0 && staying.length < pinned.length) draft.pin(scope, name, staying);
  }
}

/** What the agents agree on as they part. If one returns, that tells its stale entries from its edits. */
function partingBases(workspace: Workspace, scope: SyncedScope, leaving: readonly Agent[]): NextBase[] {
  const { selection } = workspace;
  const tables = selection.receivers(scope).flatMap((agent) => workspace.tables(agent, scope));
  if (tables.some(({ error }) => error)) return [];
  const parting = workspace
    .names({ agents: leaving, scope })
    .filter((name) => selection.of(scope, name).some((agent) => workspace.entry(agent, scope, name)))
    .map((name): Touched => ({ scope, name, agents: new Set() }));
  return recordCommand(workspace, workspace, parting, (subject) => awaitsSync(workspace, subject));
}

/** Takes the agents out of the selection. Their files stay as they are. */
export function planRemoveAgents(
  workspace: Workspace,
  agents: readonly Agent[],
  scope: SyncedScope,
): Outcome {
  const settings = workspace.settings(scope);
  const current = workspace.selection.receivers(scope);
  // Asking for its tables refuses an agent that lacks the scope, and says which one it has.
  for (const agent of agents) workspace.tables(agent, scope);
  const leaving = agents.filter((agent) => current.includes(agent));
  const staying = current.filter((agent) => !leaving.includes(agent));
  const draft = new Draft(workspace, { agents: staying, scope });
  if (leaving.length === 0) return finish(draft);
  if (staying.length === 0) {
    throw new UserError(
      "no-agent",
      `without ${titlesOf(leaving)}, ${scope} scope would have no agent`,
      "Select another one first, with `mcpctl agents add`.",
    );
  }

  recordSelection(draft, scope, "deselect", leaving, settings.select(current, staying));
  draft.advance();
  leavePins(draft, scope, leaving);
  for (const agent of leaving) {
    const focus = { agents: [agent], scope };
    const names = workspace
      .names(focus)
      .filter(
        (name) => workspace.entries(name, focus).length > 0 && !isKeptOut(workspace, agent, scope, name),
      );
    const kept = names.length > 0 ? `, so it still has ${listOf(names)}` : "";
    draft.notes.add(`${agent.title}'s configuration is left as it is${kept}.`);
  }
  return finish(draft, () => partingBases(workspace, scope, leaving));
}
