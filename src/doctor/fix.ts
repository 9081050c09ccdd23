import type { Entry } from "../agents/entry.ts";
import { setEntry } from "../agents/files.ts";
import { differingFields, fromFields, toFields } from "../model/fields.ts";
import { sameValue } from "../model/json.ts";
import type { Scope, Server } from "../model/server.ts";
import { Draft, type Target } from "../planning/draft.ts";
import { finish } from "../planning/finish.ts";
import type { Outcome } from "../planning/outcome.ts";
import type { Change } from "../transaction/plan.ts";
import { managedTables } from "../workspace/managed.ts";
import { serverToEdit } from "../workspace/shared-tables.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { applyRules, type DoctorFocus, isManagedFinding, unignored } from "./examine.ts";
import { type Finding, isFixable } from "./finding.ts";
import { moveSecrets } from "./move-secrets.ts";
import { conversionOf } from "./rules/encoding.ts";
import { SECRET_LITERAL } from "./secrets.ts";
import { viewsOf } from "./view.ts";

/** An entry gets one fix a round, worked out from what the round before left. */
const MAX_ROUNDS = 40;
/** Stands for the server's name in a change that concerns none. */
const WHOLE_FILE = "(file)";

export interface FixOutcome extends Outcome {
  /** To be stored before the files are written. */
  readonly secrets: ReadonlyMap<string, string>;
}

function targetOf({ agent, scope, server = WHOLE_FILE }: Finding): Target {
  return { agent, scope: scope as Scope, name: server };
}

function keyOf({ agent, scope, name, file }: Change): string {
  return JSON.stringify([agent, scope, name, name === WHOLE_FILE && file]);
}

/** A fix is worked out from one agent's reading. What it leaves alone stays as the table's other readers have it. */
function forAllReaders(workspace: Workspace, { agent, scope, name }: Target, fixed: Server): Server {
  const entry = workspace.entry(agent, scope, name);
  const shared = entry && serverToEdit(workspace, entry);
  if (!entry?.server || !shared || shared === entry.server || shared.transport !== fixed.transport)
    return fixed;
  const fixedFields = toFields(fixed);
  const changed = differingFields(toFields(entry.server), fixedFields);
  const kept = [...toFields(shared)].filter(([key]) => !changed.includes(key));
  return { ...fromFields(new Map([...fixedFields, ...kept])), repairs: fixed.repairs };
}

function applyRound(draft: Draft, findings: readonly Finding[]): void {
  const made = findings.map((finding) => {
    const { fix: { edits = [], raw } = {}, entry } = finding;
    const before = draft.changes.length;
    draft.change(targetOf(finding), "fix", [...edits, ...(raw && entry ? [setEntry(entry, raw)] : [])]);
    return draft.changes[before];
  });
  draft.advance();
  for (const [index, finding] of findings.entries()) {
    const [target, change] = [targetOf(finding), made[index]];
    const server = finding.fix?.server && forAllReaders(draft.workspace, target, finding.fix.server);
    const { dropsNativeForm } = finding.fix ?? {};
    const isRefused = server && !draft.put(target, server, { refresh: true, dropsNativeForm });
    // Half a fix would drop a field without putting its meaning anywhere.
    if (isRefused && change) draft.changes.splice(draft.changes.indexOf(change), 1);
  }
  draft.advance();
}

/** One change for each entry, without the values that it passed through, which may hold a secret. */
function combined(changes: readonly Change[]): Change[] {
  const byTarget = new Map<string, Change>();
  for (const change of changes) {
    const earlier = byTarget.get(keyOf(change));
    const replaced = new Set(change.edits.map(editKey));
    byTarget.set(keyOf(change), {
      ...(earlier ?? change),
      action: "fix",
      edits: [...(earlier?.edits.filter((edit) => !replaced.has(editKey(edit))) ?? []), ...change.edits],
      forgetsOldValues: earlier?.forgetsOldValues || change.forgetsOldValues,
    });
  }
  return [...byTarget.values()];
}

function editKey({ file, edit }: Change["edits"][number]): string {
  return JSON.stringify([file.path, edit.kind === "set" ? edit.path : edit]);
}

/** Comes first, since no rule can see into a file that is in UTF-16. */
function convertEncodings(draft: Draft, focus: DoctorFocus): void {
  if (focus.ignore?.includes("file-unreadable")) return;
  const { workspace } = draft;
  for (const { agent, table } of managedTables(workspace, focus)) {
    const edits = conversionOf(table, workspace.snapshot)?.edits;
    if (edits) draft.change({ agent, scope: table.scope as Scope, name: WHOLE_FILE }, "fix", edits);
  }
  draft.advance();
}

/** Plans every fix. `known` holds the findings of a live run, whose fixes the files alone do not give. */
export async function planFixes(
  workspace: Workspace,
  focus: DoctorFocus,
  known: readonly Finding[],
): Promise<FixOutcome> {
  // A fix moves no secret into a file that does not hold it already.
  const draft = new Draft(workspace, { allowSecrets: true });
  const isCurrent = (finding: Finding, { raw }: Entry): boolean =>
    sameValue(workspace.entry(finding.agent, finding.scope as Scope, finding.server ?? "")?.raw, raw);
  let pending = known.filter(
    (finding) => isFixable(finding) && finding.entry && isCurrent(finding, finding.entry),
  );
  const tried = new Set<string>();

  convertEncodings(draft, focus);
  for (let round = 0; ; round++) {
    const views = await viewsOf(draft.workspace, focus.agents ?? draft.workspace.selection.inView());
    const fixable = [...pending, ...unignored(applyRules(views, focus), focus)].filter(
      (finding) => isFixable(finding) && isManagedFinding(workspace, focus, finding),
    );
    const chosen = new Map<string, Finding>();
    for (const finding of fixable.filter(({ rule }) => rule !== SECRET_LITERAL.id)) {
      const entryKey = JSON.stringify([finding.agent.id, finding.file, finding.server]);
      const attempt = entryKey + finding.message;
      if (chosen.has(entryKey) || tried.has(attempt)) continue;
      chosen.set(entryKey, finding);
      tried.add(attempt);
    }
    if (chosen.size === 0 || round === MAX_ROUNDS) {
      const leaks = fixable.filter(({ rule }) => rule === SECRET_LITERAL.id);
      const secrets = await moveSecrets(draft, leaks.map(targetOf));
      const outcome = finish(draft);
      return { ...outcome, changes: combined(outcome.changes), secrets };
    }
    applyRound(draft, [...chosen.values()]);
    pending = [];
  }
}
