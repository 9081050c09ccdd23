import { UserError } from "../model/errors.ts";
import { listOf } from "../model/words.ts";
import { holdsLogins, loginsLostByUndo } from "../operations/forgotten-logins.ts";
import { asPreview, type Outcome } from "../planning/outcome.ts";
import { execute, withCleanups } from "../transaction/execute.ts";
import type { Plan } from "../transaction/plan.ts";
import type { RecordedChange } from "../transaction/record.ts";
import type { Snapshot } from "../transaction/snapshot.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { WriteOptions } from "./options.ts";
import type { Line } from "./output/line.ts";
import { diffLines, outcomeJson, outcomeLines } from "./output/outcome.ts";
import { reportRecovery } from "./output/recovery.ts";
import { confirm } from "./prompts/ask.ts";
import { lostSecretNotes, secretNotes } from "./secret-notes.ts";
import { EXIT, type Session } from "./session.ts";

export type Planner<O extends Outcome = Outcome> = (workspace: Workspace) => O | Promise<O>;

export interface Job<O extends Outcome = Outcome> {
  /** The name of the command in the history, free of secrets. */
  readonly title: string;
  readonly plan: Planner<O>;
  /** Asked, after the diff, before anything is written. Without a terminal, --yes must answer it. */
  readonly question?: string;
  /** What to show before the question, where a diff would be too long to read. */
  readonly review?: (outcome: O) => Promise<Line[]>;
  /** Ask the question only if the plan takes the last copy of a secret out of the files. */
  readonly asksOnlyAboutSecrets?: boolean;
  /** What to say when there is nothing to do. */
  readonly whenIdle?: string;
  /** Runs once the plan is agreed, before any file changes, and never for a preview. */
  readonly beforeWriting?: (outcome: O) => Promise<void>;
  /** More keys for the object that --json prints. */
  readonly details?: (outcome: O) => object;
}

export function mayAsk(session: Session, { yes, dryRun, json }: WriteOptions): boolean {
  return !yes && !dryRun && !json && session.terminal.isInteractive;
}

async function diffsOf(workspace: Workspace, plan: Plan): Promise<{ file: string; diff: string }[]> {
  const { preview } = await import("../transaction/preview.ts");
  const { filledInValuesNear } = await import("../operations/filled-in-values.ts");
  const { host, snapshot } = workspace;
  return preview(snapshot, await withCleanups(host, snapshot, plan), filledInValuesNear(workspace, plan));
}

/** The outcome, told which values an agent has filled in, if it shows any that a file holds. */
export async function safeToShow<O extends Outcome>(workspace: Workspace, outcome: O): Promise<O> {
  if (outcome.conflicts.length === 0 && !outcome.changes.some(({ before }) => before)) return outcome;
  const { withFilledIn } = await import("../operations/filled-in-values.ts");
  return withFilledIn(workspace, outcome);
}

async function lastCopiesTakenBy({ host, snapshot }: Workspace, plan: Plan): Promise<RecordedChange[]> {
  const { lastCopiesIn } = await import("../transaction/last-copies.ts");
  return lastCopiesIn(host, snapshot, plan);
}

/** No undo brings back a login that an agent keeps in its entry, so every command asks before it deletes one. */
function questionOf<O extends Outcome>(job: Job<O>, lost: readonly RecordedChange[]): string | undefined {
  if (job.question && (!job.asksOnlyAboutSecrets || lostSecretNotes(lost).length > 0)) return job.question;
  const logins = loginsLostByUndo(lost);
  return logins.length > 0 ? `Go ahead, and delete the login of ${listOf(logins)}?` : undefined;
}

/** The planner, held to the edits that the user has seen and agreed to. Undefined if they declined. */
async function agreed<O extends Outcome>(
  session: Session,
  options: WriteOptions,
  job: Job<O>,
): Promise<Planner<O> | undefined> {
  if (options.yes) return job.plan;
  const workspace = new Workspace(session.host);
  if (!job.question && !holdsLogins(workspace)) return job.plan;
  const shown = await job.plan(workspace);
  const lost = await lastCopiesTakenBy(workspace, shown);
  const question = questionOf(job, lost);
  if (!question) return job.plan;
  const losses = lostSecretNotes(lost);
  if (shown.changes.length > 0) {
    if (!mayAsk(session, options)) {
      throw new UserError(
        "needs-confirmation",
        "this change needs your confirmation",
        [...losses, "Review it with --dry-run, then pass --yes."].join(" "),
      );
    }
    const review = (await job.review?.(shown)) ?? diffLines(await diffsOf(workspace, shown));
    session.terminal.warn([...review, ...losses.map((note) => [note])]);
    if (!(await confirm(question))) return undefined;
  }
  const edits = ({ changes }: Plan): string =>
    JSON.stringify(changes, (_key, value) => (typeof value === "bigint" ? `${value}` : value));
  return async (current) => {
    const outcome = await job.plan(current);
    if (edits(outcome) === edits(shown)) return outcome;
    throw new UserError(
      "changed-meanwhile",
      "the files changed while you were deciding; nothing was written",
      "Run the command again.",
    );
  };
}

/** Previews or applies a job, and prints nothing. Undefined if the user declined. */
export async function perform<O extends Outcome>(
  session: Session,
  options: WriteOptions,
  job: Job<O>,
): Promise<{ outcome: O; diffs?: { file: string; diff: string }[] } | undefined> {
  const { host } = session;
  if (options.dryRun) {
    const workspace = new Workspace(host);
    const outcome = asPreview(await safeToShow(workspace, await job.plan(workspace)));
    const losses = lostSecretNotes(await lastCopiesTakenBy(workspace, outcome));
    const notes = [...losses, ...outcome.notes];
    const explanations = [...losses, ...(outcome.explanations ?? [])];
    return { outcome: { ...outcome, notes, explanations }, diffs: await diffsOf(workspace, outcome) };
  }
  const plan = await agreed(session, options, job);
  if (!plan) return undefined;
  const planner = async (snapshot: Snapshot): Promise<O> => {
    const workspace = new Workspace(host, snapshot);
    const planned = await safeToShow(workspace, await plan(workspace));
    await job.beforeWriting?.(planned);
    return planned;
  };
  const outcome = await execute(host, job.title, planner, (recovery) => reportRecovery(session, recovery));
  return { outcome: { ...outcome, notes: [...secretNotes(session, outcome), ...outcome.notes] } };
}

export function declined(session: Session): undefined {
  session.terminal.warn([["Nothing was changed."]]);
  session.exitWith(EXIT.attention);
}

/** The path of every command that writes: plan, preview or apply, report. */
export async function carryOut<O extends Outcome>(
  session: Session,
  options: WriteOptions,
  job: Job<O>,
): Promise<O | undefined> {
  const { terminal } = session;
  const { outcome, diffs } = (await perform(session, options, job)) ?? {};
  if (!outcome) return declined(session);
  for (const error of outcome.errors) session.report(error);
  if (options.json) terminal.json({ ...outcomeJson(outcome), ...job.details?.(outcome), diffs });
  else
    terminal.print([
      ...diffLines(diffs ?? []),
      ...(await outcomeLines(session, outcome, !!diffs, job.whenIdle)),
    ]);
  if (outcome.conflicts.length > 0 || outcome.skipped.some(({ isExpected }) => !isExpected))
    session.exitWith(EXIT.attention);
  if (outcome.errors.length > 0) session.exitWith(EXIT.failure);
  return outcome;
}
