import {
  accessSync,
  type BigIntStats,
  constants,
  lstatSync,
  readlinkSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { UserError } from "../model/errors.ts";
import { remembered } from "../model/groups.ts";

const FREE_SPACE = "Free some space, then run the command again.";
const CHECK_PERMISSIONS = "Check the owner and permissions of the file and of its directory.";

const CAUSES: Readonly<Record<string, readonly [cause: string, hint: string]>> = {
  ENOSPC: ["the disk is full", FREE_SPACE],
  EDQUOT: ["your disk quota is used up", FREE_SPACE],
  EFBIG: ["it would pass the limit on file size", "Raise the limit (ulimit -f), then run the command again."],
  EACCES: ["permission denied", CHECK_PERMISSIONS],
  EPERM: ["the operation is not permitted", CHECK_PERMISSIONS],
  EROFS: ["the file system is read-only", "Mount it for writing, or choose another scope."],
  EBUSY: ["it is in use", "Close what holds it, then run the command again."],
  ELOOP: ["its symbolic links form a loop", "Point the link at a file."],
  ENOTDIR: ["part of its path is not a directory", "Move the file that is in the way."],
};

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Runs `action`, and gives undefined if the system answers with one of `codes`. */
export function ignoring<T>(codes: readonly string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codes.includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

export function causeOf(code: string): readonly [cause: string, hint: string] {
  return CAUSES[code] ?? [`the system reported ${code}`, "Check the disk, then try again."];
}

/** A failure of the system as a message about `file`. Any other error stays as it is. */
function explained(verb: "read" | "write", file: string, error: unknown): unknown {
  const code = codeOf(error);
  if (code === undefined || !Object.hasOwn(error as object, "syscall")) return error;
  const [cause, hint] = causeOf(code);
  return new UserError("file-access", `cannot ${verb} this file: ${cause}`, hint, { file });
}

export function explaining<T>(verb: "read" | "write", file: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw explained(verb, file, error);
  }
}

export function explainingWrite<T>(file: string, writing: Promise<T>): Promise<T> {
  return writing.catch((error) => Promise.reject(explained("write", file, error)));
}

/** For clearing up, which must not hide the outcome of the work. The next run clears what is left. */
export function ifPossible(action: () => void): void {
  try {
    action();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
  }
}

/**
 * The file that a write to `path` lands in, even when it or its directory does not exist yet. `known` keeps the
 * answers for a caller with many paths, which mostly share their directories.
 */
export function followLinks(path: string, known = new Map<string, string>()): string {
  return remembered(known, path, () => targetOf(path, known));
}

function targetOf(path: string, known: Map<string, string>): string {
  // Most of the agents' files are missing, and an error is slow.
  const isThere = ignoring(["ENOTDIR"], () => lstatSync(path, { throwIfNoEntry: false })) !== undefined;
  const existing = isThere ? ignoring(["ENOENT", "ENOTDIR"], () => realpathSync.native(path)) : undefined;
  if (existing !== undefined || dirname(path) === path) return existing ?? path;
  const directory = followLinks(dirname(path), known);
  const link = isThere ? ignoring(["ENOENT", "ENOTDIR", "EINVAL"], () => readlinkSync(path)) : undefined;
  if (link === undefined) return join(directory, basename(path));
  // `join` would cancel a ".." against a name that may itself be a link.
  return followLinks(isAbsolute(link) ? link : directory + sep + link, known);
}

/** The same for all the hard links of a file, and for no other. `target` is free of symlinks. */
function identityOf(target: string): string {
  const look = (): BigIntStats | undefined => statSync(target, { bigint: true, throwIfNoEntry: false });
  const stats = ignoring(["ENOTDIR", "ELOOP", "EACCES"], look);
  return stats?.isFile() && stats.nlink > 1 ? `${stats.dev}:${stats.ino}` : target;
}

/** Follows each path's links once. No edit moves a file, so the answers hold for the workspace after a plan's edits too. */
export class Links {
  private readonly realPaths = new Map<string, string>();
  private readonly identities = new Map<string, string>();

  follow(path: string): string {
    return followLinks(path, this.realPaths);
  }

  /** A path that cannot be followed stands for itself. */
  tryToFollow(path: string): string {
    return this.realPaths.get(path) ?? ignoring(["ELOOP", "EACCES"], () => this.follow(path)) ?? path;
  }

  identityOf(target: string): string {
    return remembered(this.identities, target, () => identityOf(target));
  }
}

export function hasHardLinks(target: string): boolean {
  return identityOf(target) !== target;
}

/** Whether the path is there, and this process may not write to it. */
export function isClosed(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return false;
  } catch (error) {
    return ["EACCES", "EPERM", "EROFS"].includes(codeOf(error) ?? "");
  }
}

/** Renames or removes a file. False if it is a mount point, which only the attempt shows. */
export function unlessMounted(action: () => void): boolean {
  return (
    ignoring(["EBUSY", "EXDEV"], () => {
      action();
      return true;
    }) ?? false
  );
}
