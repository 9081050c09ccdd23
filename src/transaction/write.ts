import { UserError } from "../model/errors.ts";
import { loadAttributeLibrary } from "./attributes.ts";
import { FileLocks, type WriteTarget } from "./file-locks.ts";
import type { Journal } from "./journal.ts";
import type { Lock } from "./lock.ts";
import type { Plan } from "./plan.ts";
import { type Prepared, prepare } from "./prepare.ts";
import type { Snapshot } from "./snapshot.ts";

const MAX_ATTEMPTS = 20;

/** Lets the journal record a plan before it is written. */
export interface JournalHooks {
  /** Called before anything is created beside the files. */
  beforeWriting(plan: Plan, prepared: Prepared, writeTargets: readonly WriteTarget[]): Promise<void>;
}

/** Plans and writes, and starts again if another program changes a file meanwhile. Resolves to the plan and whether it wrote. */
export async function writePlan<P extends Plan>(
  journal: Journal,
  journalLock: Lock,
  snapshot: Snapshot,
  planner: () => P | Promise<P>,
  hooks?: JournalHooks,
): Promise<{ plan: P; hasWritten: boolean; madePrivate: string[] }> {
  // The locks are kept from one attempt to the next, so only a program that ignores them can force another.
  const locks = new FileLocks();
  let changed: string | undefined;
  try {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      snapshot.refresh();
      const plan = await planner();
      const prepared = prepare(snapshot, plan);
      if (prepared.writes.length === 0) return { plan, hasWritten: false, madePrivate: [] };

      const { Replacement, writeTargetOf } = await import("./replace.ts");
      const wanted = prepared.updates.map(writeTargetOf);
      const isLocked = locks.holds(wanted);
      if (!isLocked) await locks.release();
      const writeTargets = isLocked ? locks.writeTargets : wanted;
      // The library loads while the journal waits for the disk.
      await Promise.all([hooks?.beforeWriting(plan, prepared, writeTargets), loadAttributeLibrary()]);
      if (!isLocked) await locks.acquire(writeTargets);

      const replacement = new Replacement(prepared, snapshot, locks, journal, journalLock);
      changed = replacement.changedFile();
      if (changed) continue;
      await replacement.stage();
      changed = await replacement.commit();
      if (!changed) return { plan, hasWritten: true, madePrivate: replacement.madePrivate() };
    }
  } finally {
    await locks.release();
  }
  const hint = "Nothing was written. Close that program, then run the command again.";
  throw new UserError("changed-meanwhile", "another program keeps changing this file", hint, {
    file: changed ?? "",
  });
}
