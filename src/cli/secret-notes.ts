import { listOf } from "../model/words.ts";
import { loginsLostByUndo, variablesOfUndo } from "../operations/forgotten-logins.ts";
import type { SideEffects } from "../transaction/execute.ts";
import type { RecordedChange } from "../transaction/record.ts";
import type { Session } from "./session.ts";

/** The part of a write that cannot be undone. It is said in a preview, before a question, and afterwards. */
export function lostSecretNotes(changes: readonly RecordedChange[]): string[] {
  const references = variablesOfUndo(changes).map((variable) => `\${${variable}}`);
  const logins = loginsLostByUndo(changes);
  const notes: string[] = [];
  if (references.length > 0) {
    notes.push(
      `mcpctl keeps no copy of a secret that has left the files; an undo would write ${listOf(references)} instead.`,
    );
  }
  if (logins.length > 0)
    notes.push(
      `mcpctl keeps no copy of a login that has left the files; after an undo, ${listOf(logins)} would need a new one.`,
    );
  return notes;
}

/** What a write did beyond its plan, to keep secrets private. */
export function secretNotes(session: Session, { madePrivate, forgotten }: SideEffects): string[] {
  const notes: string[] = [];
  if (madePrivate.length > 0) {
    const files = listOf(madePrivate.map((file) => session.shorten(file)));
    notes.push(`Only you can now read ${files} (mode 0600), because a secret went in.`);
  }
  return [...notes, ...lostSecretNotes(forgotten)];
}
