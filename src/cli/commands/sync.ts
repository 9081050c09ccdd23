import { type Command, Option } from "commander";
import type { Agent } from "../../agents/agent.ts";
import { asPreview } from "../../planning/outcome.ts";
import { planSync, type SyncOptions } from "../../sync/plan.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { carryOut, mayAsk, safeToShow } from "../carry-out.ts";
import {
  type FocusOptions,
  focusOf,
  parseAgent,
  withExamples,
  withFocus,
  withPolicy,
  withWriting,
} from "../options.ts";
import { outcomeJson, outcomeLines } from "../output/outcome.ts";
import { EXIT, type Session } from "../session.ts";
import {
  type SyncAnswers,
  syncOptionsOf,
  withConversions,
  withFirstSyncNotes,
  withheldJson,
  withSyncAnswers,
} from "../syncing.ts";

interface Options extends FocusOptions, SyncAnswers {
  readonly from?: Agent;
  readonly resolve?: boolean;
  readonly check?: boolean;
}

const IN_SYNC = "Everything is in sync.";

async function check(session: Session, options: Options, sync: SyncOptions): Promise<void> {
  const workspace = new Workspace(session.host);
  let planned = await safeToShow(workspace, planSync(workspace, sync));
  if (planned.changes.length > 0 || planned.skipped.length > 0) {
    const { withoutUnclonedFiles } = await import("../../sync/uncloned-files.ts");
    planned = withoutUnclonedFiles(workspace, planned);
  }
  const outcome = asPreview(withFirstSyncNotes(await withConversions(workspace, planned), false));
  const { changes, conflicts, deletions, skipped, errors } = outcome;
  for (const error of errors) session.report(error);
  if (options.json) session.terminal.json(outcomeJson(outcome));
  else session.terminal.print(await outcomeLines(session, outcome, true, IN_SYNC));
  const drift = [...changes, ...conflicts, ...deletions, ...skipped.filter(({ isExpected }) => !isExpected)];
  if (drift.length > 0) session.exitWith(EXIT.attention);
  if (errors.length > 0) session.exitWith(EXIT.failure);
}

async function sync(session: Session, options: Options): Promise<void> {
  const given: SyncOptions = { ...syncOptionsOf(options), ...focusOf(options) };
  if (options.check) return check(session, options, given);
  // Files with conflict markers cannot be read, so there is nothing to ask about them yet.
  const asks = mayAsk(session, options) && !options.resolve;
  const answered = asks
    ? await (await import("../prompts/sync-questions.ts")).askAboutDrift(session, given)
    : given;
  if (asks) {
    const { offerStoreBeforeSync } = await import("../prompts/mangled-values.ts");
    await offerStoreBeforeSync(session, options, (workspace) => planSync(workspace, answered).skipped);
  }
  const plan = options.resolve ? (await import("../../sync/resolve.ts")).planResolve : planSync;
  await carryOut(session, options, {
    title: options.resolve ? "sync --resolve" : "sync",
    plan: (workspace) => withConversions(workspace, withFirstSyncNotes(plan(workspace, answered), asks)),
    details: withheldJson,
    whenIdle: IN_SYNC,
  });
}

export function define(command: Command, session: Session): void {
  withWriting(withPolicy(withFocus(command)))
    .description("merge the agents' servers; --agent limits which are written")
    .addOption(
      new Option("--from <agent>", "make this agent's entries win").argParser(parseAgent).conflicts("prefer"),
    );
  withSyncAnswers(command)
    .addOption(new Option("--resolve", "merge files that git left with conflict markers").conflicts("check"))
    .option("--check", "write nothing, and exit 1 on drift")
    .action((options: Options) => sync(session, options));
  withExamples(
    command,
    "mcpctl sync",
    "mcpctl sync --prefer claude --prune",
    "mcpctl sync --check --scope project",
  );
}
