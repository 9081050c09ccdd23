import type { Edit } from "../formats/types.ts";
import type { Utf16 } from "../formats/utf16.ts";
import { type DataObject, hasItem, objectAt, type Path, type Value, valueAt } from "../model/json.ts";
import { programName } from "../model/runners/words.ts";
import { commandOf, secretsIn } from "../model/secrets.ts";
import type { WriteTarget } from "./file-locks.ts";
import type { Change, ConfigFile, FileEdit, Plan, Revision, Undoing } from "./plan.ts";
import { deletion, type Prepared, splicesOf, textAfter } from "./prepare.ts";
import type { Snapshot } from "./snapshot.ts";

export const JOURNAL_VERSION = 1;
const MAX_SPLICED_CHARACTERS = 2 ** 20;
/** Whatever may start a comment in JSON or TOML. The slashes of a URL do not. */
const COMMENT = /#|\/\*|(?<!\w:)\/\//;

/** One value before and after a command. With `item`, the values say whether the array held it. */
export interface Step {
  /** An index into the record's files. */
  readonly file: number;
  readonly path: Path;
  readonly item?: string;
  readonly before?: Value;
  readonly after?: Value;
  readonly order?: FileEdit["order"];
  /** For a list of arguments: their program, where only that tells which of them is a password. */
  readonly programs?: { readonly before?: string; readonly after?: string };
}

export interface RecordedChange extends Omit<Change, "edits"> {
  readonly steps: readonly Step[];
}

export interface RecordedFile {
  readonly file: ConfigFile;
  /** What recovery needs to clear the locks and directories that a crash left. */
  readonly site: WriteTarget;
  /** The version that the command read. */
  readonly stamp?: string;
  readonly isNew: boolean;
  readonly isRemoved: boolean;
  /** Set if the command found the file in UTF-16, and if it left it so. */
  readonly wasUtf16?: Utf16;
  readonly isUtf16?: boolean;
  /** The containers that the command created and removed on the way to its values. */
  readonly created: readonly Path[];
  readonly pruned: readonly Path[];
  /** Absent when they are large and took out no comment, or hold a value to be forgotten. */
  readonly splices?: Revision["splices"];
  /** The length of the text that the command left. */
  readonly length: number;
}

/** What one command wrote: enough to finish it after a crash, and to undo it. */
export interface JournalRecord {
  readonly version: typeof JOURNAL_VERSION;
  readonly time: string;
  readonly title: string;
  readonly cwd: string;
  readonly undoes?: Undoing;
  /** Spares later commands the search for secrets in this record. The first release did not write it. */
  readonly isFreeOfSecrets?: boolean;
  readonly files: readonly RecordedFile[];
  readonly changes: readonly RecordedChange[];
  readonly bookkeeping: readonly (Step & { readonly name: string })[];
}

/** Where in a file a step's value stands. */
type StepAddress = Pick<Step, "path" | "item">;

export function stateAt(data: DataObject | undefined, { path, item }: StepAddress): Value | undefined {
  return item === undefined ? valueAt(data, path) : hasItem(data, path, item);
}

/** The edit that puts this state at the address. */
export function editTo({ path, item }: StepAddress, state: Value | undefined): Edit {
  if (item !== undefined) return { kind: state ? "add-item" : "remove-item", path, item };
  return state === undefined ? deletion(path) : { kind: "set", path, value: state };
}

export function prefixesOf(path: Path): Path[] {
  return path.map((_, index) => path.slice(0, index + 1));
}

/** The tables and arrays that hold these steps' values, each once. */
export function containersOf(steps: readonly StepAddress[]): Path[] {
  const paths = steps.flatMap(({ path, item }) => prefixesOf(item === undefined ? path.slice(0, -1) : path));
  return [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
}

export function removesComment(splices: Revision["splices"]): boolean {
  return splices.some(({ removed }) => COMMENT.test(removed));
}

function programTakingPassword(data: DataObject | undefined, path: Path): string | undefined {
  const [args, command] = [valueAt(data, path), commandOf(objectAt(data, path.slice(0, -1)))];
  if (!Array.isArray(args) || typeof command !== "string") return undefined;
  return secretsIn(args, "", command).length > secretsIn(args).length ? programName(command) : undefined;
}

function programsOf(path: Path, ...states: (DataObject | undefined)[]): Step["programs"] {
  const [before, after] = states.map((data) => programTakingPassword(data, path));
  return before || after ? { before, after } : undefined;
}

/** The record of a plan that is about to be written. */
export function recordOf(
  { title, cwd }: Pick<JournalRecord, "title" | "cwd">,
  plan: Plan,
  { updates, writes }: Prepared,
  snapshot: Snapshot,
  writeTargets: readonly WriteTarget[],
): JournalRecord {
  const indexOf = (file: ConfigFile): number =>
    updates.findIndex(({ aliases }) => aliases.some(({ path }) => path === file.path));
  const stepsOf = ({ file, edit, order }: FileEdit, forgets = false): Step[] => {
    const index = indexOf(file);
    const update = updates[index];
    if (!update || edit.kind === "tidy" || (forgets && edit.kind === "remove-item")) return [];
    const address = { path: edit.path, item: "item" in edit ? edit.item : undefined };
    const before = forgets ? undefined : stateAt(update.before?.data, address);
    const programs = programsOf(edit.path, update.before?.data, update.after);
    return [{ file: index, ...address, before, after: stateAt(update.after, address), order, programs }];
  };
  const changes = plan.changes
    // An undo that restores only a file's layout has no edits.
    .filter(
      ({ edits }) => (plan.undoes && edits.length === 0) || edits.some(({ file }) => indexOf(file) >= 0),
    )
    .map(({ name, agent, scope, action, file, edits, forgetsOldValues }) => {
      const steps = edits.flatMap((edit) => stepsOf(edit, forgetsOldValues));
      return { name, agent, scope, action, file, forgetsOldValues, steps };
    });
  const bookkeeping = plan.bookkeeping.flatMap((edit) =>
    stepsOf(edit).map((step) => ({ ...step, name: edit.name })),
  );

  const forgetting = plan.changes.filter(({ forgetsOldValues }) => forgetsOldValues);
  const withSecrets = new Set(forgetting.flatMap(({ edits }) => edits.map(({ file }) => indexOf(file))));
  const steps = changes.flatMap((change) => change.steps);
  const files = updates.map((update, index) => {
    const splices = splicesOf(update, writes);
    const size = splices.reduce((sum, { removed, inserted }) => sum + removed.length + inserted.length, 0);
    const isBookkeeping = bookkeeping.some(({ file }) => file === index);
    // The steps can bring back all but comments, so only those are worth a large record.
    const isWorthKeeping = size <= MAX_SPLICED_CHARACTERS || removesComment(splices);
    const keepsSplices = !isBookkeeping && !withSecrets.has(index) && isWorthKeeping;
    return {
      file: update.file,
      site: writeTargets.find(({ target }) => target === update.target) as WriteTarget,
      stamp: snapshot.stamp(update.file.path),
      isNew: !update.before,
      isRemoved: update.removedWith !== undefined,
      wasUtf16: update.before?.utf16,
      isUtf16: writes.some((write) => write.update === update && write.utf16) || undefined,
      created: containersOf(steps.filter(({ file }) => file === index)).filter(
        (path) => valueAt(update.before?.data, path) === undefined,
      ),
      pruned: update.pruned,
      length: textAfter(update, writes).length,
      splices: keepsSplices ? splices : undefined,
    };
  });
  const time = new Date().toISOString();
  return { version: JOURNAL_VERSION, time, title, cwd, undoes: plan.undoes, files, changes, bookkeeping };
}

/** Starts a string that stands for a value which JSON lacks. The next character says which kind. */
export const TAG = "\0";

export function serialize(record: JournalRecord): string {
  return JSON.stringify(record, function (this: Record<string, unknown>, key: string, value: unknown) {
    const original = this[key];
    if (original instanceof Date) return `${TAG}d${original.toISOString()}`;
    if (typeof value === "bigint") return `${TAG}b${value}`;
    if (typeof value === "number" && !Number.isFinite(value)) return `${TAG}n${value}`;
    return typeof value === "string" && value.startsWith(TAG) ? `${TAG}s${value}` : value;
  });
}
