import { filterInEffect, isOff } from "../agents/entry.ts";
import { hashOf } from "../base/base.ts";
import { differingFields, type Fields, fromFields, isLaunchField, toFields } from "../model/fields.ts";
import { hidesTools, narrowed, type Server, toolsUncovered } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { type Draft, targetOf } from "../planning/draft.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import type { Comparison } from "./comparison.ts";
import { publishingOf } from "./ignored-files.ts";
import type { Merge } from "./merge.ts";

/*
 * An entry that works in one agent only gives nothing to the merge: its values may be safe only beside its own
 * setting, such as a sandbox. It still takes the others' edits and restrictions, or there is a skip.
 */

/** What an agent fills in itself, as `${input:key}`, `{file:path}` and `%NAME%`. mcpctl reads it as text. */
const AGENTS_OWN_REFERENCE = /\$\{|\{(?:file|env):|%\w+%/;

/** Whether a value stands for the other one, as far as anybody but its agent can tell. */
function mayMean(own: unknown, other: unknown): boolean {
  const text = JSON.stringify(own);
  return text === JSON.stringify(other) || AGENTS_OWN_REFERENCE.test(text);
}

/** The fields in which the entry is another server. A variable that only one has may come from an `envFile`. */
function contradictions(own: Fields, merged: Fields): string[] {
  return differingFields(own, merged).filter((field) => {
    const [mine, theirs] = [own.get(field)?.value, merged.get(field)?.value];
    if (!isLaunchField(field) || mine === undefined || theirs === undefined) return false;
    if (field !== "args") return !mayMean(mine, theirs);
    const [args, others] = [mine, theirs] as [unknown[], unknown[]];
    return args.length !== others.length || args.some((arg, index) => !mayMean(arg, others[index]));
  });
}

/** The entry's fields, with the merged value of each that it still has as the agents last agreed on it. */
function withEdits(
  workspace: Workspace,
  comparison: Comparison,
  { agent, runsUnasked }: AgentEntry,
  own: Fields,
  merged: Fields,
): Fields {
  const { settled, salt } = comparison.base;
  // The user approved the tools of what the entry starts now.
  if (runsUnasked || settled.get("transport") !== hashOf(own.get("transport"), salt)) return own;
  const edited = differingFields(own, merged).filter(
    (field) => isLaunchField(field) && hashOf(own.get(field), salt) === settled.get(field),
  );
  const arriving = new Map([...merged].filter(([field]) => edited.includes(field)));
  const fields = new Map([...[...own].filter(([field]) => !edited.includes(field)), ...arriving]);
  // Half an edit, or a token for another program, would do more harm than none.
  if (edited.includes("transport") || contradictions(fields, merged).length > 0) return own;
  return publishingOf(workspace, comparison, agent, arriving) ? own : fields;
}

export function followMerge(
  draft: Draft,
  comparison: Comparison,
  entry: AgentEntry,
  { server: merged, origins }: { server: Server; origins: Merge["origins"] },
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

  const fields = withEdits(draft.workspace, comparison, entry, toFields(server), toFields(merged));
  const edited = fromFields(fields);
  if (isLooser) draft.put(target, { ...edited, ...narrowed(edited, merged) }, { origins });
  else if (differingFields(toFields(server), fields).length > 0) draft.put(target, edited, { origins });

  const differing = contradictions(fields, toFields(merged));
  if (differing.length === 0) return;
  const cause = `it differs there in ${listOf(differing)}, and is not merged because ${agentOnlyReason}`;
  draft.skip(target, { code: "agent-only", reason: `${cause}; make the entries agree, or rename one` });
}
