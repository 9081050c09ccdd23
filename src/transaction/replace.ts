import { readFileSync, renameSync, statSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { bytesOf } from "../formats/utf16.ts";
import { UserError } from "../model/errors.ts";
import { createSuccessor } from "./attributes.ts";
import { type Access, finishAll, syncDirectory } from "./durable.ts";
import { type FileLocks, missingDirectories, type WriteTarget } from "./file-locks.ts";
import { explaining, explainingWrite, hasHardLinks, ignoring, isClosed, unlessMounted } from "./files.ts";
import { HalfWritten } from "./half-written.ts";
import type { Journal } from "./journal.ts";
import type { Lock } from "./lock.ts";
import { gainsSecret } from "./new-parts.ts";
import type { FileUpdate, Prepared, Write } from "./prepare.ts";
import type { Snapshot } from "./snapshot.ts";

export function writeTargetOf({ file, aliases, target, before, removedWith }: FileUpdate): WriteTarget {
  return {
    path: file.path,
    target,
    isPrivate: aliases.some(({ isPrivate }) => isPrivate),
    guarded: aliases.filter(({ hasOwnLock }) => hasOwnLock).map(({ path }) => path),
    lockHasOwner: aliases.find(({ hasOwnLock }) => hasOwnLock)?.lockHasOwner,
    newDirectories: removedWith ?? (before ? [] : missingDirectories(target)),
  };
}

const PRIVATE_MODE = 0o600;

function isOpenToOthers(path: string): boolean {
  return ((statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) !== 0;
}

/** The mode and owner of the update's file, or the mode to create it with. */
function accessOf({ file, aliases, target }: FileUpdate): Access | number {
  const stats = statSync(target, { throwIfNoEntry: false });
  // A rename would replace a read-only file, and root may write to anything.
  if (stats && ((stats.mode & 0o222) === 0 || isClosed(target))) {
    const how = process.platform === "win32" ? "attrib -r" : "chmod u+w, or mount it for writing";
    const hint = `If mcpctl should change it, make it writable (${how}) and run the command again.`;
    throw new UserError("file-access", "this file is read-only", hint, { file: file.path });
  }
  return stats ?? (aliases.some(({ isPrivate }) => isPrivate) ? PRIVATE_MODE : 0o666);
}

/** Whether a user file that others can read is about to receive a literal secret. */
function needsClosing({ aliases, target, before, after }: FileUpdate): boolean {
  return (
    aliases.some(({ isPrivate }) => isPrivate) &&
    isOpenToOthers(target) &&
    gainsSecret(before?.data ?? {}, after)
  );
}

/**
 * An access control list that grants someone more than all others shows in the mode, as the group's rights.
 * After a rename the group itself would have them. Asking takes a program, so the usual modes are not asked about.
 */
function mayHaveAccessList(access: Access | number): boolean {
  if (typeof access === "number") return false;
  const mode = access.mode & 0o777;
  return ((mode >> 3) & 0o7) !== (mode & 0o7) && mode !== (0o666 & ~process.umask());
}

/** What is left in a file that should go, and cannot without leaving its mount or its other names behind. */
const EMPTY = { json: "{}\n", toml: "" };

/** One change of a file's text, forwards or back. */
interface Swap {
  readonly update: FileUpdate;
  /** Undefined when the file goes. */
  readonly after: Buffer | undefined;
  readonly access: Access | number;
  /** The staged text. A file without one is written in place. */
  temporary?: string;
}

/** The file as the command found it. Undefined if it was missing. */
function originalOf({ before }: FileUpdate): Buffer | undefined {
  return before && bytesOf(before.text, before.utf16);
}

function swapByRename({ update: { target }, after }: Swap, temporary: string): boolean {
  return unlessMounted(() => (after === undefined ? unlinkSync(target) : renameSync(temporary, target)));
}

/** The replacement of a plan's files, under their locks. */
export class Replacement {
  private readonly swaps = new Map<Write, Swap>();
  /** The access that each file had before it was made private, for a roll-back. */
  private readonly closed = new Map<FileUpdate, Access>();
  private readonly done: Write[] = [];
  /** The bytes that mcpctl last gave each file. */
  private readonly written = new Map<FileUpdate, Buffer>();
  /** Directories with a rename that may not be on the disk yet, each with a file to name in errors. */
  private readonly unflushed = new Map<string, string>();

  constructor(
    private readonly prepared: Prepared,
    private readonly snapshot: Snapshot,
    private readonly locks: FileLocks,
    private readonly journal: Journal,
    private readonly journalLock: Lock,
  ) {}

  /** The first file that someone else has changed since it was read. */
  changedFile(): string | undefined {
    return this.prepared.updates.find((update) => !this.isUntouched(update))?.file.path;
  }

  /** Puts every new text on the disk, so that lack of space or permission shows before any file changes. */
  stage(): Promise<void> {
    for (const write of this.prepared.writes) this.swaps.set(write, this.swapFor(write));
    return finishAll(Array.from(this.swaps.values(), (swap) => this.stageOne(swap)));
  }

  /** The files that others could read before, and now cannot. Some file systems keep no modes. */
  madePrivate(): string[] {
    return [...this.closed.keys()]
      .filter(({ target }) => !isOpenToOthers(target))
      .map(({ file }) => file.path);
  }

  /** Replaces all files or none. Names the file that stopped it by changing. */
  async commit(): Promise<string | undefined> {
    let changed: string | undefined;
    try {
      changed = await this.replaceInOrder();
    } catch (error) {
      if (error instanceof UserError && !(error instanceof HalfWritten)) await this.rollBack(error);
      throw error;
    }
    if (changed)
      await this.rollBack(
        new UserError("changed-meanwhile", "another program changed this file", undefined, { file: changed }),
      );
    return changed;
  }

  private swapFor({ update, text, utf16 }: Write): Swap {
    let access = explaining("write", update.file.path, () => accessOf(update));
    if (typeof access !== "number" && needsClosing(update)) {
      this.closed.set(update, access);
      access = { uid: access.uid, gid: access.gid, mode: PRIVATE_MODE };
    }
    return { update, after: update.removedWith && text === "" ? undefined : bytesOf(text, utf16), access };
  }

  /** Stages nothing for a file that would not be the same file after a rename. */
  private async stageOne(swap: Swap): Promise<void> {
    const { file, target } = swap.update;
    const temporary = this.locks.temporary(target);
    if (temporary === undefined || hasHardLinks(target)) return;
    if (mayHaveAccessList(swap.access) && (await import("../system/access-lists.ts")).hasAccessList(target))
      return;
    const creating = createSuccessor(target, temporary, swap.after ?? "", swap.access).then(
      (isAlike) => {
        if (isAlike || swap.after === undefined) swap.temporary = temporary;
      },
      (error) => {
        // Only root can give the new file another user as its owner.
        if (error.syscall !== "fchown") throw error;
      },
    );
    await explainingWrite(file.path, creating);
  }

  private async replaceInOrder(): Promise<string | undefined> {
    for (const [write, swap] of this.swaps) {
      if (write.isOrdered || this.done.at(-1)?.isOrdered) await this.flush();
      const isWritten = this.locks.areHeld() && (await this.apply(swap, () => this.done.push(write)));
      if (!isWritten) return write.update.file.path;
    }
    await this.flush();
    return undefined;
  }

  /** Calls `onWritten` as soon as the file has its new text. False if someone else has changed the file. */
  private async apply(swap: Swap, onWritten: () => void): Promise<boolean> {
    const { update } = swap;
    const { file, target } = update;
    const noteWritten = (bytes: Buffer): void => {
      this.written.set(update, bytes);
      onWritten();
    };
    const outcome = await explainingWrite(file.path, this.tryRename(swap));
    if (outcome === "changed") return false;
    if (outcome === "renamed") {
      noteWritten(swap.after ?? bytesOf(""));
      this.unflushed.set(dirname(target), file.path);
      return true;
    }

    const { keepCopy, dropCopy, overwriteOrRestore } = await import("./in-place.ts");
    const copy = {
      target,
      before: this.written.get(update) ?? originalOf(update) ?? bytesOf(""),
      after: swap.after ?? bytesOf(EMPTY[file.format]),
    };
    let isTorn = false;
    try {
      await keepCopy(this.journal, this.journalLock, copy);
      if (!this.isUntouched(update)) return false;
      overwriteOrRestore(file.path, copy, typeof swap.access === "number" ? undefined : swap.access.mode);
      noteWritten(copy.after);
      return true;
    } catch (error) {
      isTorn = error instanceof HalfWritten;
      throw error;
    } finally {
      if (!isTorn) dropCopy(this.journal);
    }
  }

  private async tryRename(swap: Swap): Promise<"renamed" | "changed" | "impossible"> {
    const { update, temporary } = swap;
    const attempt = () => {
      if (!this.isUntouched(update)) return "changed";
      return temporary && swapByRename(swap, temporary) ? "renamed" : "impossible";
    };
    if (process.platform !== "win32") return attempt();
    return (await import("./held.ts")).outwaitingHolders(update.file.path, attempt);
  }

  private flush(): Promise<void> {
    const flushes = Array.from(this.unflushed, ([directory, file]) =>
      explainingWrite(file, syncDirectory(directory)),
    );
    this.unflushed.clear();
    return finishAll(flushes);
  }

  private isUntouched(update: FileUpdate): boolean {
    const written = this.written.get(update);
    if (written === undefined) return update.aliases.every(({ path }) => this.snapshot.isCurrent(path));
    const read = (): Buffer | undefined => ignoring(["ENOENT"], () => readFileSync(update.target));
    return written.equals(explaining("read", update.file.path, read) ?? bytesOf(""));
  }

  private async rollBack(cause: UserError): Promise<void> {
    try {
      for (let write = this.done.at(-1); write; write = this.done.at(-1)) {
        const { update } = write;
        const isFirst = this.done.find((each) => each.update === update) === write;
        const swap: Swap = {
          update,
          after: isFirst ? originalOf(update) : bytesOf(write.source),
          access: (isFirst ? this.closed.get(update) : undefined) ?? accessOf(update),
        };
        // A removal needs no staged text, and so no space.
        if (swap.after === undefined) swap.temporary = this.locks.temporary(update.target);
        else await this.stageOne(swap);
        if (!(await this.apply(swap, () => this.done.pop()))) throw cause;
        // The file is back whether or not the disk confirms it, and `cause` is the error to report.
        await this.flush().catch(() => {});
      }
    } catch {
      throw new HalfWritten(cause);
    }
  }
}
