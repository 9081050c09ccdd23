import type { Agent } from "../agents/agent.ts";
import { isOff, type ServerTable, toolsBeyond } from "../agents/entry.ts";
import type { Mention } from "../agents/mention.ts";
import { hashesOf, launchKey, tableId } from "../base/base.ts";
import type { BaseRecord } from "../base/record.ts";
import { recordOf } from "../base/record-file.ts";
import type { ScopedName } from "../base/sides.ts";
import { toFields } from "../model/fields.ts";
import { append } from "../model/groups.ts";
import type { SyncedScope } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import { mentionsOf } from "../planning/mentions.ts";
import type { FileEdit } from "../transaction/plan.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { withOldName } from "./renames.ts";

/*
 * A person's own switches and rules go by a server's name, and are in no commit. So a rename that a pull or an editor
 * brings leaves them behind. Only mcpctl's record still knows the old name.
 */

/** An entry that has been renamed since the record, and is held back less for it. */
export interface LeftBehind {
  readonly entry: AgentEntry;
  /** The same entry, as its agent would treat it under the old name. */
  readonly former: AgentEntry;
  /** Say of the new name what the user's own files say of the old. */
  readonly copies: readonly FileEdit[];
}

/** The recorded servers that have gone from a table, by what they launched there. */
function goneFrom(table: ServerTable, record: BaseRecord): Map<string, string[]> {
  const byLaunch = new Map<string, string[]>();
  for (const name of record.names()) {
    if (Object.hasOwn(table.servers, name) || !record.hasServer(name)) continue;
    const hashes = record.baseOf(name).tables.get(tableId(table));
    if (hashes) append(byLaunch, launchKey(hashes), name);
  }
  return byLaunch;
}

function isPersonalSwitchOrRule({ kind, scope }: Mention): boolean {
  return scope !== "project" && (kind === "switch" || kind === "restriction");
}

function leftBehindBy(workspace: Workspace, entry: AgentEntry, oldName: string): LeftBehind[] {
  const { agent, scope, name } = targetOf(entry);
  const before = withOldName(workspace, entry, oldName);
  const former = before.entry(agent, scope, oldName);
  if (!former) return [];
  // A teammate's choice of name must not turn off the user's own server in every project.
  const hasNamesake = scope !== "user" && !!workspace.entry(agent, "user", name)?.server;
  const copies = mentionsOf(before, former)
    .filter((mention) => isPersonalSwitchOrRule(mention) && !(hasNamesake && mention.scope === "user"))
    .map(({ copyFor }) => copyFor(name))
    .filter((copy) => workspace.snapshot.isChangedBy(copy));
  return copies.length > 0 || lossOf(entry, former) ? [{ entry, former, copies }] : [];
}

/** What the agent does with `entry` and did not with `former`, in words. */
function lossOf(entry: AgentEntry, former: AgentEntry): string | undefined {
  if (isOff(entry)) return undefined;
  if (isOff(former)) return `is no longer ${former.state}`;
  const tools = toolsBeyond(entry, former);
  return tools.length > 0 ? `no longer hides ${listOf(tools)}` : undefined;
}

function leftBehindIn(
  workspace: Workspace,
  agent: Agent,
  scope: SyncedScope,
  table: ServerTable,
): LeftBehind[] {
  const record = recordOf(workspace, scope);
  const newNames = Object.keys(table.servers).filter((name) => !record.hasServer(name));
  const gone = newNames.length > 0 ? goneFrom(table, record) : undefined;
  if (!gone?.size) return [];
  return newNames.flatMap((name) => {
    const entry = workspace.entry(agent, scope, name);
    if (entry?.table !== table || !entry.server) return [];
    const oldNames = gone.get(launchKey(hashesOf(toFields(entry.server), record.salt))) ?? [];
    return oldNames.flatMap((oldName) => leftBehindBy(workspace, entry, oldName));
  });
}

export function findLeftBehind(workspace: Workspace, scope: SyncedScope): LeftBehind[] {
  return workspace.selection
    .receivers(scope)
    .flatMap((agent) =>
      workspace.tables(agent, scope).flatMap((table) => leftBehindIn(workspace, agent, scope, table)),
    );
}

export function concerns({ entry, former }: LeftBehind, { scope, name }: ScopedName): boolean {
  return scope === entry.table.scope && (name === entry.name || name === former.name);
}

/** The old switches and rules stay, since another branch may still have the old name. */
export function carryLeftBehind(draft: Draft, found: readonly LeftBehind[]): void {
  if (found.length === 0) return;
  draft.advance();
  for (const { entry, former, copies } of found) {
    draft.change(targetOf(entry), isOff(former) ? "disable" : "restrict", copies);
    if (copies.length > 0)
      draft.notes.add(`${former.name} was renamed ${entry.name}, so your own switches and rules follow it.`);
  }
  const after = draft.advance();
  for (const { entry, former } of found) {
    const { agent, scope, name } = targetOf(entry);
    const loss = lossOf(after.entry(agent, scope, name) ?? entry, former);
    if (loss)
      draft.notes.add(
        `Since ${former.name} was renamed ${name}, it ${loss} in ${agent.title}. Set that again.`,
      );
  }
}
