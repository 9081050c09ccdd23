import { UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { sameValue } from "../model/json.ts";
import { clearAbandoned } from "./file-locks.ts";
import { forget } from "./forget.ts";
import { keepOutOfGit } from "./git-exclude.ts";
import { mendTornFile, type Rescued } from "./in-place.ts";
import type { Journal } from "./journal.ts";
import type { Lock } from "./lock.ts";
import type { Change, Plan } from "./plan.ts";
import { readRecord, recordAt } from "./read-record.ts";
import type { JournalRecord, RecordedChange, RecordedFile, Step } from "./record.ts";
import { allowUtf16, Replay } from "./replay.ts";
import { Snapshot } from "./snapshot.ts";
import { hasForgotten, planUndo } from "./undo.ts";
import { writePlan } from "./write.ts";

const GIVING_UP = "to leave the files of that interrupted command as they are";

/** Whether the file is still the version that the command read. Undefined when it cannot be read. */
function isAsRead(snapshot: Snapshot, { file, stamp }: RecordedFile): boolean | undefined {
  try {
    snapshot.read(file);
    return snapshot.stamp(file.path) === stamp;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Whether any file shows the command's work. */
function hasStarted(record: JournalRecord, snapshot: Snapshot): boolean {
  const replay = new Replay(record, snapshot, "after");
  const steps = [...record.changes.flatMap((change) => change.steps), ...record.bookkeeping];
  return record.files.some((file, index) => {
    const own = steps.filter((step) => step.file === index && !sameValue(step.before, step.after));
    return (
      isAsRead(snapshot, file) === false &&
      (own.length === 0 || own.some((step) => replay.isAt("after", step)))
    );
  });
}

type Remainder = Plan & { readonly refused: Recovery["leftAlone"] };

/** What is left to do. An entry that someone has changed since the crash is theirs, and stays. */
function remainder(record: JournalRecord, snapshot: Snapshot): Remainder {
  const replay = new Replay(record, snapshot, "after");
  // Without the old values, only an untouched file shows that an entry is unchanged.
  const isSafeWithoutOldValue = (step: Step): boolean => {
    const isUntouched = isAsRead(snapshot, replay.fileOf(step));
    return isUntouched !== undefined && (isUntouched || replay.isAt("after", step));
  };
  const canFinish = (change: RecordedChange): boolean =>
    change.forgetsOldValues
      ? change.steps.every(isSafeWithoutOldValue)
      : replay.obstacle(change) === undefined;
  const finishing = new Set(record.changes.filter(canFinish));
  const refused = record.changes.filter((change) => !finishing.has(change));
  const abandoned = new Set(refused.map(({ name }) => name));
  return {
    refused,
    changes: [...finishing].map((change) => ({ ...change, edits: replay.edits(change.steps) })),
    bookkeeping: replay.bookkeeping(({ name }) => !abandoned.has(name)),
    cleanups: record.files.map(({ file, pruned }) => ({ file, containers: pruned })),
  };
}

/**
 * Whether the record is an unfinished undo that can be planned again. One that puts references in place of
 * secrets cannot, because the store does not know the agents' dialects.
 */
function canPlanUndoAgain(journal: Journal, { undoes }: JournalRecord): boolean {
  const listed = journal.list().find(({ id, mark }) => id === undoes?.id && mark !== "undone");
  const undone = listed && recordAt(listed);
  return undone !== undefined && (undone instanceof UserError || !hasForgotten(undone));
}

/** What became of the write that a killed process began. */
export interface Recovery {
  readonly title: string;
  /** Otherwise the write was dropped. */
  readonly hadStarted: boolean;
  /** The changes that were not made, because someone has changed their entries since. */
  readonly leftAlone: readonly Pick<Change, "name" | "agent">[];
  readonly rescued?: Rescued;
  readonly madePrivate: readonly string[];
  readonly forgotten: readonly RecordedChange[];
}

/** Finishes the write that a killed process began, or drops it if no file was replaced yet. */
export async function recover(host: Host, journal: Journal, lock: Lock): Promise<Recovery> {
  // First, so that the files are whole even if the record has to be given up.
  const rescued = await mendTornFile(journal, lock);
  const record = readRecord(journal.pending, GIVING_UP);
  const { title } = record;
  const snapshot = new Snapshot();
  try {
    await clearAbandoned(record.files.map(({ site }) => site));
    allowUtf16(record, snapshot);
    if (!hasStarted(record, snapshot)) {
      journal.discard();
      return { title, hadStarted: false, leftAlone: [], rescued, madePrivate: [], forgotten: [] };
    }
    // Planned again, an undo still restores comments and layout, which the steps alone cannot.
    const planner = (): Remainder =>
      canPlanUndoAgain(journal, record)
        ? planUndo(host, snapshot, record.undoes?.id)
        : remainder(record, snapshot);
    const { plan, madePrivate } = await writePlan(journal, lock, snapshot, planner);
    const forgotten = await forget(journal, lock, snapshot.files);
    journal.finish(record);
    keepOutOfGit(host, record);
    return { title, hadStarted: true, leftAlone: plan.refused, rescued, madePrivate, forgotten };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(
      error.code,
      `"${record.title}" was interrupted and cannot be finished: ${error.message}`,
      [error.hint ?? "", `Or delete ${journal.pending} ${GIVING_UP}.`],
      error.position,
    );
  }
}
