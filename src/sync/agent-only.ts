import { filterInEffect, isOff } from "../agents/entry.ts";
import type { Side } from "../base/sides.ts";
import { isBridge } from "../bridge/registration.ts";
import { differingFields, type Fields, fromFields, isLaunchField, toFields } from "../model/fields.ts";
import { type Value, valueAt } from "../model/json.ts";
import type { Message } from "../model/message.ts";
import {
  hidesTools,
  NO_FILTER,
  narrowed,
  type Server,
  type ToolFilter,
  toolsUncovered,
} from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import type { AgentEntry } from "../workspace/workspace.ts";
import type { Comparison } from "./comparison.ts";
import { publishingOf } from "./ignored-files.ts";
import { type Widening, wideningOf } from "./widening.ts";

/*
 * An entry that works in one agent only takes no part in the merge, and has no base to tell whose edit a difference
 * is. Restrictions go both ways. Any other difference is a skip, until the user says that another agent wins.
 */

/** What an agent fills in itself, as `${input:key}`, `{file:path}` and `%NAME%`. mcpctl reads it as text. */
const AGENTS_OWN_REFERENCE = /\$\{|\{(?:file|env):|%\w+%/;

export interface FollowOptions {
  /** The user has chosen another agent's entry. */
  readonly hasWinner: boolean;
  readonly allowsWidening: (widening: Widening) => boolean;
}

function isFilledIn(value: unknown): boolean {
  return AGENTS_OWN_REFERENCE.test(JSON.stringify(value ?? ""));
}

/** Whether a field that an entry lacks may reach the server by a setting of its agent's own. */
function mayComeOtherwise(field: string, raw: Value): boolean {
  if (field.startsWith("env.")) return valueAt(raw, ["envFile"]) !== undefined;
  if (field.startsWith("headers.") && valueAt(raw, ["headersHelper"]) !== undefined) return true;
  return field === "headers.authorization";
}

function mayMeanSameArguments(own: readonly unknown[], others: readonly unknown[]): boolean {
  const mayMeanSame = (arg: unknown, index: number): boolean =>
    isFilledIn(arg) || JSON.stringify(arg) === JSON.stringify(others[index]);
  return own.length === others.length && own.every(mayMeanSame);
}

/** The fields in which the entry differs, as far as anybody but its agent can tell. Each agent logs in its own way. */
function contradictions(own: Fields, raw: Value, merged: Fields): string[] {
  return differingFields(own, merged).filter((field) => {
    if (!isLaunchField(field) || field.startsWith("oauth.") || field === "sharedLogin") return false;
    const [mine, theirs] = [own.get(field)?.value, merged.get(field)?.value];
    if (mine === undefined) return !mayComeOtherwise(field, raw);
    if (field === "args" && theirs) return !mayMeanSameArguments(mine as unknown[], theirs as unknown[]);
    return !isFilledIn(mine);
  });
}

/** The fields in which such an entry is not the `merged` server. */
export function differencesFrom({ server, raw }: AgentEntry, merged: Server): string[] {
  // The bridge's entry for a desktop agent holds values where the others hold references.
  if (!server || (isBridge(server) && isBridge(merged))) return [];
  return contradictions(toFields(server), raw, toFields(merged));
}

/** Such an entry's server with the `merged` values where they differ. Undefined if it would lose what only its agent knows. */
export function withValuesOf(entry: AgentEntry, merged: Server): Server | undefined {
  if (!entry.server) return undefined;
  const own = toFields(entry.server);
  const differing = differencesFrom(entry, merged);
  if (differing.some((field) => field === "transport" || isFilledIn(own.get(field)?.value))) return undefined;
  const arriving = [...toFields(merged)].filter(([field]) => differing.includes(field));
  const staying = [...own].filter(([field]) => !differing.includes(field));
  return fromFields(new Map([...staying, ...arriving]));
}

/** What those entries hide that are the merged server but for a setting of their own. */
export function filterOfAgentOnly(entries: readonly AgentEntry[], merged: Server): ToolFilter {
  return entries
    .filter((entry) => entry.agentOnlyReason && !isOff(entry) && differencesFrom(entry, merged).length === 0)
    .map(({ server }) => server)
    .reduce(narrowed, NO_FILTER);
}

/** The server that an entry which differs is to have, or why it must wait. */
function overruled(
  { workspace }: Draft,
  comparison: Comparison,
  entry: AgentEntry,
  merged: Server,
  { hasWinner, allowsWidening }: FollowOptions,
): { server: Server } | { reason: Message } {
  const { scope, name, sides } = comparison;
  const { agent, agentOnlyReason, server: before } = entry;
  const differing = differencesFrom(entry, merged);
  const cause = `it differs there in ${listOf(differing)}, and is not merged because ${agentOnlyReason};`;
  const server = withValuesOf(entry, merged);
  if (!server || !before) return { reason: `${cause} make the entries agree, or rename one` };
  if (!hasWinner) return { reason: [cause, { step: "overrule", agent: (sides[0] as Side).entry.agent.id }] };

  const arriving = new Map([...toFields(server)].filter(([field]) => differing.includes(field)));
  const publishing = publishingOf(workspace, comparison, agent, arriving);
  const reason = wideningOf({ entry, fields: toFields(before) }, server, publishing);
  if (!reason || allowsWidening({ scope, name, server, affected: [{ agent, before, reason }] }))
    return { server };
  return { reason: [`it would ${reason};`, { step: "allow-widening" }] };
}

export function followMerge(
  draft: Draft,
  comparison: Comparison,
  entry: AgentEntry,
  merged: Server,
  options: FollowOptions,
): void {
  const { server, agentOnlyReason } = entry;
  if (!agentOnlyReason || entry.state === "invalid" || isOff(entry)) return;
  const target = targetOf(entry);
  const isLooser = hidesTools(merged) && toolsUncovered(merged, filterInEffect(entry)).length > 0;
  if (!server) {
    const reason = `it is less restricted there, and cannot be rewritten because ${agentOnlyReason}`;
    if (isLooser) draft.skip(target, { code: "restriction-lost", reason });
    return;
  }

  const differs = differencesFrom(entry, merged).length > 0;
  const result = differs ? overruled(draft, comparison, entry, merged, options) : { server };
  if ("reason" in result) draft.skip(target, { code: "agent-only", reason: result.reason });
  const wanted = "server" in result ? result.server : server;
  if (isLooser) draft.put(target, { ...wanted, ...narrowed(wanted, merged) });
  else if (wanted !== server) draft.put(target, wanted);
}
