import { closeSync, mkdirSync, openSync, readdirSync, rmdirSync, unlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../model/errors.ts";
import { explaining, ifPossible, ignoring } from "./files.ts";
import { isAbandoned, newClaim } from "./lock-owner.ts";

/*
 * A lock is a directory. A process puts a claim in it, and holds the lock if it then sees no claim of
 * another living process. Claims are removed by name, so clearing a dead one cannot hit a live one.
 */

const PATIENCE_MS = 60_000;
const LONGEST_PAUSE_MS = 100;

export interface Lock {
  /** A path prefix for the holder's temporary files, which go when the lock does, even after a crash. */
  readonly scratch: string;
  release(): void;
}

function entriesOf(directory: string): string[] {
  return ignoring(["ENOENT"], () => readdirSync(directory)) ?? [];
}

function removeEntries(directory: string, names: readonly string[]): void {
  for (const name of names) ignoring(["ENOENT"], () => unlinkSync(join(directory, name)));
}

export function isHeld(path: string): boolean {
  return entriesOf(path).some((name) => !isAbandoned(join(path, name)));
}

/** Clears what dead processes left, and names a living rival if there is one. */
function rivalOf(path: string, claim: string): string | undefined {
  const others = entriesOf(path).filter((name) => name !== claim);
  const abandoned = others.filter((name) => isAbandoned(join(path, name)));
  removeEntries(path, abandoned);
  return others.find((name) => !abandoned.includes(name));
}

function withdraw(path: string, claim: string): void {
  ifPossible(() => {
    const temporary = entriesOf(path).filter((name) => name.startsWith(`${claim}-`));
    removeEntries(path, [...temporary, claim]);
    rmdirSync(path);
  });
}

/** Takes the lock, or names who is in the way. */
function tryClaim(path: string, claim: string): string | undefined {
  const isNew = ignoring(["EEXIST"], () => mkdirSync(path) ?? true);
  const holder = isNew ? undefined : rivalOf(path, claim);
  if (holder !== undefined) return holder;
  let rival: string | undefined = "";
  try {
    // The last holder may remove the directory at this moment.
    ignoring(["ENOENT"], () => {
      closeSync(openSync(join(path, claim), "w"));
      rival = rivalOf(path, claim);
    });
    return rival;
  } finally {
    if (rival !== undefined) withdraw(path, claim);
  }
}

/** Waits longer as `attempt` grows, and at random, so that rivals fall out of step. */
export function pause(attempt: number): Promise<void> {
  return new Promise((done) => setTimeout(done, Math.random() * Math.min(2 ** attempt, LONGEST_PAUSE_MS)));
}

/** Takes the lock at `path`, in a directory that exists. A failure is reported against `guarded`. */
export async function acquireLock(path: string, guarded = path): Promise<Lock> {
  const claim = newClaim();
  let waiting = { holder: "", since: Date.now() };
  for (let attempt = 1; ; attempt++) {
    const holder = explaining("write", guarded, () => tryClaim(path, claim));
    if (holder === undefined) break;
    if (holder !== waiting.holder) waiting = { holder, since: Date.now() };
    if (Date.now() - waiting.since > PATIENCE_MS) {
      throw new UserError(
        `Process ${holder.split("-")[0]} has held this lock for over a minute.`,
        "Let it finish or stop it. If it is not mcpctl, delete the lock.",
        { file: path },
      );
    }
    await pause(attempt);
  }
  return {
    scratch: join(path, `${claim}-`),
    release: () => withdraw(path, claim),
  };
}

/**
 * Runs `action` while no other mcpctl holds the lock at `path`. The lock is a directory of that name,
 * and its parent is created private if it is missing. A lock is never taken from a living process.
 */
export async function withLock<T>(path: string, action: (lock: Lock) => T | Promise<T>): Promise<T> {
  explaining("write", path, () => mkdirSync(dirname(path), { recursive: true, mode: 0o700 }));
  const lock = await acquireLock(path);
  try {
    return await action(lock);
  } finally {
    lock.release();
  }
}
