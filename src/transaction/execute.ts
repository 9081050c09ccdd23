import { UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { isObject, valueAt } from "../model/json.ts";
import { HalfWritten } from "./half-written.ts";
import { Journal } from "./journal.ts";
import { type Lock, withLock } from "./lock.ts";
import type { Emptied } from "./own-containers.ts";
import type { Plan } from "./plan.ts";
import { type JournalRecord, type RecordedChange, recordOf } from "./record.ts";
import { withSecretsNoted } from "./record-secrets.ts";
import type { Recovery } from "./recover.ts";
import { Snapshot } from "./snapshot.ts";
import { holdSignals, stopIfInterrupted } from "./uninterrupted.ts";
import { type JournalHooks, writePlan } from "./write.ts";

/** The arrays and JSON tables that the plan takes the last member out of. TOML drops an implied table by itself. */
function emptiedBy(snapshot: Snapshot, { changes }: Plan): Emptied[] {
  const edits = changes.flatMap((change) => change.edits);
  const after = snapshot.withEdits(edits);
  const shrunk = edits.flatMap(({ file, edit }): Emptied[] => {
    if (edit.kind === "remove-item") return [{ file, path: edit.path, kind: "array" }];
    const leavesTable = edit.kind === "delete" && file.format === "json" && edit.path.length > 1;
    return leavesTable ? [{ file, path: edit.path.slice(0, -1), kind: "table" }] : [];
  });
  const distinct = new Map(shrunk.map((each) => [JSON.stringify([each.file.path, each.path]), each]));
  return [...distinct.values()].filter(({ file, path }) => {
    const value = valueAt(after.read(file)?.data, path);
    return (Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0;
  });
}

/** The plan, with the removal of the containers that mcpctl created and that it leaves empty. */
export async function withCleanups<P extends Plan>(host: Host, snapshot: Snapshot, plan: P): Promise<P> {
  const emptied = plan.cleanups ? [] : emptiedBy(snapshot, plan);
  if (emptied.length === 0) return plan;
  const { ownContainers } = await import("./own-containers.ts");
  return { ...plan, cleanups: ownContainers(new Journal(host), snapshot, plan, emptied) };
}

/** What a write did beyond its plan. */
export interface SideEffects {
  /** The files that became 0600, because they received a secret. */
  readonly madePrivate: readonly string[];
  /** The changes whose secrets left the journal, with markers in their place. */
  readonly forgotten: readonly RecordedChange[];
}

/** Every command does this, because a secret can also leave the files by hand. */
async function forgetSecrets(journal: Journal, lock: Lock, snapshot: Snapshot): Promise<RecordedChange[]> {
  if (journal.pathsWithSecrets().length === 0) return [];
  const { forget } = await import("./forget.ts");
  return forget(journal, lock, snapshot.files);
}

/** The record stays pending until the secrets are out, so that after a crash the next write takes them out. */
async function finish(
  journal: Journal,
  lock: Lock,
  record: JournalRecord,
  snapshot: Snapshot,
): Promise<RecordedChange[]> {
  try {
    const forgotten = await forgetSecrets(journal, lock, snapshot);
    journal.finish(record);
    return forgotten;
  } catch (error) {
    throw error instanceof UserError ? new HalfWritten(error) : error;
  }
}

type RecoveryListener = (recovery: Recovery) => void;

async function recoverIfNeeded(
  host: Host,
  journal: Journal,
  lock: Lock,
  onRecovery?: RecoveryListener,
): Promise<void> {
  if (!journal.hasPending()) return;
  const { recover } = await import("./recover.ts");
  const releaseSignals = holdSignals();
  try {
    const recovery = await recover(host, journal, lock);
    onRecovery?.(recovery);
  } finally {
    await releaseSignals();
  }
  stopIfInterrupted();
}

/** Finishes or drops the write that a killed process began, if there is one. */
export function finishInterrupted(host: Host, onRecovery: RecoveryListener): Promise<void> {
  const journal = new Journal(host);
  return withLock(journal.lock, (lock) => recoverIfNeeded(host, journal, lock, onRecovery));
}

/**
 * Plans under the lock and writes the plan, whole or not at all. The planner runs again if a file changes
 * meanwhile. From the moment that the journal has the plan, Ctrl-C waits for the write.
 */
export async function execute<P extends Plan>(
  host: Host,
  title: string,
  planner: (snapshot: Snapshot) => P | Promise<P>,
  onRecovery?: RecoveryListener,
): Promise<P & SideEffects> {
  const journal = new Journal(host);
  let releaseSignals: (() => Promise<void>) | undefined;

  const write = async (lock: Lock): Promise<P & SideEffects> => {
    await recoverIfNeeded(host, journal, lock, onRecovery);
    const snapshot = new Snapshot();

    const planWithCleanups = async (): Promise<P> => withCleanups(host, snapshot, await planner(snapshot));
    let record: JournalRecord | undefined;
    const hooks: JournalHooks = {
      async beforeWriting(plan, prepared, writeTargets) {
        record = withSecretsNoted(recordOf({ title, cwd: host.cwd }, plan, prepared, snapshot, writeTargets));
        releaseSignals ??= holdSignals();
        await journal.begin(record, lock.temporary());
      },
    };

    const writing = writePlan(journal, lock, snapshot, planWithCleanups, hooks);
    const { plan, hasWritten, madePrivate } = await writing.catch((error) => {
      if (record && !(error instanceof HalfWritten)) journal.discard();
      throw error;
    });
    let forgotten: RecordedChange[] = [];
    if (record && hasWritten) {
      forgotten = await finish(journal, lock, record, snapshot);
      if (record.files.some(({ file }) => file.gitIgnores))
        (await import("./git-exclude.ts")).keepOutOfGit(host, record);
    } else {
      if (record) journal.discard();
      if (plan.undoes) journal.mark(plan.undoes);
      await forgetSecrets(journal, lock, snapshot);
    }
    return { ...plan, madePrivate, forgotten };
  };

  try {
    return await withLock(journal.lock, write);
  } finally {
    await releaseSignals?.();
  }
}
