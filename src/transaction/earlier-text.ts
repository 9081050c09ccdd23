import { applyEdits } from "../formats/apply.ts";
import { parseConflicted } from "../formats/conflict-markers.ts";
import { editDocument, revertSplices, type Splice } from "../formats/edit.ts";
import { runsForwards } from "../formats/splices.ts";
import type { Document } from "../formats/types.ts";
import { UserError, unlessFailing } from "../model/errors.ts";
import { sameValue } from "../model/json.ts";
import { forgottenIn } from "./forgotten.ts";
import type { Cleanup } from "./plan.ts";
import { deletion, prune, undoSplices } from "./prepare.ts";
import { containersOf, editTo, type RecordedFile, removesComment, type Step, stateAt } from "./record.ts";
import type { Snapshot } from "./snapshot.ts";

const MISSING = { text: "", data: {} };

/** Whether the text has what each splice inserted, so that taking them back removes nothing of the user's. */
function leftTheirText(text: string, splices: readonly Splice[]): boolean {
  return (
    runsForwards(splices) &&
    splices.every(
      ({ start, inserted }) => start >= 0 && start <= text.length && text.startsWith(inserted, start),
    )
  );
}

/**
 * Where the recorded splices may lie in the file's present text. In a file that has been edited since, they are
 * worth finding only for the comments that they took out: in their old place, or moved by an edit above them.
 */
function placesOf({ splices = [], length }: RecordedFile, current: string): (readonly Splice[])[] {
  if (current.length === length) return [splices];
  if (!removesComment(splices)) return [];
  const growth = current.length - length;
  const moved = splices.map((splice) => ({ ...splice, start: splice.start + growth }));
  return [splices, moved].filter((candidate) => leftTheirText(current, candidate));
}

/**
 * The file's text before the command, if the recorded splices still fit. They do if the result has the old
 * values, and the command's edits turn it into the data that the file holds now.
 */
function revertedBy(
  splices: readonly Splice[],
  { text: current, data }: Pick<Document, "text" | "data">,
  { file, length, pruned, wasUtf16: utf16 }: RecordedFile,
  steps: readonly Step[],
): Cleanup["earlier"] {
  const backwards = undoSplices([{ splices }]);
  const isEdited = current.length !== length;
  try {
    const text = revertSplices(current, splices);
    // Before `sync --resolve` the file had conflict markers. No reference can be edited in between them, and
    // the data cannot show that they are back in their place in an edited file.
    const reverted = parseConflicted(file.path, file.format, text);
    if (reverted.repairs && (forgottenIn(text).length > 0 || isEdited)) return undefined;
    const references = steps
      .filter((step) => forgottenIn(stateAt(reverted.data, step)).length > 0)
      .map((step) => editTo(step, step.before));
    const earlier = applyEdits(reverted.data, references);
    const edits = steps.map((step) => editTo(step, step.after));
    // Empty containers are left out of the comparison: they may have been pruned, and TOML drops implied ones.
    const containers = containersOf(steps);
    const fits =
      steps.every((step) => sameValue(stateAt(earlier, step), step.before)) &&
      sameValue(prune(applyEdits(earlier, edits), containers).after, prune(data, containers).after);
    if (!fits) return undefined;
    // A guessed place may lie inside a comment, which the data cannot show. From the right one, the command
    // leads to this very text.
    const repeated = (): string => editDocument(reverted, [...edits, ...pruned.map(deletion)]).text;
    if (isEdited && repeated() !== current) return undefined;
    if (references.length === 0) return { text, splices: backwards, utf16 };
    const referring = editDocument(reverted, references);
    return { text: referring.text, splices: [...backwards, ...referring.splices], utf16 };
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** The file with the command's splices taken back, which restores its comments and layout. */
export function earlierText(
  snapshot: Snapshot,
  recorded: RecordedFile,
  steps: readonly Step[],
): Cleanup["earlier"] {
  const document = recorded.splices && unlessFailing(() => snapshot.read(recorded.file) ?? MISSING);
  if (!document) return undefined;
  for (const splices of placesOf(recorded, document.text)) {
    const earlier = revertedBy(splices, document, recorded, steps);
    if (earlier) return earlier;
  }
  return undefined;
}
