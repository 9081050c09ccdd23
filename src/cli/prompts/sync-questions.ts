import type { Agent } from "../../agents/agent.ts";
import { titlesOf } from "../../agents/profile.ts";
import { recordOf } from "../../base/record-file.ts";
import { scopedKey } from "../../base/sides.ts";
import { literalSecretsOf } from "../../model/describe.ts";
import { differingFields, toFields } from "../../model/fields.ts";
import { textOf } from "../../model/message.ts";
import { conflictWithFilledIn } from "../../operations/filled-in-values.ts";
import type { Conflict } from "../../planning/outcome.ts";
import { findDrift } from "../../sync/drift.ts";
import { findWithheld } from "../../sync/first-sync.ts";
import type { SyncOptions } from "../../sync/plan.ts";
import type { Deletion, DeletionAnswer } from "../../sync/server-sync.ts";
import type { Widening } from "../../sync/widening.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { parseAgent } from "../options.ts";
import { differenceLine, differencesOf } from "../output/changes.ts";
import { firstSyncSummary } from "../output/first-sync.ts";
import { styled } from "../output/line.ts";
import { conflictLines } from "../output/outcome.ts";
import { printable } from "../output/terminal.ts";
import type { Session } from "../session.ts";
import { confirm, PROMPT_CONTEXT } from "./ask.ts";

const LATER = { value: undefined, name: "Leave it for now" };

async function chooseSide(session: Session, conflict: Conflict): Promise<Agent | undefined> {
  const { select } = await import("./inquirer.ts");
  const { terminal } = session;
  // The question takes the place of the hint's advice, which leaves the cause.
  const cause = textOf(conflict.hint);
  terminal.warn([
    ...(await conflictLines(session, conflict)),
    ...(cause ? terminal.prose([cause], "stderr") : []),
  ]);
  const choices = conflict.versions.map(({ agent: id, entry, isUnchanged }) => {
    const agent = parseAgent(id);
    return {
      value: agent,
      name: entry
        ? `Use ${agent.title}'s${isUnchanged ? ", which is the old one" : ""}`
        : `Delete it everywhere, as in ${agent.title}`,
    };
  });
  return select<Agent | undefined>(
    { message: "Which version?", choices: [LATER, ...choices] },
    PROMPT_CONTEXT,
  );
}

async function answerDeletion(
  workspace: Workspace,
  { name, scope, deletedFrom, heldBy }: Deletion,
): Promise<DeletionAnswer | undefined> {
  const { select } = await import("./inquirer.ts");
  const servers = heldBy.flatMap((agent) => workspace.entry(agent, scope, name)?.server ?? []);
  const loss = servers.flatMap(literalSecretsOf).length > 0 ? ", with a secret that no undo brings back" : "";
  const choices = [
    LATER,
    { value: "prune", name: `Prune: remove it from ${titlesOf(heldBy)} too${loss}` },
    { value: "restore", name: `Restore it in ${titlesOf(deletedFrom)}` },
    { value: "pin", name: `Keep it in ${titlesOf(heldBy)} only, and do not ask again` },
  ] as const;
  const message = printable(`${name} was deleted from ${titlesOf(deletedFrom)}.`);
  return select<DeletionAnswer | undefined>({ message, choices }, PROMPT_CONTEXT);
}

function confirmWidening(
  { terminal }: Session,
  { name, scope, server, affected }: Widening,
): Promise<boolean> {
  for (const { agent, before, reason } of affected) {
    const differences = differencesOf({ agent: agent.id, before, after: server });
    terminal.warn([
      [styled("bold", name), ` (${scope}) in ${agent.title}: this would ${reason}.`],
      ...differences.map((difference) => differenceLine(difference)),
    ]);
  }
  return confirm(`Allow that for ${name}?`);
}

export async function withFirstSyncAnswered(
  session: Session,
  given: SyncOptions,
  workspace: Workspace,
): Promise<SyncOptions> {
  const withheld = findWithheld(workspace, given);
  if (!withheld) return given;
  if (recordOf(workspace, "user").isDeclined) return { ...given, startsUserScope: false };
  session.terminal.warn(firstSyncSummary(withheld).map((line) => [line]));
  return { ...given, startsUserScope: await confirm("Sync your user scope, now and from now on?") };
}

/** Asks all that a sync needs to know, before any lock is taken, and returns the options that say so. */
export async function askAboutDrift(
  session: Session,
  asked: SyncOptions,
  workspace: Workspace = new Workspace(session.host),
): Promise<SyncOptions> {
  const given = await withFirstSyncAnswered(session, asked, workspace);
  const driftWith = (
    options: SyncOptions,
  ): Pick<ReturnType<typeof findDrift>, "conflicts" | "deletions" | "widenings"> => {
    if (options.startsUserScope !== false) return findDrift(workspace, options);
    return workspace.root
      ? findDrift(workspace, { ...options, scope: "project" })
      : { conflicts: [], deletions: [], widenings: [] };
  };

  const { conflicts, deletions } = driftWith(given);
  const chosen = new Map<string, Agent | undefined>();
  const answers = new Map<string, DeletionAnswer | undefined>();
  for (const conflict of conflicts)
    chosen.set(scopedKey(conflict), await chooseSide(session, conflictWithFilledIn(workspace, conflict)));
  for (const deletion of deletions)
    answers.set(scopedKey(deletion), await answerDeletion(workspace, deletion));
  const settled: SyncOptions = {
    ...given,
    prefer: (server) => chosen.get(scopedKey(server)) ?? given.prefer?.(server),
    onDeletion: (server) => answers.get(scopedKey(server)) ?? given.onDeletion?.(server),
  };

  // Settling a conflict can lift a restriction, so these questions come last.
  const allowed = new Map<string, Widening>();
  for (const widening of driftWith(settled).widenings) {
    if (await confirmWidening(session, widening)) allowed.set(scopedKey(widening), widening);
  }
  // A yes holds for the server that was shown, whatever the files say by the time of the write.
  const wasShown = (widening: Widening): boolean => {
    const shown = allowed.get(scopedKey(widening));
    return !!shown && differingFields(toFields(shown.server), toFields(widening.server)).length === 0;
  };
  return {
    ...settled,
    allowsWidening: (widening) => wasShown(widening) || !!given.allowsWidening?.(widening),
  };
}
