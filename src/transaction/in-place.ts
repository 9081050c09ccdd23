import {
  closeSync,
  fchmodSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod/mini";
import { checkStored, type StoredFormat } from "../formats/versioned.ts";
import { UserError } from "../model/errors.ts";
import { jsonIn } from "../model/json.ts";
import { explaining, ignoring } from "./files.ts";
import { HalfWritten } from "./half-written.ts";
import type { Journal } from "./journal.ts";
import type { Lock } from "./lock.ts";

/*
 * A crash can tear a file that is written in place. So the journal holds a recovery copy, with the file's old
 * and new text, until the new one is on the disk.
 */

const VERSION = 1;

export interface RecoveryCopy {
  readonly target: string;
  readonly before: Buffer;
  readonly after: Buffer;
}

/** A file may be in UTF-16, so the copy has one character for each byte. */
const BYTES = "latin1";

const FORMAT: StoredFormat<Record<keyof RecoveryCopy, string>> = {
  version: VERSION,
  schema: z.object({
    version: z.literal(VERSION),
    target: z.string(),
    before: z.string(),
    after: z.string(),
  }),
  whenNewer: ["a newer version of mcpctl wrote this recovery copy", "Use that version."],
  whenDamaged: () => ["this recovery copy is damaged", "Move the file away to go on without it."],
};

/** It is synchronous, so that as little as possible comes between the check of a file and its write. */
function overwrite(target: string, bytes: Buffer, mode?: number): void {
  // The file is never emptied first: its blocks are what lets a full disk take the old text back.
  const descriptor = openSync(target, "r+");
  try {
    const setMode = (to: number): void => ignoring(["ENOTSUP", "ENOSYS"], () => fchmodSync(descriptor, to));
    const current = fstatSync(descriptor).mode & 0o7777;
    const wanted = (mode ?? current) & 0o7777;
    // A file closes before a secret goes in, and opens again only once that has gone.
    if ((current & wanted) !== current) setMode(current & wanted);
    writeFileSync(descriptor, bytes);
    ftruncateSync(descriptor, bytes.length);
    if ((current & wanted) !== wanted) setMode(wanted);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Writes the new text, or fails with the old one back in the file. `HalfWritten` says that it is not. */
export function overwriteOrRestore(
  file: string,
  { target, before, after }: RecoveryCopy,
  mode?: number,
): void {
  const earlierMode = explaining("read", file, () => statSync(target).mode);
  try {
    explaining("write", file, () => overwrite(target, after, mode));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    try {
      const isAsBefore = readFileSync(target).equals(before) && statSync(target).mode === earlierMode;
      if (!isAsBefore) overwrite(target, before, earlierMode);
    } catch {
      throw new HalfWritten(error);
    }
    throw error;
  }
}

export function keepCopy(
  journal: Journal,
  lock: Lock,
  { target, before, after }: RecoveryCopy,
): Promise<void> {
  const stored = { version: VERSION, target, before: before.toString(BYTES), after: after.toString(BYTES) };
  return journal.put(journal.recoveryCopy, JSON.stringify(stored), lock.temporary());
}

export function dropCopy({ recoveryCopy }: Journal): void {
  explaining("write", recoveryCopy, () => ignoring(["ENOENT"], () => unlinkSync(recoveryCopy)));
}

function readCopy({ recoveryCopy }: Journal): RecoveryCopy | undefined {
  const text = explaining("read", recoveryCopy, () =>
    ignoring(["ENOENT"], () => readFileSync(recoveryCopy, "utf8")),
  );
  if (text === undefined) return undefined;
  const { target, before, after } = checkStored(FORMAT, recoveryCopy, jsonIn(text));
  return { target, before: Buffer.from(before, BYTES), after: Buffer.from(after, BYTES) };
}

/** Whether each byte is the old text's or the new one's. A power cut can also leave blocks of zeros. */
function isMixture(bytes: Buffer, before: Buffer, after: Buffer): boolean {
  return (
    bytes.length >= Math.min(before.length, after.length) &&
    bytes.every((byte, index) => byte === before[index] || byte === after[index] || byte === 0)
  );
}

/** A file that someone else changed after a crash, and where its text from before the crash now lies. */
export interface Rescued {
  readonly file: string;
  readonly copy: string;
}

/**
 * Completes the write in place that a crash cut short, if there was one. A file that has been changed since
 * stays as it is. It may be an agent's fresh start after finding it torn, so its old text is set aside.
 */
export async function mendTornFile(journal: Journal, lock: Lock): Promise<Rescued | undefined> {
  const copy = readCopy(journal);
  if (!copy) return undefined;
  const { target, before, after } = copy;
  const bytes = explaining("read", target, () => ignoring(["ENOENT"], () => readFileSync(target)));
  let rescued: Rescued | undefined;
  if (!bytes || !isMixture(bytes, before, after)) {
    rescued = {
      file: target,
      copy: join(dirname(journal.lock), `rescued-${Date.now()}-${basename(target)}`),
    };
    await journal.put(rescued.copy, before, lock.temporary());
  } else if (!bytes.equals(before) && !bytes.equals(after)) {
    explaining("write", target, () => overwrite(target, after));
  }
  dropCopy(journal);
  return rescued;
}
