import { mkdir, type NoParamCallback, rmdir, rmdirSync, stat, statSync, utimes } from "node:fs";
import { giveToHomeOwner } from "../system/home-owner.ts";
import { codeOf, ifPossible, ignoring } from "./files.ts";
import type { AgentLock, LockProtocol } from "./lock-protocol.ts";

/** No umask gives this mode, so it shows that mcpctl made the directory. */
const OWN_MODE = 0o500;

function ignoreSignal(): void {}

function makeOwnDirectory(path: string, done: NoParamCallback): void {
  mkdir(path, OWN_MODE, done);
}

async function tryLock(path: string): Promise<AgentLock | undefined> {
  // proper-lockfile ends the process on this signal unless someone else listens. A write that passes the
  // limit on file size must fail with an error instead, so that it is reported and cleared up.
  process.off("SIGXFSZ", ignoreSignal).on("SIGXFSZ", ignoreSignal);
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

function clear(path: string): void {
  const stats = statSync(`${path}.lock`, { throwIfNoEntry: false });
  if (stats && (stats.mode & 0o700) === OWN_MODE) ignoring(["ENOENT"], () => rmdirSync(`${path}.lock`));
}

/** Claude Code's lock, which is proper-lockfile's: an empty directory. */
export const emptyLock: LockProtocol = { tryLock, clear };
