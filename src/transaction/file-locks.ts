import { existsSync, rmdirSync } from "node:fs";
import { dirname } from "node:path";
import { createDirectories } from "../system/home-owner.ts";
import { acquireAgentLock, clearAbandonedAgentLock, type GuardedFile } from "./agent-lock.ts";
import { explaining, ifPossible, isClosed } from "./files.ts";
import { acquireLock, claimsOn, type Lock } from "./lock.ts";
import type { AgentLock } from "./lock-protocol.ts";

/** A file to be written, and what must be locked and created for it. */
export interface WriteTarget {
  /** The path shown to the user. */
  readonly path: string;
  /** Where the path leads, after symlinks. */
  readonly target: string;
  readonly isPrivate: boolean;
  /** The paths to this file that an agent guards with a lock of its own. */
  readonly guarded: readonly string[];
  readonly lockHasOwner?: boolean;
  /** Directories that mcpctl makes for the file, deepest first. They go again if left empty. */
  readonly newDirectories: readonly string[];
}

const lockPathOf = ({ target }: WriteTarget): string => `${target}.mcpctl-lock`;

function guardedFiles({ guarded, lockHasOwner }: WriteTarget): GuardedFile[] {
  return guarded.map((path) => ({ path, lockHasOwner }));
}

/** Such a file takes no lock beside it, and no rename. Docker makes the directory of a mounted file as root. */
function isInClosedDirectory(path: string): boolean {
  return existsSync(path) && isClosed(dirname(path));
}

export function missingDirectories(target: string): string[] {
  const directory = dirname(target);
  return existsSync(directory) || directory === target ? [] : [directory, ...missingDirectories(directory)];
}

function removeEmptyDirectories(writeTargets: readonly WriteTarget[]): void {
  const directories = writeTargets.flatMap(({ target, newDirectories }) =>
    existsSync(target) ? [] : newDirectories,
  );
  for (const directory of directories.sort((a, b) => b.length - a.length)) {
    ifPossible(() => rmdirSync(directory));
  }
}

/** Removes the locks, temporary files and directories that a killed process left beside these files. */
export async function clearAbandoned(writeTargets: readonly WriteTarget[]): Promise<void> {
  for (const writeTarget of writeTargets.filter((each) => claimsOn(lockPathOf(each)).length > 0)) {
    const lock = await acquireLock(lockPathOf(writeTarget), { reportedAs: writeTarget.path });
    try {
      for (const file of guardedFiles(writeTarget)) clearAbandonedAgentLock(file);
    } finally {
      lock.release();
    }
  }
  removeEmptyDirectories(writeTargets);
}

/** The locks of one write. They lie beside the files, so they bind every mcpctl, whatever its state directory. */
export class FileLocks {
  writeTargets: readonly WriteTarget[] = [];
  private readonly locks = new Map<string, Lock>();
  private readonly agentLocks: AgentLock[] = [];

  /** Whether exactly these files are locked already. */
  holds(writeTargets: readonly WriteTarget[]): boolean {
    return (
      writeTargets.length === this.writeTargets.length &&
      writeTargets.every(({ target }) => this.writeTargets.some((held) => held.target === target)) &&
      this.areHeld()
    );
  }

  async acquire(writeTargets: readonly WriteTarget[]): Promise<void> {
    // One order for all processes rules out deadlock.
    this.writeTargets = writeTargets.toSorted((a, b) => (a.target < b.target ? -1 : 1));
    for (const writeTarget of this.writeTargets) {
      const { path, target, isPrivate, newDirectories } = writeTarget;
      if (isInClosedDirectory(target)) continue;
      if (newDirectories.length > 0) {
        const mode = isPrivate ? 0o700 : 0o777;
        explaining("write", path, () => createDirectories(dirname(target), mode));
      }
      this.locks.set(target, await acquireLock(lockPathOf(writeTarget), { reportedAs: path }));
    }
    for (const file of this.writeTargets.flatMap(guardedFiles)) {
      if (!isInClosedDirectory(file.path)) this.agentLocks.push(await acquireAgentLock(file));
    }
  }

  /** An unused temporary path beside the target, if its directory takes one. */
  temporary(target: string): string | undefined {
    return this.locks.get(target)?.temporary();
  }

  /** False if an agent has taken its lock back. */
  areHeld(): boolean {
    return this.agentLocks.every((lock) => lock.isHeld());
  }

  async release(): Promise<void> {
    for (const lock of this.agentLocks.splice(0)) await lock.release();
    for (const lock of this.locks.values()) lock.release();
    this.locks.clear();
    removeEmptyDirectories(this.writeTargets);
    this.writeTargets = [];
  }
}
