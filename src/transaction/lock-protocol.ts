export interface AgentLock {
  /** False once the agent has taken the lock over, as it may while mcpctl is suspended. */
  isHeld(): boolean;
  release(): Promise<void>;
}

/** How an agent locks the file at `path`. The lock is the directory `<path>.lock`, and is stale after ten seconds. */
export interface LockProtocol {
  /** Undefined while someone else has the lock. */
  tryLock(path: string): Promise<AgentLock | undefined>;
  /** Removes the lock if it is mcpctl's. */
  clear(path: string): void;
}
