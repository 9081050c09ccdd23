import { mkdir, type NoParamCallback, rmdir, rmdirSync, stat, statSync, utimes } from "node:fs";
import { UserError } from "../model/errors.ts";
import { giveToHomeOwner } from "../system/home-owner.ts";
import { codeOf, explaining, explainingWrite, ifPossible, ignoring } from "./files.ts";
import { pause } from "./lock.ts";
import { stopIfInterrupted } from "./uninterrupted.ts";

/*
 * Claude Code guards its file with proper-lockfile: the lock is the directory `<path>.lock`, and anyone may
 * take it over once it is ten seconds old.
 */

const LOCK_TIMEOUT_MS = 30_000;
/** No umask gives this mode, so it shows that mcpctl made the directory. */
const OWN_MODE = 0o500;

export interface AgentLock {
  /** False once the agent has taken the lock over, as it may while mcpctl is suspended. */
  isHeld(): boolean;
  release(): Promise<void>;
}

function ignoreSignal(): void {}

function makeOwnDirectory(path: string, done: NoParamCallback): void {
  mkdir(path, OWN_MODE, done);
}

async function tryLock(path: string): Promise<AgentLock | undefined> {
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

export async function acquireAgentLock(path: string): Promise<AgentLock> {
  // proper-lockfile ends the process on this signal unless someone else listens. A write that passes the
  // limit on file size must fail with an error instead, so that it is reported and cleared up.
  process.off("SIGXFSZ", ignoreSignal).on("SIGXFSZ", ignoreSignal);
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  for (let attempt = 1; Date.now() < deadline; attempt++) {
    clearAbandonedAgentLock(path);
    const lock = await explainingWrite(path, tryLock(path));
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
  explaining("write", path, () => {
    const stats = statSync(`${path}.lock`, { throwIfNoEntry: false });
    if (stats && (stats.mode & 0o700) === OWN_MODE) ignoring(["ENOENT"], () => rmdirSync(`${path}.lock`));
  });
}
