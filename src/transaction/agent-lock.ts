import { UserError } from "../model/errors.ts";
import { emptyLock } from "./empty-lock.ts";
import { explaining, explainingWrite } from "./files.ts";
import { pause } from "./lock.ts";
import type { AgentLock, LockProtocol } from "./lock-protocol.ts";
import { ownedLock } from "./owned-lock.ts";
import type { ConfigFile } from "./plan.ts";
import { stopIfInterrupted } from "./uninterrupted.ts";

const LOCK_TIMEOUT_MS = 30_000;

/** A file that its agent locks while it writes. */
export type GuardedFile = Pick<ConfigFile, "path" | "lockHasOwner">;

function protocolOf({ lockHasOwner }: GuardedFile): LockProtocol {
  return lockHasOwner ? ownedLock : emptyLock;
}

export async function acquireAgentLock(file: GuardedFile): Promise<AgentLock> {
  const { path } = file;
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  for (let attempt = 1; Date.now() < deadline; attempt++) {
    clearAbandonedAgentLock(file);
    const lock = await explainingWrite(path, protocolOf(file).tryLock(path));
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
export function clearAbandonedAgentLock(file: GuardedFile): void {
  explaining("write", file.path, () => protocolOf(file).clear(file.path));
}
