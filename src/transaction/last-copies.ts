import type { Host } from "../model/host.ts";
import { Journal } from "./journal.ts";
import type { Plan } from "./plan.ts";
import { prepare, textAfter } from "./prepare.ts";
import { type RecordedChange, recordOf } from "./record.ts";
import { takesOutSecret } from "./record-secrets.ts";
import { writeTargetOf } from "./replace.ts";
import type { Snapshot } from "./snapshot.ts";

/** The changes that would take the last copy of a secret out of the files, with markers for those. Touches nothing. */
export async function lastCopiesIn(host: Host, snapshot: Snapshot, plan: Plan): Promise<RecordedChange[]> {
  const prepared = prepare(snapshot, { ...plan, bookkeeping: [] });
  const { updates, writes } = prepared;
  const record = recordOf({ title: "", cwd: host.cwd }, plan, prepared, snapshot, updates.map(writeTargetOf));
  if (!takesOutSecret(record)) return [];
  const { wouldForget } = await import("./forget.ts");
  const newTexts = new Map(updates.map((update) => [update.target, textAfter(update, writes)]));
  return wouldForget(new Journal(host), record, snapshot.files, newTexts);
}
