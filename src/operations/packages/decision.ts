import { wasAdded } from "../../base/base.ts";
import { recordOf } from "../../base/record-file.ts";
import { UserError } from "../../model/errors.ts";
import type { Refusal } from "../../model/refusal.ts";
import { argsWithVersion } from "../../model/runners/versions.ts";
import { Draft, targetOf } from "../../planning/draft.ts";
import { finish } from "../../planning/finish.ts";
import type { Outcome } from "../../planning/outcome.ts";
import { serverToEdit } from "../../workspace/shared-tables.ts";
import type { Focus, Workspace } from "../../workspace/workspace.ts";
import { noteCopiesOfChanged } from "../holders.ts";
import { keyOf, type PackageUse, runOf, type StdioEntry, unreadableFiles } from "./uses.ts";

export interface Refused {
  readonly use: PackageUse;
  readonly refusal: Refusal;
}

/** What is to become of a use: a version for its entries, or the reason why they stay as they are. */
export type Decision = { readonly use: PackageUse; readonly version: string } | Refused;

/** Writes a decision into the entries as they are now. With `installed`, they start from an installed copy. */
function putDecision(draft: Draft, decision: Decision, installed?: true): void {
  for (const { agent, table, name } of decision.use.entries) {
    const { workspace } = draft;
    const entry = workspace
      .entries(name, { agents: [agent] })
      .find((now) => workspace.isSameTable(now.table, table));
    const run = entry && runOf(entry, workspace);
    if (!entry || typeof run !== "object" || keyOf(run) !== keyOf(decision.use.run)) {
      const message = `"${name}" changed in the meantime; nothing was written`;
      throw new UserError("changed-meanwhile", message, "Run the command again.");
    }
    const target = targetOf(entry);
    if ("refusal" in decision) {
      draft.skip(target, decision.refusal);
      continue;
    }
    const { server } = entry as StdioEntry;
    const old = serverToEdit(workspace, entry) as StdioEntry["server"];
    const args = argsWithVersion(old.args, run, decision.version);
    draft.put(
      target,
      { ...old, args, installed },
      {
        refresh: installed && !server.installed,
        // A server that the user added stays one that doctor may start.
        isUsersOwn: wasAdded(recordOf(workspace, target.scope).baseOf(name), server),
      },
    );
  }
}

export function planDecisions(
  workspace: Workspace,
  focus: Focus,
  decisions: readonly Decision[],
  installed?: true,
): Outcome {
  const draft = new Draft(workspace, focus);
  draft.errors.push(...unreadableFiles(workspace, focus));
  for (const decision of decisions) putDecision(draft, decision, installed);
  noteCopiesOfChanged(draft, focus);
  return finish(draft);
}
