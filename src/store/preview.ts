import { secretsIn } from "../model/secrets.ts";
import type { Plan } from "./plan.ts";
import { prepare } from "./prepare.ts";
import type { Snapshot } from "./snapshot.ts";
import { maskedHunks } from "./unified-diff.ts";

export interface FileDiff {
  readonly file: string;
  readonly diff: string;
}

/** What the plan's changes would do to each file, as unified diffs with secrets masked. */
export function preview(snapshot: Snapshot, plan: Plan): FileDiff[] {
  const { drafts, writes } = prepare(snapshot, { ...plan, bookkeeping: [] });
  return drafts.map((draft) => {
    const { file, before, after, removedWith } = draft;
    const own = writes.filter((write) => write.draft === draft);
    const revision = { text: own.at(-1)?.text ?? "", splices: own.flatMap(({ splices }) => splices) };
    const secrets = new Set([...secretsIn(before?.data), ...secretsIn(after)]);
    const header = `--- ${before ? file.path : "/dev/null"}\n+++ ${removedWith ? "/dev/null" : file.path}\n`;
    return { file: file.path, diff: header + maskedHunks(before?.text ?? "", revision, [...secrets]) };
  });
}
