import { suspectsIn } from "../model/suspects.ts";
import { newParts } from "./new-parts.ts";
import type { Plan } from "./plan.ts";
import { prepare, textAfter } from "./prepare.ts";
import type { Snapshot } from "./snapshot.ts";
import { maskedHunks } from "./unified-diff.ts";

export interface FileDiff {
  readonly file: string;
  readonly diff: string;
}

/** What the plan's changes would do to each file, as unified diffs with secrets and `hidden` masked. */
export function preview(snapshot: Snapshot, plan: Plan, hidden: readonly string[] = []): FileDiff[] {
  const { updates, writes } = prepare(snapshot, { ...plan, bookkeeping: [] });
  return updates.map((update) => {
    const { file, before, after, removedWith } = update;
    const suspects = [...suspectsIn(before?.data), ...suspectsIn(newParts(before?.data, after))];
    const secrets = [...new Set([...suspects, ...hidden])];
    const header = `--- ${before ? file.path : "/dev/null"}\n+++ ${removedWith ? "/dev/null" : file.path}\n`;
    return {
      file: file.path,
      diff: header + maskedHunks(before?.text ?? "", textAfter(update, writes), secrets),
    };
  });
}
