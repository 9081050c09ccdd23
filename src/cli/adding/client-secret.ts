import { UserError } from "../../model/errors.ts";
import type { Addition } from "../../operations/addition.ts";
import { planSetSecret } from "../../operations/secrets.ts";
import { clientSecretName } from "../../operations/stored-secrets.ts";
import type { Outcome } from "../../planning/outcome.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { carryOut, type Job } from "../carry-out.ts";
import type { WriteOptions } from "../options.ts";
import { secretLocation } from "../output/secret-location.ts";
import { askSecret } from "../prompts/ask.ts";
import { confirmSecretChange } from "../prompts/secret-loss.ts";
import type { Session } from "../session.ts";

async function readClientSecret({ host, terminal }: Session): Promise<string> {
  const value =
    host.env.MCP_CLIENT_SECRET ||
    (terminal.isInteractive && (await askSecret("Client secret", "Set MCP_CLIENT_SECRET instead.")));
  if (value) return value;
  throw new UserError(
    "invalid-secret",
    "--client-secret got no secret; nothing was written",
    "Type it at the prompt on a terminal, or set MCP_CLIENT_SECRET.",
  );
}

/** A conflict, or a skip of every agent, leaves the store alone as it does the files. */
export function addsServer({ changes, conflicts, skipped }: Outcome): boolean {
  return conflicts.length === 0 && (changes.length > 0 || skipped.length === 0);
}

/** Carries out the job of `add`, and stores the client's secret where `login` looks for it. */
export async function addWithClientSecret(
  session: Session,
  options: WriteOptions,
  { name, server }: Addition,
  job: Job,
): Promise<Outcome | undefined> {
  const secretName = server && clientSecretName(server);
  const workspace = new Workspace(session.host);
  if (!secretName || !addsServer(await job.plan(workspace))) return carryOut(session, options, job);

  const value = options.dryRun ? undefined : await readClientSecret(session);
  const change = await planSetSecret(workspace, secretName, value);
  const question = `Replace the client secret of ${name}?`;
  if (!options.dryRun && !(await confirmSecretChange(session, options, change, question))) return;

  const location = `${secretLocation(session, change.location)}, as ${secretName}`;
  const note = options.dryRun
    ? `The client secret would ${change.losesValue ? "replace the one" : "be stored"} in ${location}.`
    : `The ${change.losesValue ? "new " : ""}client secret is in ${location}. Run \`mcpctl login ${name}\`.`;
  return carryOut(session, options, {
    ...job,
    whenIdle: `The entries of ${name} need no change.`,
    async plan(current) {
      const outcome = await job.plan(current);
      return addsServer(outcome) ? { ...outcome, notes: [...outcome.notes, note] } : outcome;
    },
    async beforeWriting(outcome) {
      if (addsServer(outcome)) await change.apply();
    },
  });
}
