import { type Command, Option } from "commander";
import type { Agent } from "../../agents/agent.ts";
import { planSync, type SyncOptions } from "../../sync/plan.ts";
import type { WritePolicy } from "../../workspace/draft.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { carryOut, mayAsk } from "../carry-out.ts";
import {
  parseAgent,
  type SelectionOptions,
  selectionOf,
  type WriteOptions,
  withExamples,
  withPolicy,
  withSelection,
  withWriting,
} from "../options.ts";
import { outcomeJson, outcomeLines } from "../output/outcome.ts";
import { EXIT, type Session } from "../session.ts";

interface Options extends SelectionOptions, WriteOptions, WritePolicy {
  readonly from?: Agent;
  readonly prefer?: Agent;
  readonly prune?: boolean;
  readonly check?: boolean;
}

const IN_SYNC = "Everything is in sync.";

async function check(session: Session, options: Options, sync: SyncOptions): Promise<void> {
  const outcome = planSync(new Workspace(session.host), sync);
  const { changes, conflicts, deletions, skipped, errors } = outcome;
  for (const error of errors) session.report(error);
  if (options.json) session.terminal.json(outcomeJson(outcome));
  else session.terminal.print(await outcomeLines(session, outcome, true, IN_SYNC));
  const drift = [...changes, ...conflicts, ...deletions, ...skipped.filter(({ isExpected }) => !isExpected)];
  if (drift.length > 0) session.exitWith(EXIT.attention);
  if (errors.length > 0) session.exitWith(EXIT.failure);
}

export function define(command: Command, session: Session): void {
  withWriting(withPolicy(withSelection(command)))
    .description("merge the agents' servers; --agent limits which are written")
    .addOption(
      new Option("--from <agent>", "make this agent's entries win").argParser(parseAgent).conflicts("prefer"),
    )
    .option("--prefer <agent>", "settle conflicts in this agent's favour", parseAgent)
    .option("--prune", "remove everywhere what one agent has deleted")
    .option("--check", "write nothing, and exit 1 on drift")
    .action(async (options: Options) => {
      const given: SyncOptions = {
        ...options,
        ...selectionOf(options),
        prefer: () => options.prefer,
        prune: () => !!options.prune,
      };
      if (options.check) return check(session, options, given);
      const sync = mayAsk(session, options)
        ? await (await import("../prompts/sync-questions.ts")).askAboutDrift(session, given)
        : given;
      await carryOut(session, options, {
        title: "sync",
        plan: (workspace) => planSync(workspace, sync),
        whenIdle: IN_SYNC,
      });
    });
  withExamples(
    command,
    "mcpctl sync",
    "mcpctl sync --prefer claude --prune",
    "mcpctl sync --check --scope project",
  );
}
