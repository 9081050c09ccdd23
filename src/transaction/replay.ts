import { parseAnyEncoding } from "../formats/parse.ts";
import { UserError, unlessFailing } from "../model/errors.ts";
import { isObject, sameValue, valueAt } from "../model/json.ts";
import type { Bookkeeping, FileEdit } from "./plan.ts";
import {
  editTo,
  type JournalRecord,
  type RecordedChange,
  type RecordedFile,
  type Step,
  stateAt,
} from "./record.ts";
import type { Snapshot } from "./snapshot.ts";

export type BeforeOrAfter = "before" | "after";

/** Why a change must be left alone. */
export interface Obstacle {
  readonly reason: string;
  readonly isUnreadable?: boolean;
}

const OPPOSITE = { before: "after", after: "before", first: "last", last: "first" } as const;

/** Lets the snapshot read the files that a command left in UTF-16, which it would otherwise refuse. */
export function allowUtf16({ files }: JournalRecord, snapshot: Snapshot): void {
  for (const { file, isUtf16 } of files) {
    if (isUtf16) unlessFailing(() => snapshot.readWith(file, parseAnyEncoding));
  }
}

/**
 * Compares a record's steps with the files as they are now, and gives the edits that reach `goal`: the values
 * before the command for an undo, or those after it to finish an interrupted write.
 */
export class Replay {
  constructor(
    private readonly record: JournalRecord,
    private readonly snapshot: Snapshot,
    private readonly goal: BeforeOrAfter,
  ) {}

  fileOf(step: Step): RecordedFile {
    return this.record.files[step.file] as RecordedFile;
  }

  isAt(side: BeforeOrAfter, step: Step): boolean {
    return sameValue(stateAt(this.snapshot.read(this.fileOf(step).file)?.data, step), step[side]);
  }

  obstacle({ name, steps }: RecordedChange): Obstacle | undefined {
    try {
      for (const step of steps.filter((each) => !this.isAt(this.goal, each))) {
        const { file, isNew, isRemoved } = this.fileOf(step);
        const document = this.snapshot.read(file);
        if (!document && (this.goal === "before" || !isNew) && !isRemoved) {
          return { reason: `${file.path} no longer exists` };
        }
        // A field put back into an entry that has gone would make half a server.
        const entry = step.path.slice(0, step.path.slice(0, -1).lastIndexOf(name) + 1);
        const hasEntry =
          entry.length === 0 ||
          this.wasCreatedOrPruned(step, entry) ||
          isObject(valueAt(document?.data, entry));
        if (!hasEntry || !this.isAt(OPPOSITE[this.goal], step))
          return { reason: `it has changed in ${file.path} since` };
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { reason: `${error.position?.file} cannot be read: ${error.message}`, isUnreadable: true };
    }
  }

  /** The edits for the steps that are not at the goal yet. */
  edits(steps: readonly Step[]): FileEdit[] {
    const isBackwards = this.goal === "before";
    return (isBackwards ? steps.toReversed() : steps)
      .filter((step) => !this.isAt(this.goal, step))
      .map((step) => ({
        file: this.fileOf(step).file,
        edit: editTo(step, step[this.goal]),
        order: isBackwards && step.order ? OPPOSITE[step.order] : step.order,
      }));
  }

  /** The same for bookkeeping, unchecked because only mcpctl writes it. A file that has gone stays gone. */
  bookkeeping(isWanted: (step: JournalRecord["bookkeeping"][number]) => boolean): Bookkeeping[] {
    const hasFile = (step: Step): boolean =>
      (this.goal === "after" && this.fileOf(step).isNew) ||
      this.snapshot.read(this.fileOf(step).file) !== undefined;
    return this.record.bookkeeping
      .filter((step) => isWanted(step) && hasFile(step))
      .flatMap((step) => this.edits([step]).map((edit) => ({ ...edit, name: step.name })));
  }

  /** Whether the command itself created or pruned this container. */
  private wasCreatedOrPruned(step: Step, container: readonly string[]): boolean {
    const { created, pruned } = this.fileOf(step);
    return (this.goal === "after" ? created : pruned).some((path) => sameValue(path, container));
  }
}
