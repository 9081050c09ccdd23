import type { Command } from "commander";
import { UserError } from "../../model/errors.ts";
import { listOf } from "../../model/words.ts";
import { planRevoke, planTrust, reviewTrust } from "../../operations/trust.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { carryOut, declined, mayAsk } from "../carry-out.ts";
import {
  type FocusOptions,
  type WriteOptions,
  withAgents,
  withExamples,
  withNotes,
  withWriting,
} from "../options.ts";
import { reviewJson, reviewLines } from "../output/trust-review.ts";
import { confirm } from "../prompts/ask.ts";
import type { Session } from "../session.ts";

interface Options extends FocusOptions, WriteOptions {
  readonly revoke?: boolean;
}

async function grant(session: Session, options: Options): Promise<void> {
  const workspace = new Workspace(session.host);
  const grants = reviewTrust(workspace, options.agent);
  const plan = (current: Workspace): ReturnType<typeof planTrust> =>
    planTrust(current, options.agent, grants);
  const needsAnswer = !options.yes && !options.dryRun && plan(workspace).changes.length > 0;
  const review = await reviewLines(session, grants);
  if (needsAnswer) session.terminal.warn(review);
  else if (!options.json) session.terminal.print(review);
  if (needsAnswer) {
    if (!mayAsk(session, options))
      throw new UserError(
        "needs-confirmation",
        "trust needs your confirmation",
        "Review the above, then pass --yes.",
      );
    if (!(await confirm(`Trust this in ${listOf(grants.map(({ agent }) => agent.title))}?`)))
      return declined(session);
  }
  await carryOut(session, options, {
    title: "trust",
    plan,
    details: () => reviewJson(session, grants),
    whenIdle:
      grants.length > 0
        ? "All this is already trusted."
        : "No agent that is selected and installed needs trust from mcpctl here.",
  });
}

export function define(command: Command, session: Session): void {
  withWriting(withAgents(command))
    .description("review what this project runs, and approve it")
    .option("--revoke", "withdraw the trust and the approvals")
    .action(async (options: Options) => {
      if (!options.revoke) return grant(session, options);
      await carryOut(session, options, {
        title: "trust --revoke",
        plan: (workspace) => planRevoke(workspace, options.agent),
        whenIdle: "This project is not trusted.",
      });
    });
  withNotes(
    command,
    "Without --agent, it covers the selected agents that are installed and have a server here. With --agent all, it " +
      "covers every selected agent whose trust mcpctl can set. If a server changes while you decide, nothing is recorded.",
    "--revoke exits 1 if a wider setting still approves the project, and names that setting.",
  );
  withExamples(command, "mcpctl trust", "mcpctl trust --agent codex --yes", "mcpctl trust --revoke");
}
