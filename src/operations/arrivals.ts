import type { Agent } from "../agents/agent.ts";
import type { OwnSetting } from "../agents/encode-verified.ts";
import { isOff } from "../agents/entry.ts";
import { titlesOf } from "../agents/profile.ts";
import { applyEdits } from "../formats/apply.ts";
import { differingFields, isRestriction, toFields } from "../model/fields.ts";
import { type DataObject, valueAt } from "../model/json.ts";
import type { Refusal } from "../model/refusal.ts";
import { narrowed, type Scope, type Server, type ToolFilter } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import { turnOffFor, wouldNotBeCopied } from "../planning/new-readers.ts";
import type { Conflict } from "../planning/outcome.ts";
import { agentOnlyRefusal, restrictionLoss } from "../planning/restrictions.ts";
import { readersOf, serverToEdit } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { ownSettingsOf, settingsLacking } from "./differences.ts";

/*
 * Agents that have a file each in one scope may share a table in another, as Claude Code and Copilot CLI do. A move
 * then makes one entry of several, and gives the server to any reader that did not have it.
 */

/** What a move brings to one table. */
export interface Arrival {
  /** The entries that become one there, in the order of the table's readers. */
  readonly entries: readonly [AgentEntry, ...AgentEntry[]];
  /** The server of each entry, as all the readers of its old table have it. */
  readonly servers: readonly Server[];
  /** The table's readers that bring no entry. */
  readonly newReaders: readonly Agent[];
}

export function arrivalsIn(
  workspace: Workspace,
  moving: readonly AgentEntry[],
  scope: Scope,
  named: readonly Agent[],
): Arrival[] {
  return moving.flatMap((entry): Arrival[] => {
    const readers = readersOf(workspace, entry.agent, scope, entry.name, named);
    const broughtBy = (reader: Agent): AgentEntry[] =>
      reader === entry.agent ? [entry] : moving.filter(({ agent }) => agent === reader);
    const [first, ...others] = readers.flatMap(broughtBy);
    if (first !== entry) return [];
    const entries = [entry, ...others] as const;
    const servers = entries.flatMap((each) => serverToEdit(workspace, each) ?? []);
    return [{ entries, servers, newReaders: readers.filter((reader) => broughtBy(reader).length === 0) }];
  });
}

/** One entry can hide what any of them hid, but it cannot start two servers. */
export function disagreementsIn({ entries, servers }: Arrival): Conflict | undefined {
  const [first, ...others] = servers.map(toFields);
  const isHeldByAll = (field: string): boolean =>
    entries.every(({ agent }) => !agent.dialect.lacks.includes(field));
  const fields = others
    .flatMap((other) => (first ? differingFields(first, other) : []))
    .filter((field) => !isRestriction(field) && isHeldByAll(field));
  if (fields.length === 0) return undefined;
  const { name, scope } = targetOf(entries[0]);
  const versions = entries.map((entry) => ({ agent: entry.agent.id, entry }));
  const hint = "These agents would share one entry. Make them agree first, with `mcpctl sync`.";
  return { name, scope, fields: [...new Set(fields)], versions, hint };
}

/** Refuses an entry that would lose one of its own settings, because the first entry has another value there. */
export function refuseToJoin({ entries: [first, ...others] }: Arrival): Refusal | undefined {
  const contested = others.flatMap((other) => {
    const inBoth = ownSettingsOf(other).filter(({ path }) => valueAt(first.raw, path) !== undefined);
    // The move deals with an off switch by itself.
    const isSwitch = ({ path }: OwnSetting): boolean =>
      ["enabled", "disabled"].includes(path.join(".")) && isOff(other) !== isOff(first);
    return settingsLacking(
      first,
      inBoth.filter((setting) => !isSwitch(setting)),
    );
  });
  if (contested.length === 0) return undefined;
  const titles = titlesOf(others.map(({ agent }) => agent));
  return {
    code: "differs",
    reason: `it would share one entry with ${titles}, but they differ in ${listOf(contested)}; make their files agree first`,
  };
}

/** The first entry, with the restrictions of all and the settings that only the others' agents know. */
export function joinedEntry({ entries, servers }: Arrival): { raw: DataObject; server: Server } {
  const [first, ...others] = entries;
  const raw = first.raw as DataObject;
  const server = servers[0] as Server;
  if (others.length === 0) return { raw, server };
  const settings = others.flatMap(ownSettingsOf).filter(({ path }) => valueAt(raw, path) === undefined);
  const timeout = (key: "toolTimeoutMs" | "startupTimeoutMs"): number | undefined =>
    servers.find((each) => each[key] !== undefined)?.[key];
  return {
    raw: applyEdits(
      raw,
      settings.map((setting) => ({ kind: "set", ...setting })),
    ),
    server: {
      ...server,
      ...servers.reduce<ToolFilter>(narrowed, server),
      toolTimeoutMs: timeout("toolTimeoutMs"),
      startupTimeoutMs: timeout("startupTimeoutMs"),
    },
  };
}

/** Turns the server off in each new reader that would get no copy of it, or refuses where that cannot be done. */
export function restrictNewReaders(draft: Draft, { entries, newReaders }: Arrival, scope: Scope): void {
  const [{ name }] = entries;
  for (const reader of newReaders) {
    const own = draft.workspace.entry(reader, scope, name);
    const cause = own && !isOff(own) && entries.find((entry) => wouldNotBeCopied(entry, own));
    if (!cause || turnOffFor(draft, own, cause)) continue;
    const loss = restrictionLoss([cause]);
    if (loss) draft.skip(targetOf(own), { code: "restriction-lost", reason: loss });
    else if (cause.agentOnlyReason)
      draft.skip(targetOf(own), agentOnlyRefusal(cause.agent, cause.agentOnlyReason));
  }
}
