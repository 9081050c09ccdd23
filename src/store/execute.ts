import { UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { valueAt } from "../model/json.ts";
import { Journal } from "./journal.ts";
import { withLock } from "./lock.ts";
import type { FileEdit, Plan } from "./plan.ts";
import { describe, JOURNAL_VERSION, type JournalRecord } from "./record.ts";
import { HalfWritten } from "./replace.ts";
import { Snapshot } from "./snapshot.ts";
import { type Witness, writePlan } from "./write.ts";

/** The `remove-item` edits that leave their array empty. */
function emptyingEdits(snapshot: Snapshot, { changes }: Plan): FileEdit[] {
  const edits = changes.flatMap((change) => change.edits);
  const after = snapshot.withEdits(edits);
  return edits.filter(({ file, edit }) => {
    const array = edit.kind === "remove-item" && valueAt(after.read(file)?.data, edit.path);
    return Array.isArray(array) && array.length === 0;
  });
}

/** The plan, with the removal of the containers that mcpctl created and that it leaves empty. */
export async function withCleanups<P extends Plan>(host: Host, snapshot: Snapshot, plan: P): Promise<P> {
  const emptying = plan.cleanups ? [] : emptyingEdits(snapshot, plan);
  if (emptying.length === 0) return plan;
  const { ownContainers } = await import("./own-containers.ts");
  return { ...plan, cleanups: ownContainers(new Journal(host), emptying) };
}

function finish(journal: Journal, record: JournalRecord): void {
  try {
    journal.finish(record);
  } catch (error) {
    throw error instanceof UserError ? new HalfWritten(error) : error;
  }
}

/**
 * Plans under the lock and writes the plan, whole or not at all. The planner runs again if a file changes
 * meanwhile.
 */
export function execute<P extends Plan>(
  host: Host,
  title: string,
  planner: (snapshot: Snapshot) => P | Promise<P>,
): Promise<P> {
  const journal = new Journal(host);
  return withLock(journal.lock, async (lock) => {
    if (journal.hasPending()) await (await import("./recover.ts")).recover(host, journal);
    const snapshot = new Snapshot();

    const planWithCleanups = async (): Promise<P> => withCleanups(host, snapshot, await planner(snapshot));
    let record: JournalRecord | undefined;
    const witness: Witness = {
      async announce(plan, prepared, sites) {
        const time = new Date().toISOString();
        const description = await describe(plan, prepared, snapshot, sites);
        record = { version: JOURNAL_VERSION, time, title, cwd: host.cwd, ...description };
        await journal.begin(record, lock.temporary());
      },
      async staged({ changes }) {
        const forgetting = changes.filter(({ forgetsOldValues }) => forgetsOldValues);
        if (forgetting.length > 0) (await import("./forget.ts")).forget(journal, snapshot, forgetting);
      },
    };

    const { plan, hasWritten } = await writePlan(snapshot, planWithCleanups, witness).catch((error) => {
      if (record && !(error instanceof HalfWritten)) journal.discard();
      throw error;
    });
    if (record && hasWritten) finish(journal, record);
    else {
      if (record) journal.discard();
      if (plan.undoes) journal.mark(plan.undoes);
    }
    return plan;
  });
}
