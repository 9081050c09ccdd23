import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import { sameValue } from "../model/json.ts";
import type { Cleanup, ConfigFile, FileEdit, Plan } from "../transaction/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Outcome } from "./outcome.ts";

/** Removes a file that held nothing but upkeep, and its directory if that is then empty. */
function removalOf(file: ConfigFile, before: Workspace, after: Workspace): Cleanup[] {
  const text = before.snapshot.read(file)?.text;
  if (!text || !sameValue(after.snapshot.read(file)?.data, {})) return [];
  if (lstatSync(file.path).isSymbolicLink()) return [];
  const earlier = { text: "", splices: [{ start: 0, removed: text, inserted: "" }] };
  return [{ file, containers: [], earlier, newDirectories: [dirname(file.path)] }];
}

/** The cleanups of an undo that makes these `edits` too, which a file's earlier bytes would replace. */
export function editedFurther(cleanups: Plan["cleanups"], edits: readonly FileEdit[]): Cleanup[] {
  const paths = new Set(edits.map(({ file }) => file.path));
  return (cleanups ?? []).map((cleanup) =>
    paths.has(cleanup.file.path) ? { ...cleanup, earlier: undefined } : cleanup,
  );
}

/** An undo has taken back what joined its changes, but not what a later command has made of them. */
export function withUpkeepAfterUndo(before: Workspace, outcome: Outcome): Outcome {
  const undoing = outcome.changes.flatMap(({ edits }) => edits);
  const undone = before.after(undoing);
  const edits = undone.selection.inView().flatMap((agent) => agent.upkeep?.(undone, []).bookkeeping ?? []);
  const files = new Map(edits.map(({ file }) => [file.path, file]));
  const after = before.after([...undoing, ...edits]);
  const cleanups = editedFurther(outcome.cleanups, edits);
  return {
    ...outcome,
    bookkeeping: [...outcome.bookkeeping, ...edits],
    cleanups: [...[...files.values()].flatMap((file) => removalOf(file, before, after)), ...cleanups],
  };
}
