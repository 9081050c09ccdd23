import { applyEdits } from "../formats/apply.ts";
import { editDocument } from "../formats/edit.ts";
import { jsonOutlineOf } from "../formats/json/parse.ts";
import { parseDocument } from "../formats/parse.ts";
import type { Edit } from "../formats/types.ts";
import { UserError } from "../model/errors.ts";
import { type Path, sameValue } from "../model/json.ts";
import type { Journal } from "./journal.ts";
import type { Cleanup, ConfigFile, Plan, Revision } from "./plan.ts";
import { deletion, prune } from "./prepare.ts";
import { recordAt } from "./read-record.ts";
import { prefixesOf, type RecordedFile } from "./record.ts";
import type { Snapshot } from "./snapshot.ts";

/** A container that a plan leaves empty. */
export interface Emptied {
  readonly file: ConfigFile;
  readonly path: Path;
  readonly kind: "array" | "table";
}

/** The plan's edits of a file, by whichever path they reach it. */
function editsIn(snapshot: Snapshot, { changes }: Plan, { path }: ConfigFile): Edit[] {
  return changes
    .flatMap((change) => change.edits)
    .filter(({ file }) => snapshot.target(file.path) === snapshot.target(path))
    .map(({ edit }) => edit);
}

/** Whether the user has written a comment that would go with the emptied container. */
function holdsComment(snapshot: Snapshot, plan: Plan, { file, path }: Emptied): boolean {
  const document = snapshot.read(file);
  if (!document?.extensions.some(({ kind }) => kind === "comment")) return false;
  const { text } = editDocument(document, editsIn(snapshot, plan, file));
  const { splices } = editDocument(parseDocument(file.path, file.format, text), [deletion(path)]);
  const marks = (part: string): number => part.match(/\/[/*]/g)?.length ?? 0;
  return splices.some(({ removed, inserted }) => marks(removed) > marks(inserted));
}

/**
 * A file that was empty, or of comments alone, got its braces with its first server. This is the file without them
 * again, if nothing is left in them. A file whose agent needs them keeps them.
 */
function withoutOwnBraces(
  snapshot: Snapshot,
  plan: Plan,
  { file, containers }: Cleanup,
  creation: RecordedFile,
): Revision | undefined {
  const document = snapshot.read(file);
  const [added] = creation.splices ?? [];
  if (!document || file.needsBraces || creation.isNew) return undefined;
  if (!added?.inserted.trimStart().startsWith("{")) return undefined;

  const edits = editsIn(snapshot, plan, file);
  const { pruned } = prune(applyEdits(document.data, edits), containers);
  const { text, splices } = editDocument(document, [...edits, ...pruned.map(deletion)]);
  const { root } = jsonOutlineOf(parseDocument(file.path, file.format, text));
  if (text.slice(root).trim() !== "{}") return undefined;
  // A last comment without a line break got one along with the braces.
  const lineBreak = added.inserted.slice(0, added.inserted.indexOf("{"));
  const start = text.endsWith(lineBreak, root) ? root - lineBreak.length : root;
  return {
    text: text.slice(0, start) + added.removed,
    splices: [...splices, { start, removed: text.slice(start), inserted: added.removed }],
  };
}

/** Of these containers and their parents, those that the journal shows mcpctl created. */
export function ownContainers(
  journal: Journal,
  snapshot: Snapshot,
  plan: Plan,
  emptied: readonly Emptied[],
): Cleanup[] {
  const recorded = journal
    .list()
    .map(recordAt)
    .flatMap((record) => (record instanceof UserError ? [] : record.files));
  return emptied.map((each) => {
    const { file, path, kind } = each;
    const versions = recorded.filter((each) => each.file.path === file.path);
    const creationOf = (container: Path): RecordedFile | undefined => {
      const isIt = (other: Path): boolean => sameValue(other, container);
      const latest = versions.find(({ created, pruned }) => created.some(isIt) || pruned.some(isIt));
      // A file that mcpctl made has no earlier bytes to return to, and its agent may need the table.
      if (kind === "table" && latest?.isNew) return undefined;
      return latest?.created.some(isIt) ? latest : undefined;
    };
    const creation = creationOf(path);
    if (!creation || holdsComment(snapshot, plan, each)) return { file, containers: [] };
    const cleanup = { file, containers: prefixesOf(path).filter(creationOf) };
    return { ...cleanup, earlier: withoutOwnBraces(snapshot, plan, cleanup, creation) };
  });
}
