import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { giveToHomeOwner } from "../system/home-owner.ts";
import { codeOf, ifPossible, ignoring } from "./files.ts";
import type { AgentLock, LockProtocol } from "./lock-protocol.ts";

const STALE_MS = 10_000;
/** One name is enough, since mcpctl's own lock on the file keeps every other mcpctl out. */
const OWNER_FILE = "owner.mcpctl";

const stagedLockOf = (path: string): string => `${path}.lock.mcpctl`;

/** Owners' files have names of their own, so this cannot remove a lock that someone has taken since. */
function removeOwners(lock: string, owners: readonly string[]): void {
  for (const owner of owners) rmSync(join(lock, owner), { force: true });
  ignoring(["ENOENT", "ENOTEMPTY", "EEXIST"], () => rmdirSync(lock));
}

function clear(path: string): void {
  for (const lock of [stagedLockOf(path), `${path}.lock`]) removeOwners(lock, [OWNER_FILE]);
}

async function tryLock(path: string): Promise<AgentLock | undefined> {
  const [lock, staged] = [`${path}.lock`, stagedLockOf(path)];
  // The owners are read before the age, so those of a newer lock never pass for stale.
  const owners = ignoring(["ENOENT"], () => readdirSync(lock));
  if (owners) {
    const stats = statSync(lock, { throwIfNoEntry: false });
    if (!stats || Date.now() - stats.mtimeMs < STALE_MS) return undefined;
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
    release: async () => ifPossible(() => clear(path)),
  };
}

/** Cline's lock: a directory with its owner's file in it, renamed into place. That would replace an empty one. */
export const ownedLock: LockProtocol = { tryLock, clear };
