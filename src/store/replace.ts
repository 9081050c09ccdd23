import { accessSync, constants, readFileSync, renameSync, statSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { UserError } from "../model/errors.ts";
import { createDurably, syncDirectory } from "./durable.ts";
import { type FileLocks, missingDirectories, type Site } from "./file-locks.ts";
import { explaining, ignoring } from "./files.ts";
import type { Draft, Prepared, Write } from "./prepare.ts";
import type { Snapshot } from "./snapshot.ts";

/** A write that failed and could not be taken back either. The next run finishes it. */
export class HalfWritten extends UserError {}

export function siteOf({ file, aliases, target, before, removedWith }: Draft): Site {
  return {
    path: file.path,
    target,
    isPrivate: aliases.some(({ isPrivate }) => isPrivate),
    guarded: aliases.filter(({ hasOwnLock }) => hasOwnLock).map(({ path }) => path),
    newDirectories: removedWith ?? (before ? [] : missingDirectories(target)),
  };
}

/** Writes `text` to a temporary file that can take the place of the draft's. */
function stage({ file, aliases, target }: Draft, text: string, temporary: string): void {
  const stats = statSync(target, { throwIfNoEntry: false });
  // A rename would replace a read-only file, and root may write to anything.
  const isWritable = (): boolean =>
    ignoring(["EACCES"], () => accessSync(target, constants.W_OK) ?? true) ?? false;
  if (stats && ((stats.mode & 0o222) === 0 || !isWritable())) {
    const hint = "If mcpctl should change it, make it writable (chmod u+w) and run the command again.";
    throw new UserError("This file is read-only.", hint, { file: file.path });
  }
  createDurably(temporary, text, stats ?? (aliases.some(({ isPrivate }) => isPrivate) ? 0o600 : 0o666));
}

/** The replacement of a plan's files, under their locks. */
export class Replacement {
  private readonly staged = new Map<Write, string>();
  private readonly done: Write[] = [];

  constructor(
    private readonly prepared: Prepared,
    private readonly snapshot: Snapshot,
    private readonly locks: FileLocks,
  ) {}

  /** The first file that someone else has changed since it was read. */
  changedFile(): string | undefined {
    return this.prepared.drafts.find((draft) => !this.isUntouched(draft))?.file.path;
  }

  /** Puts every new text on the disk, so that lack of space or permission shows before any file changes. */
  stage(): void {
    for (const write of this.prepared.writes) {
      const temporary = this.locks.temporary(write.draft.target);
      explaining("write", write.draft.file.path, () => stage(write.draft, write.text, temporary));
      this.staged.set(write, temporary);
    }
  }

  /** Replaces all files or none. Names the file that stopped it by changing. */
  commit(): string | undefined {
    try {
      for (const [write, temporary] of this.staged) {
        const { draft } = write;
        if (!this.locks.renew() || !this.isUntouched(draft)) {
          this.rollBack(
            new UserError("Another program changed this file.", undefined, { file: draft.file.path }),
          );
          return draft.file.path;
        }
        explaining("write", draft.file.path, () => {
          if (draft.removedWith && write.text === "") unlinkSync(draft.target);
          else renameSync(temporary, draft.target);
          this.done.push(write);
          syncDirectory(dirname(draft.target));
        });
      }
      return undefined;
    } catch (error) {
      if (error instanceof UserError && !(error instanceof HalfWritten)) this.rollBack(error);
      throw error;
    }
  }

  private lastWrite(draft: Draft): Write | undefined {
    return this.done.findLast((write) => write.draft === draft);
  }

  private isUntouched(draft: Draft): boolean {
    const written = this.lastWrite(draft);
    if (!written) return draft.aliases.every(({ path }) => this.snapshot.isCurrent(path));
    const read = (): string | undefined => ignoring(["ENOENT"], () => readFileSync(draft.target, "utf8"));
    return (explaining("read", draft.file.path, read) ?? "") === written.text;
  }

  private rollBack(cause: UserError): void {
    const hint = "Some files were already written. The next command that writes finishes the rest.";
    try {
      for (let write = this.done.at(-1); write; write = this.done.at(-1)) {
        const { draft } = write;
        if (!this.isUntouched(draft)) throw cause;
        this.done.pop();
        const text = (this.lastWrite(draft) ?? draft.before)?.text;
        const temporary = this.locks.temporary(draft.target);
        if (text === undefined) unlinkSync(draft.target);
        else {
          stage(draft, text, temporary);
          renameSync(temporary, draft.target);
        }
        syncDirectory(dirname(draft.target));
      }
    } catch {
      throw new HalfWritten(cause.message, [cause.hint, hint].filter(Boolean).join(" "), cause.position);
    }
  }
}
