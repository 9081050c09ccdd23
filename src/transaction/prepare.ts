import { applyEdits } from "../formats/apply.ts";
import { editDocument, type Splice } from "../formats/edit.ts";
import { parseDocument } from "../formats/parse.ts";
import type { Document, Edit } from "../formats/types.ts";
import type { Utf16 } from "../formats/utf16.ts";
import { within } from "../model/errors.ts";
import { type DataObject, isObject, type Path, valueAt } from "../model/json.ts";
import type { Cleanup, ConfigFile, FileEdit, Plan, Revision } from "./plan.ts";
import type { Snapshot } from "./snapshot.ts";

/** Everything a plan does to one file. */
export interface FileUpdate {
  readonly file: ConfigFile;
  /** The plan's paths that lead to this file; `file` is the first. */
  readonly aliases: readonly ConfigFile[];
  readonly target: string;
  readonly before: Document | undefined;
  readonly after: DataObject;
  /** Containers that are removed because the edits left them empty. */
  readonly pruned: readonly Path[];
  /** Set when the file itself goes: the directories that go with it. */
  readonly removedWith?: readonly string[];
}

/** One replacement of a file. A file has several when another must be written between them. */
export interface Write extends Revision {
  readonly update: FileUpdate;
  /** The text that the splices start from. */
  readonly source: string;
  /** Set when an undo returns the file to UTF-16. */
  readonly utf16?: Utf16;
  /** It adds or lifts a restriction, so it must reach the disk in its turn. */
  readonly isOrdered: boolean;
}

export interface Prepared {
  readonly updates: readonly FileUpdate[];
  readonly writes: readonly Write[];
}

interface Batch {
  readonly target: string;
  readonly edits: Edit[];
  isOrdered?: boolean;
}

const RANKS = { first: 0, normal: 1, last: 2 };
const rankOf = ({ order }: FileEdit): number => RANKS[order ?? "normal"];

/** Drops an edit that a later one overrides, where `order` would otherwise swap the two. */
function withoutOverridden(edits: readonly FileEdit[], targetFor: (file: ConfigFile) => string): FileEdit[] {
  if (edits.every(({ order }) => order === undefined)) return [...edits];
  const laterRanks = new Map<string, number>();
  const kept = edits.toReversed().filter((fileEdit) => {
    const { edit, file } = fileEdit;
    const key = JSON.stringify([targetFor(file), "path" in edit && edit.path, "item" in edit && edit.item]);
    if (edit.kind !== "tidy" && rankOf(fileEdit) > (laterRanks.get(key) ?? RANKS.last)) return false;
    laterRanks.set(key, rankOf(fileEdit));
    return true;
  });
  return kept.reverse();
}

/** Groups each stage's edits by file, and joins two stages of a file where nothing need come between. */
function batchesOf(
  stages: readonly (readonly FileEdit[])[],
  targetFor: (file: ConfigFile) => string,
): Batch[] {
  const batches: Batch[] = [];
  for (const stage of stages) {
    const open = new Map(batches.slice(-1).map((batch) => [batch.target, batch]));
    for (const { file, edit, order } of stage) {
      const target = targetFor(file);
      const batch = open.get(target) ?? { target, edits: [] };
      if (!open.has(target)) batches.push(batch);
      open.set(target, batch);
      batch.edits.push(edit);
      batch.isOrdered ||= order !== undefined;
    }
  }
  return batches;
}

export const deletion = (path: Path): Edit => ({ kind: "delete", path });

/** Removes those of the containers that are empty, or become so. */
export function prune(data: DataObject, containers: readonly Path[]): { after: DataObject; pruned: Path[] } {
  let after = data;
  const pruned: Path[] = [];
  for (const path of containers.toSorted((a, b) => b.length - a.length)) {
    const value = valueAt(after, path);
    if (!(isObject(value) || Array.isArray(value)) || Object.keys(value).length > 0) continue;
    after = applyEdits(after, [deletion(path)]);
    pruned.push(path);
  }
  return { after, pruned };
}

function prepareFile(
  snapshot: Snapshot,
  aliases: readonly [ConfigFile, ...ConfigFile[]],
  batches: readonly [Batch, ...Batch[]],
  cleanups: readonly Cleanup[],
): Map<Batch, Write> {
  const [file] = aliases;
  const [before] = aliases.map((alias) => snapshot.read(alias));
  const start = before ?? parseDocument(file.path, file.format, "");
  const edited = within(file.path, () =>
    applyEdits(
      start.data,
      batches.flatMap(({ edits }) => edits),
    ),
  );
  const { after, pruned } = prune(
    edited,
    cleanups.flatMap(({ containers }) => containers),
  );
  const { earlier, newDirectories } = cleanups[0] ?? {};
  const removedWith = earlier?.text === "" ? newDirectories : undefined;
  const update = { file, aliases, target: batches[0].target, before, after, pruned, removedWith };

  const writes = new Map<Batch, Write>();
  let { text } = start;
  for (const batch of batches) {
    const isLast = batch === batches.at(-1);
    const document = (): Document =>
      writes.size === 0 ? start : parseDocument(file.path, file.format, text);
    const revision =
      isLast && earlier
        ? { ...earlier, splices: [...undoSplices(writes.values()), ...earlier.splices] }
        : editDocument(document(), isLast ? [...batch.edits, ...pruned.map(deletion)] : batch.edits);
    if (revision.splices.length > 0)
      writes.set(batch, { ...revision, update, source: text, isOrdered: batch.isOrdered ?? false });
    text = revision.text;
  }
  return writes;
}

/** The splices that take back those of `revisions`. */
export function undoSplices(revisions: Iterable<Pick<Revision, "splices">>): Splice[] {
  return [...revisions]
    .flatMap(({ splices }) => splices)
    .map(({ start, removed, inserted }) => ({ start, removed: inserted, inserted: removed }))
    .reverse();
}

/** All that happens to one file, as one series of splices. */
export function splicesOf(update: FileUpdate, writes: readonly Write[]): Splice[] {
  return writes.flatMap((write) => (write.update === update ? write.splices : []));
}

/** The file's text once all its writes are done. */
export function textAfter(update: FileUpdate, writes: readonly Write[]): string {
  return writes.findLast((write) => write.update === update)?.text ?? "";
}

/** Works out the new text of every file, in the order of writing. Touches nothing. */
export function prepare(snapshot: Snapshot, plan: Plan): Prepared {
  const targets = new Map<string, string>();
  const aliases = new Map<string, [ConfigFile, ...ConfigFile[]]>();
  const targetFor = (file: ConfigFile): string => {
    let target = targets.get(file.path);
    if (target === undefined) {
      target = snapshot.target(file.path);
      targets.set(file.path, target);
      aliases.set(target, [...(aliases.get(target) ?? []), file] as [ConfigFile, ...ConfigFile[]]);
    }
    return target;
  };
  const edits = withoutOverridden(
    plan.changes.flatMap((change) => change.edits),
    targetFor,
  );
  const stages = Object.values(RANKS).map((rank) => edits.filter((edit) => rankOf(edit) === rank));
  const batches = batchesOf([...stages, plan.bookkeeping], targetFor);
  // An undo may restore only a file's layout. That takes a write although there is no edit.
  for (const { file, earlier } of plan.cleanups ?? []) {
    const target = targetFor(file);
    if (earlier && !batches.some((batch) => batch.target === target)) batches.push({ target, edits: [] });
  }

  const byBatch = new Map(
    [...aliases].flatMap(([target, files]) => {
      const [first, ...rest] = batches.filter((batch) => batch.target === target);
      const cleanups = plan.cleanups?.filter(({ file }) => targets.get(file.path) === target) ?? [];
      return first ? [...prepareFile(snapshot, files, [first, ...rest], cleanups)] : [];
    }),
  );
  const writes = batches.flatMap((batch) => byBatch.get(batch) ?? []);
  return { updates: [...new Set(writes.map(({ update }) => update))], writes };
}
