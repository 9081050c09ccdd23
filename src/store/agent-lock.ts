import { mkdirSync, rmdirSync, type Stats, statSync, utimesSync } from "node:fs";
import { UserError } from "../model/errors.ts";
import { explaining, ifPossible, ignoring } from "./files.ts";
import { pause } from "./lock.ts";

/*
 * An agent's own lock: an empty directory `<path>.lock`, which anyone may remove once its mtime is ten
 * seconds old. It has no room for an owner's name, so mcpctl marks its own by a mode that no umask
 * gives. Callers hold mcpctl's lock on the file, so a marked lock that they meet is a dead process's.
 */

const STALE_MS = 10_000;
const PATIENCE_MS = 30_000;
const MARK = 0o500;

function statOf(path: string): Stats | undefined {
  return statSync(`${path}.lock`, { throwIfNoEntry: false });
}

function isMarked(lock: Stats | undefined): boolean {
  return lock !== undefined && (lock.mode & 0o700) === MARK;
}

function remove(path: string): void {
  ignoring(["ENOENT"], () => rmdirSync(`${path}.lock`));
}

function tryLock(path: string): boolean {
  const lock = statOf(path);
  if (lock && !isMarked(lock) && Date.now() - lock.mtimeMs <= STALE_MS) return false;
  if (lock) remove(path);
  return ignoring(["EEXIST"], () => mkdirSync(`${path}.lock`, MARK) ?? true) ?? false;
}

export class AgentLock {
  private readonly since = Date.now();
  private readonly wasMarked: boolean;

  private constructor(private readonly path: string) {
    this.wasMarked = isMarked(statOf(path));
  }

  static async acquire(path: string): Promise<AgentLock> {
    const deadline = Date.now() + PATIENCE_MS;
    for (let attempt = 1; !explaining("write", path, () => tryLock(path)); attempt++) {
      if (Date.now() > deadline) {
        const hint = `Close the program that holds ${path}.lock, then run the command again.`;
        throw new UserError("another program keeps this file locked", hint, { file: path });
      }
      await pause(attempt);
    }
    return new AgentLock(path);
  }

  /** Removes the lock if a killed mcpctl left it. */
  static clearAbandoned(path: string): void {
    if (isMarked(statOf(path))) explaining("write", path, () => remove(path));
  }

  /** Starts the ten seconds again. False if they ran out and the agent took the lock. */
  renew(): boolean {
    if (!this.isOurs()) return false;
    explaining("write", this.path, () => utimesSync(`${this.path}.lock`, new Date(), new Date()));
    return true;
  }

  release(): void {
    if (this.isOurs()) ifPossible(() => remove(this.path));
  }

  private isOurs(): boolean {
    const lock = statOf(this.path);
    // Where the file system keeps no modes, only age can tell.
    return isMarked(lock) || (lock !== undefined && !this.wasMarked && Date.now() - this.since < STALE_MS);
  }
}
