import { readFileSync } from "node:fs";
import { isTable, type Value, valueAt } from "../model/json.ts";
import { secretsIn } from "../model/secrets.ts";
import { explaining } from "./files.ts";
import type { Journal } from "./journal.ts";
import type { Change } from "./plan.ts";
import type { Snapshot } from "./snapshot.ts";

/** Unless it is known to be a secret, a shorter text is too common to drop records for. */
const DISTINCTIVE_LENGTH = 8;

function textsIn(value: Value | undefined): string[] {
  if (Array.isArray(value) || isTable(value)) return Object.values(value).flatMap(textsIn);
  return typeof value === "string" ? [value] : [];
}

const quoted = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Drops the records that hold a value which these changes take out of the files. */
export function forget(journal: Journal, snapshot: Snapshot, changes: readonly Change[]): void {
  const edits = changes.flatMap((change) => change.edits);
  const edited = snapshot.withEdits(edits);
  const oldValues = edits.flatMap(({ file, edit }) => {
    if (edit.kind !== "set" && edit.kind !== "delete") return edit.kind === "remove-item" ? [edit.item] : [];
    const before = valueAt(snapshot.read(file)?.data, edit.path);
    const remaining = textsIn(valueAt(edited.read(file)?.data, edit.path));
    const distinctive = textsIn(before).filter((text) => text.length >= DISTINCTIVE_LENGTH);
    const vanished = distinctive.filter((old) => !remaining.some((text) => text.includes(old)));
    return [
      ...secretsIn(before, edit.path.at(-1)).filter((secret) => !remaining.includes(secret)),
      ...vanished,
    ];
  });
  // A splice holds the file's own spelling, quoted once more.
  const spellings = [...new Set(oldValues.flatMap((value) => [quoted(value), quoted(quoted(value))]))];
  for (const { path } of journal.entries()) {
    const text = explaining("read", path, () => readFileSync(path, "utf8"));
    if (spellings.some((spelling) => text.includes(spelling))) journal.drop(path);
  }
}
