import {
  existsSync,
  mkdir,
  mkdirSync,
  type NoParamCallback,
  readdirSync,
  renameSync,
  rmdir,
  rmdirSync,
  rmSync,
  stat,
  statSync,
  utimes,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { UserError } from "../model/errors.ts";
import { giveToHomeOwner } from "../system/home-owner.ts";
import { codeOf, explaining, explainingWrite, ifPossible, ignoring } from "./files.ts";
import { pause } from "./lock.ts";
import { stopIfInterrupted } from "./uninterrupted.ts";

/*
 * An agent's lock is the directory `<path>.lock`, and anyone may take it over once it is ten seconds old.
 * Claude Code uses proper-lockfile, which makes an empty one and cannot clear any other. Cline renames one with
 * its owner's file into place, which would replace an empty one. So neither form serves for both.
 */

const LOCK_TIMEOUT_MS = 30_000;
/** No umask gives this mode, so it shows that mcpctl made the directory. */
const OWN_MODE = 0o500;
const CLINE_STALE_MS = 10_000;
/** One name is enough, since mcpctl's own lock on the file keeps every other mcpctl out. */
const OWNER_FILE = "owner.mcpctl";

export interface AgentLock {
  /** False once the agent has taken the lock over, as it may while mcpctl is suspended. */
  isHeld(): boolean;
  release(): Promise<void>;
}

interface Protocol {
  tryLock(path: string): Promise<AgentLock | undefined>;
  /** Removes the lock if it is mcpctl's. */
  clear(path: string): void;
}

function ignoreSignal(): void {}

function makeOwnDirectory(path: string, done: NoParamCallback): void {
  mkdir(path, OWN_MODE, done);
}

async function tryClaudeLock(path: string): Promise<AgentLock | undefined> {
  const { lock } = await import("proper-lockfile");
  let isHeld = true;
  try {
    const unlock = await lock(path, {
      realpath: false,
      fs: { stat, utimes, rmdir, rmdirSync, mkdir: makeOwnDirectory },
      onCompromised() {
        isHeld = false;
      },
    });
    ifPossible(() => giveToHomeOwner(`${path}.lock`));
    // A lock that cannot be removed expires by itself.
    return { isHeld: () => isHeld, release: () => unlock().catch(() => {}) };
  } catch (error) {
    if (codeOf(error) === "ELOCKED") return undefined;
    throw error;
  }
}

function clearClaudeLock(path: string): void {
  const stats = statSync(`${path}.lock`, { throwIfNoEntry: false });
  if (stats && (stats.mode & 0o700) === OWN_MODE) ignoring(["ENOENT"], () => rmdirSync(`${path}.lock`));
}

const stagedLockOf = (path: string): string => `${path}.lock.mcpctl`;

/** Owners' files have names of their own, so this cannot remove a lock that someone has taken since. */
function removeOwners(lock: string, owners: readonly string[]): void {
  for (const owner of owners) rmSync(join(lock, owner), { force: true });
  ignoring(["ENOENT", "ENOTEMPTY", "EEXIST"], () => rmdirSync(lock));
}

function clearClineLock(path: string): void {
  for (const lock of [stagedLockOf(path), `${path}.lock`]) removeOwners(lock, [OWNER_FILE]);
}

async function tryClineLock(path: string): Promise<AgentLock | undefined> {
  const [lock, staged] = [`${path}.lock`, stagedLockOf(path)];
  // The owners are read before the age, so those of a newer lock never pass for stale.
  const owners = ignoring(["ENOENT"], () => readdirSync(lock));
  if (owners) {
    const stats = statSync(lock, { throwIfNoEntry: false });
    if (!stats || Date.now() - stats.mtimeMs < CLINE_STALE_MS) return undefined;
    removeOwners(lock, owners);
  }
  try {
    mkdirSync(staged);
    giveToHomeOwner(staged);
    writeFileSync(join(staged, OWNER_FILE), "", { flag: "wx" });
    renameSync(staged, lock);
  } catch (error) {
    // Windows has no code of its own for a directory that is in the way.
    const isTaken = ["ENOTEMPTY", "EEXIST"].includes(codeOf(error) ?? "") || existsSync(lock);
    removeOwners(staged, [OWNER_FILE]);
    if (isTaken) return undefined;
    throw error;
  }
  return {
    isHeld: () => existsSync(join(lock, OWNER_FILE)),
    release: async () => ifPossible(() => clearClineLock(path)),
  };
}

/** Claude Code's file has one of two names, while the user can give Cline's any. */
function protocolFor(path: string): Protocol {
  return [".claude.json", ".config.json"].includes(basename(path))
    ? { tryLock: tryClaudeLock, clear: clearClaudeLock }
    : { tryLock: tryClineLock, clear: clearClineLock };
}

export async function acquireAgentLock(path: string): Promise<AgentLock> {
  // proper-lockfile ends the process on this signal unless someone else listens. A write that passes the
  // limit on file size must fail with an error instead, so that it is reported and cleared up.
  process.off("SIGXFSZ", ignoreSignal).on("SIGXFSZ", ignoreSignal);
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  for (let attempt = 1; Date.now() < deadline; attempt++) {
    clearAbandonedAgentLock(path);
    const lock = await explainingWrite(path, protocolFor(path).tryLock(path));
    if (lock) return lock;
    stopIfInterrupted();
    await pause(attempt);
  }
  const hint = `Close the program that holds ${path}.lock, then run the command again.`;
  throw new UserError("locked", "another program keeps this file locked", hint, { file: path });
}

/**
 * Spares the wait for a lock that a killed mcpctl left. The caller must hold mcpctl's own lock on the file,
 * which proves that no living mcpctl has the agent's.
 */
export function clearAbandonedAgentLock(path: string): void {
  explaining("write", path, () => protocolFor(path).clear(path));
}
