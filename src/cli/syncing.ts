import { type Command, Option } from "commander";
import type { Agent } from "../agents/agent.ts";
import type { Message } from "../model/message.ts";
import type { WritePolicy } from "../planning/draft.ts";
import type { SyncOptions, SyncOutcome } from "../sync/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { parseAgent, type WriteOptions } from "./options.ts";
import { changesJson } from "./output/changes.ts";
import { firstSyncSummary } from "./output/first-sync.ts";

/*
 * What `sync` and `agents add` share.
 */

export interface SyncAnswers extends WriteOptions, WritePolicy {
  readonly prefer?: Agent;
  readonly prune?: boolean;
  readonly restore?: boolean;
  readonly allowWidening?: boolean;
}

/** The options that answer a sync's questions in advance. */
export function withSyncAnswers(command: Command): Command {
  return command
    .option("--prefer <agent>", "settle conflicts in this agent's favour", parseAgent)
    .option("--prune", "remove everywhere what one agent has deleted")
    .addOption(new Option("--restore", "put back what one agent has deleted").conflicts("prune"))
    .option("--allow-widening", "lift restrictions, and change auto-approved servers");
}

export function syncOptionsOf(options: SyncAnswers): SyncOptions {
  return {
    ...options,
    prefer: () => options.prefer,
    onDeletion: () => (options.prune && "prune") || (options.restore && "restore") || undefined,
    allowsWidening: () => !!options.allowWidening,
    startsUserScope: options.yes,
  };
}

function withNotesAdded(outcome: SyncOutcome, added: readonly Message[]): SyncOutcome {
  return {
    ...outcome,
    notes: [...outcome.notes, ...added],
    explanations: [...(outcome.explanations ?? []), ...added],
  };
}

/** Names the import for each skipped entry that it can convert. */
export async function withConversions(workspace: Workspace, outcome: SyncOutcome): Promise<SyncOutcome> {
  if (!outcome.skipped.some(({ code }) => code === "agent-only")) return outcome;
  const { conversionsPast } = await import("../operations/conversions.ts");
  // `agents add` selects the entry's agent in the same plan.
  const after = workspace.after(outcome.changes.flatMap(({ edits }) => edits));
  return withNotesAdded(outcome, conversionsPast(after, outcome.skipped));
}

/** Says what was left alone. A user who has just said no has seen the list already. */
export function withFirstSyncNotes(outcome: SyncOutcome, wasAsked: boolean): SyncOutcome {
  if (!outcome.withheld) return outcome;
  const added = [
    ...(wasAsked ? [] : firstSyncSummary(outcome.withheld)),
    "User scope was left alone. `mcpctl sync --scope user` syncs it, and later syncs then include it.",
  ];
  return { ...withNotesAdded(outcome, added), isUnfinished: true };
}

export function withheldJson({ withheld }: SyncOutcome): object {
  return { withheld: changesJson(withheld?.changes ?? []) };
}
