import { filterInEffect, isOff } from "../agents/entry.ts";
import { isBridge } from "../bridge/registration.ts";
import { differingFields, type Field, isLaunchField, toFields } from "../model/fields.ts";
import { type Value, valueAt } from "../model/json.ts";
import {
  hidesTools,
  NO_FILTER,
  narrowed,
  type Server,
  type ToolFilter,
  toolsUncovered,
} from "../model/server.ts";
import { plainText, type Template } from "../model/template.ts";
import { listOf } from "../model/words.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import type { AgentEntry } from "../workspace/workspace.ts";

/*
 * An entry that works in one agent only takes no part in the merge, and has no base to tell whose edit a difference
 * is. Restrictions go both ways, which is safe whoever made them. Any other difference is a skip.
 */

/** What an agent fills in itself, as `${input:key}` and `{file:path}`. mcpctl reads it as text. */
const AGENTS_OWN_REFERENCE = /\$\{|\{(?:file|env):/;

function isFilledIn(value: unknown): boolean {
  return AGENTS_OWN_REFERENCE.test(JSON.stringify(value));
}

function isLogin(field: string): boolean {
  return field.startsWith("oauth.") || field === "sharedLogin" || field === "headers.authorization";
}

/** Whether what the others take from a variable may come from the entry's own file or helper. */
function mayComeOtherwise(field: string, { value }: Field, raw: Value): boolean {
  const source = (field.startsWith("env.") && "envFile") || (field.startsWith("headers.") && "headersHelper");
  if (!source || valueAt(raw, [source]) === undefined) return false;
  const [_name, template] = value as [string, Template];
  return plainText(template) === undefined;
}

function mayMeanSameArguments(own: readonly Template[], others: readonly Template[]): boolean {
  const mayMeanSame = (arg: Template, index: number): boolean =>
    isFilledIn(arg) || JSON.stringify(arg) === JSON.stringify(others[index]);
  return own.length === others.length && own.every(mayMeanSame);
}

/** The fields in which such an entry is not the `merged` server, as far as anybody but its agent can tell. */
export function differencesFrom({ server, raw }: AgentEntry, merged: Server): string[] {
  // The bridge's entry for a desktop agent holds values where the others hold references.
  if (!server || (isBridge(server) && isBridge(merged))) return [];
  const [own, others] = [toFields(server), toFields(merged)];
  return differingFields(own, others).filter((field) => {
    if (!isLaunchField(field) || isLogin(field)) return false;
    const [mine, theirs] = [own.get(field), others.get(field)];
    if (!mine) return !mayComeOtherwise(field, theirs as Field, raw);
    if (field === "args" && theirs)
      return !mayMeanSameArguments(mine.value as Template[], theirs.value as Template[]);
    return !isFilledIn(mine.value);
  });
}

/** What those entries hide that are the merged server but for a setting of their own. */
export function filterOfAgentOnly(entries: readonly AgentEntry[], merged: Server): ToolFilter {
  return entries
    .filter((entry) => entry.agentOnlyReason && !isOff(entry) && differencesFrom(entry, merged).length === 0)
    .map(({ server }) => server)
    .reduce(narrowed, NO_FILTER);
}

/** Gives such an entry the merged server's restrictions, and reports what else it lacks. */
export function followMerge(draft: Draft, entry: AgentEntry, merged: Server): void {
  const { server, agentOnlyReason } = entry;
  if (!agentOnlyReason || entry.state === "invalid" || isOff(entry)) return;
  const target = targetOf(entry);
  const isLooser = hidesTools(merged) && toolsUncovered(merged, filterInEffect(entry)).length > 0;
  if (isLooser && server) draft.put(target, { ...server, ...narrowed(server, merged) });
  else if (isLooser) {
    const reason = `it is less restricted there, and cannot be rewritten because ${agentOnlyReason}`;
    draft.skip(target, { code: "restriction-lost", reason });
  }
  const differing = differencesFrom(entry, merged);
  if (differing.length === 0) return;
  const cause = `it differs there in ${listOf(differing)}, and is not merged because ${agentOnlyReason}`;
  draft.skip(target, { code: "agent-only", reason: `${cause}; make the entries agree` });
}
