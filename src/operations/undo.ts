import { AGENTS } from "../agents/index.ts";
import { glanceAtKeys, SECRET_PREFIX } from "../credentials/vault-file.ts";
import { UserError } from "../model/errors.ts";
import { stringsAt } from "../model/json.ts";
import { isSeenByAgents } from "../planning/next-steps.ts";
import type { Outcome, ServerChange } from "../planning/outcome.ts";
import { editedFurther, withUpkeepAfterUndo } from "../planning/undo-upkeep.ts";
import type { Change } from "../transaction/plan.ts";
import type { JournalRecord } from "../transaction/record.ts";
import { planUndo as planReversal, type Referrer, undoable } from "../transaction/undo.ts";
import { newlyHiddenFileNotes } from "../workspace/hidden-files.ts";
import { locateProject } from "../workspace/project.ts";
import { readersOf } from "../workspace/shared-tables.ts";
import { Workspace } from "../workspace/workspace.ts";
import { everyEntry } from "./every-entry.ts";
import { withCurrentLogins } from "./forgotten-logins.ts";
import { explainForgotten, withReferences } from "./forgotten-secrets.ts";
import { secretsUsedBy } from "./stored-secrets.ts";
import { keepLaterRestrictions } from "./undo-rename.ts";

/** The journal names a pin by the agents that it got, and an entry by the one agent that wrote it. */
function described(workspace: Workspace, change: Change): ServerChange {
  const { name, scope, action, edits } = change;
  if (action === "pin" || action === "unpin") {
    const own = edits.find(({ file }) => file.path === change.file);
    const settings = own && workspace.snapshot.withEdits(edits).read(own.file);
    const pinned = stringsAt(settings?.data, ["pins", name]);
    return pinned.length > 0
      ? { ...change, action: "pin", agent: pinned.join(",") }
      : { ...change, action: "unpin", agent: "all" };
  }
  // Damaged settings do not say who the readers are, and must not stop an undo.
  if (workspace.selection.errors().length > 0) return change;
  const agent = AGENTS.find(({ id }) => id === change.agent);
  // The command may have run in another project, of which this workspace knows nothing.
  const isHere = agent?.scopes.includes(scope) && (scope === "user" || workspace.root !== undefined);
  if (!agent || !isHere || workspace.tableFor(agent, scope, name).file.path !== change.file) return change;
  return { ...change, readers: readersOf(workspace, agent, scope, name).map(({ id }) => id) };
}

/** An entry that was written since, as in a profile, may depend on what an undo takes back. */
function assertAgentsStillStart(workspace: Workspace, changes: readonly Change[]): void {
  const after = workspace.after(changes.flatMap(({ edits }) => edits));
  for (const { agent: id, name } of changes) {
    const agent = AGENTS.find((known) => known.id === id);
    const breakage = agent && workspace.configuration(agent).breakageIn?.(after.configuration(agent), name);
    if (!breakage) continue;
    throw new UserError(
      "invalid-entry",
      `nothing was undone, because ${breakage}`,
      `Change or remove "${name}" in that file, then undo again.`,
    );
  }
}

/** The store has no history, and another project may use a secret, so an undo deletes none. */
function notesOnUnusedSecrets(workspace: Workspace, changes: readonly Change[]): string[] {
  const stored = glanceAtKeys(workspace.host);
  if (stored.length === 0) return [];
  const usedIn = (view: Workspace): string[] =>
    everyEntry(view).flatMap(({ server }) => (server ? secretsUsedBy(server) : []));
  const stillUsed = usedIn(workspace.after(changes.flatMap(({ edits }) => edits)));
  return [...new Set(usedIn(workspace))]
    .filter((name) => !stillUsed.includes(name) && stored.includes(SECRET_PREFIX + name))
    .map(
      (name) =>
        `The secret ${name} stays stored. Unless another project uses it, run \`mcpctl secret remove ${name}\`.`,
    );
}

/** Whether a command ran in this project, or changed nothing but user scope. */
function belongsHere({ host, root }: Workspace, { cwd, changes }: JournalRecord): boolean {
  if (cwd === host.cwd || changes.every(({ scope }) => scope === "user")) return true;
  return root !== undefined && locateProject({ ...host, cwd }).root === root;
}

/** The latest command of another project, if that is all there is to undo. */
export function onlyElsewhere(workspace: Workspace): ({ id: number } & JournalRecord) | undefined {
  let latest: ReturnType<typeof onlyElsewhere>;
  for (const [{ id }, record] of undoable(workspace.host)) {
    if (belongsHere(workspace, record)) return undefined;
    latest ??= { ...record, id };
  }
  return latest;
}

/** Takes back the command with this id, or the latest one in this project or user scope. */
export function planUndo(workspace: Workspace, id: number | undefined): Outcome {
  const { host, snapshot } = workspace;
  const passedOver: JournalRecord[] = [];
  const isWanted = (record: JournalRecord): boolean => {
    const isHere = belongsHere(workspace, record);
    if (!isHere) passedOver.push(record);
    return isHere;
  };
  const refer: Referrer = (change, all) => withReferences(host, withCurrentLogins(snapshot, change, all));
  const { record, refused, undone, ...reversal } = planReversal(host, snapshot, id, refer, isWanted);
  const itsProject = belongsHere(workspace, record)
    ? workspace
    : new Workspace({ ...host, cwd: record.cwd }, snapshot);
  const kept = keepLaterRestrictions(itsProject, record.changes, reversal.changes);
  const cleanups = editedFurther(
    reversal.cleanups,
    kept.changes.flatMap(({ edits }) => edits),
  );
  const plan = { ...reversal, changes: [...reversal.changes, ...kept.changes], cleanups };
  assertAgentsStillStart(workspace, plan.changes);
  const explanations = [
    ...explainForgotten(undone),
    ...kept.notes,
    ...newlyHiddenFileNotes(workspace.after(plan.changes.flatMap(({ edits }) => edits)), plan.changes),
    ...notesOnUnusedSecrets(workspace, plan.changes),
  ];
  const [later] = passedOver;
  if (later) explanations.push(`The later \`${later.title}\` stays, because it ran in ${later.cwd}.`);
  const extent = refused.length > 0 ? "part of " : "";
  const restart = plan.changes.some(isSeenByAgents) ? " Restart the agents to load the change." : "";
  const notes = plan.changes.length > 0 ? [`Undid ${extent}\`${record.title}\`.${restart}`] : [];
  return withUpkeepAfterUndo(workspace, {
    ...plan,
    changes: plan.changes.map((change) => described(workspace, change)),
    skipped: refused.map(({ isUnreadable, ...refusal }) => ({
      ...refusal,
      code: isUnreadable ? "unreadable-file" : "changed-since",
    })),
    conflicts: [],
    errors: [],
    explanations,
    notes: [...explanations, ...notes],
  });
}
