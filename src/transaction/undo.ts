import { UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import type { Value } from "../model/json.ts";
import { earlierText } from "./earlier-text.ts";
import { forgottenIn, MARKER, mapTexts } from "./forgotten.ts";
import { Journal, type ListedRecord } from "./journal.ts";
import type { Change, Cleanup, Plan } from "./plan.ts";
import { recordAt } from "./read-record.ts";
import type { JournalRecord, RecordedChange, Step } from "./record.ts";
import { allowUtf16, type Obstacle, Replay } from "./replay.ts";
import type { Snapshot } from "./snapshot.ts";

export type UndoRefusal = Obstacle & Pick<Change, "name" | "agent" | "scope">;

export interface UndoPlan extends Plan {
  /** The command that is undone. */
  readonly record: JournalRecord;
  readonly refused: readonly UndoRefusal[];
  /** The changes that are taken back, as the journal has them: with a marker for each forgotten secret. */
  readonly undone: readonly RecordedChange[];
}

/** Rewrites a change that holds markers, so that its agent reads a variable in place of each. */
export type Referrer = (change: RecordedChange, all: readonly RecordedChange[]) => RecordedChange;

const PAIRS = [
  ["add", "remove"],
  ["enable", "disable"],
  ["pin", "unpin"],
  ["group", "ungroup"],
  ["select", "deselect"],
  ["trust", "revoke"],
];
const FORGOTTEN = "that would write a secret back into the file; `mcpctl set` changes the entry";

function oppositeOf(action: string): string {
  return PAIRS.find((pair) => pair.includes(action))?.find((other) => other !== action) ?? "update";
}

const isUndo = ({ undoes }: JournalRecord): boolean => undoes !== undefined && !undoes.isRedo;

export function hasForgotten({ changes }: JournalRecord): boolean {
  return changes.some(({ steps }) =>
    steps.some(({ before, after }) => forgottenIn([before ?? "", after ?? ""]).length > 0),
  );
}

/** A marker that is left, as in a field of the agent's own, becomes `${NAME}`. */
function withoutMarkers(change: RecordedChange): RecordedChange {
  const rewrite = (value: Value | undefined): Value | undefined =>
    value && mapTexts(value, (text) => text.replace(MARKER, "${$1}"));
  const steps = change.steps.map((step) => ({
    ...step,
    before: rewrite(step.before),
    after: rewrite(step.after),
  }));
  return { ...change, steps };
}

function opened(listed: ListedRecord): JournalRecord {
  const record = recordAt(listed);
  if (record instanceof UserError) throw record;
  return record;
}

/** The commands that no undo has dealt with, newest first. */
export function* undoable(host: Host): Generator<[ListedRecord, JournalRecord]> {
  for (const listed of new Journal(host).list().filter(({ mark }) => !mark)) {
    const record = opened(listed);
    if (!isUndo(record)) yield [listed, record];
  }
}

function latest(host: Host, isWanted: (record: JournalRecord) => boolean): [ListedRecord, JournalRecord] {
  for (const found of undoable(host)) if (isWanted(found[1])) return found;
  throw new UserError("not-found", "there is nothing to undo", "See `mcpctl history`.");
}

function numbered(host: Host, id: number): [ListedRecord, JournalRecord] {
  const listed = new Journal(host).list().find((each) => each.id === id);
  if (!listed) throw new UserError("not-found", `the history has no record ${id}`, "See `mcpctl history`.");
  const record = opened(listed);
  if (listed.mark === "undone")
    throw new UserError("usage", `record ${id} is already undone`, "See `mcpctl history`.");
  return [listed, record];
}

function cleanupsOf(record: JournalRecord, snapshot: Snapshot, kept: readonly RecordedChange[]): Cleanup[] {
  const stepsIn = (changes: readonly RecordedChange[], index: number): Step[] =>
    changes.flatMap(({ steps }) => steps.filter(({ file }) => file === index));
  return record.files.map((recorded, index) => ({
    file: recorded.file,
    containers: recorded.created,
    earlier:
      stepsIn(kept, index).length > 0
        ? undefined
        : earlierText(snapshot, recorded, stepsIn(record.changes, index)),
    newDirectories: recorded.isNew ? recorded.site.newDirectories : undefined,
  }));
}

/** Plans to take back a record: the one with this id, or the newest undoable one that `isWanted`. */
export function planUndo(
  host: Host,
  snapshot: Snapshot,
  id?: number,
  refer: Referrer = (change) => change,
  isWanted: (record: JournalRecord) => boolean = () => true,
): UndoPlan {
  const [listed, stored] = id === undefined ? latest(host, isWanted) : numbered(host, id);
  const record = {
    ...stored,
    changes: stored.changes.map((change) => withoutMarkers(refer(change, stored.changes))),
  };
  allowUtf16(record, snapshot);
  const replay = new Replay(record, snapshot, "before");
  const obstacles = record.changes.map((change) =>
    change.forgetsOldValues ? { reason: FORGOTTEN } : replay.obstacle(change),
  );
  const cleanups = cleanupsOf(
    record,
    snapshot,
    record.changes.filter((_, index) => obstacles[index]),
  );

  const changes: Change[] = [];
  const refused: UndoRefusal[] = [];
  const undone: RecordedChange[] = [];
  for (const [index, { name, agent, scope, action, file, steps }] of record.changes.entries()) {
    // A change of layout has no steps, so only the earlier bytes take it back.
    const isLayout = steps.length === 0;
    const isLost = isLayout && !cleanups.some((cleanup) => cleanup.earlier && cleanup.file.path === file);
    const obstacle = obstacles[index] ?? (isLost ? { reason: `${file} has changed since` } : undefined);
    if (obstacle) refused.push({ name, agent, scope, ...obstacle });
    const edits = obstacle ? [] : replay.edits(steps);
    if (edits.length > 0 || (isLayout && !obstacle)) {
      changes.push({ name, agent, scope, action: oppositeOf(action), file, edits });
      undone.push(stored.changes[index] as RecordedChange);
    }
  }

  const undoneNames = new Set(record.changes.map(({ name }) => name));
  for (const { name } of refused) undoneNames.delete(name);
  // Only what is stored under the server's name goes back. The file's version, for one, stays.
  const bookkeeping = replay.bookkeeping(
    ({ name, path }) => undoneNames.has(name) && path.length > 1 && path.at(-1) === name,
  );
  const undoes = { id: listed.id, isWhole: refused.length === 0, isRedo: isUndo(record) };
  return { record: stored, changes, bookkeeping, cleanups, refused, undone, undoes };
}
