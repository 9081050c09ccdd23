import { readFileSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { UserError } from "../model/errors.ts";
import { createSuccessor } from "./attributes.ts";
import { createDurably, syncDirectory } from "./durable.ts";
import { explaining, explainingWrite, followLinks, hasHardLinks, unlessMounted } from "./files.ts";
import { HalfWritten } from "./half-written.ts";
import { outwaitingHolders } from "./held.ts";
import { acquireLock, type Lock } from "./lock.ts";
import { holdSignals } from "./uninterrupted.ts";

/** The copy of the old text stays if the file is left torn. */
async function writeInPlace(path: string, target: string, after: string): Promise<void> {
  const { overwriteOrRestore } = await import("./in-place.ts");
  const copy = `${path}.before`;
  const removeCopy = (): void => explaining("write", copy, () => rmSync(copy, { force: true }));
  const before = explaining("read", path, () => readFileSync(target));
  try {
    removeCopy();
    await explainingWrite(copy, createDurably(copy, before, 0o600));
    await explainingWrite(copy, syncDirectory(dirname(copy)));
    overwriteOrRestore(path, { target, before, after: Buffer.from(after) }, 0o600);
  } catch (error) {
    if (error instanceof HalfWritten) {
      const hint = `Put back its earlier text, which is in ${copy}.`;
      throw new UserError("file-access", error.message, hint, error.position);
    }
    removeCopy();
    throw error;
  }
  removeCopy();
}

/** Replaces a file of mcpctl's own that has no place in the journal, whole or not at all, with mode 0600. */
export async function replacePrivately(path: string, text: string): Promise<void> {
  const target = explaining("read", path, () => followLinks(path));
  const releaseSignals = holdSignals();
  let lock: Lock | undefined;
  try {
    // The lock is for its temporary file, which lies on the target's file system and is cleared after a crash.
    lock = await acquireLock(`${target}.mcpctl-lock`, { reportedAs: path });
    const temporary = lock.temporary();
    const isAlike = await explainingWrite(path, createSuccessor(target, temporary, text, 0o600));
    const rename = (): boolean => unlessMounted(() => renameSync(temporary, target));
    const renaming = async () => (process.platform === "win32" ? outwaitingHolders(path, rename) : rename());
    const isRenamed = isAlike && !hasHardLinks(target) && (await explainingWrite(path, renaming()));
    if (isRenamed) await explainingWrite(path, syncDirectory(dirname(target)));
    else await writeInPlace(path, target, text);
  } finally {
    lock?.release();
    await releaseSignals();
  }
}
