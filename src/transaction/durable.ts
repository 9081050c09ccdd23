import {
  closeSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsync,
  openSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { giveToHomeOwner } from "../system/home-owner.ts";
import { codeOf, ignoring } from "./files.ts";

/** Not every system can flush a directory. */
const CANNOT_FLUSH_DIRECTORY = ["EPERM", "EACCES", "EISDIR", "EINVAL", "ENOTSUP"];

export type Access = Pick<Stats, "mode" | "uid" | "gid">;

/** Only the flush is asynchronous, so that several can wait for the disk together. */
async function flushed(descriptor: number, write?: (descriptor: number) => void): Promise<void> {
  try {
    write?.(descriptor);
    // A flush holds up the creation of other files, so those that are begun in this turn come first.
    await new Promise((done) => setImmediate(done));
    await new Promise<void>((done, fail) => fsync(descriptor, (error) => (error ? fail(error) : done())));
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Creates a file that has reached the disk. It gets a mode under the umask, or another file's mode and owner.
 * `isFit` sees the file while it is empty, and by answering false leaves it so.
 */
export async function createDurably(
  path: string,
  content: string | Buffer,
  like: number | Access,
  isFit: () => boolean = () => true,
): Promise<void> {
  await flushed(openSync(path, "wx", typeof like === "number" ? like : 0o600), (descriptor) => {
    if (typeof like === "number") giveToHomeOwner(path);
    else {
      const { uid, gid } = fstatSync(descriptor);
      if (uid !== like.uid || gid !== like.gid) fchownSync(descriptor, like.uid, like.gid);
      // Some file systems have no modes to keep.
      ignoring(["ENOTSUP", "ENOSYS"], () => fchmodSync(descriptor, like.mode & 0o7777));
    }
    if (isFit()) writeFileSync(descriptor, content);
  });
}

/** Makes a rename in the directory survive a power cut. */
export async function syncDirectory(path: string): Promise<void> {
  try {
    await flushed(openSync(path, "r"));
  } catch (error) {
    if (!CANNOT_FLUSH_DIRECTORY.includes(codeOf(error) ?? "")) throw error;
  }
}

/** Unlike `Promise.all`, leaves nothing running when it fails. */
export async function finishAll(tasks: readonly Promise<void>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
