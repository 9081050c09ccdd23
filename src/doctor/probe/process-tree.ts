import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

function childrenOf(pid: number): number[] {
  const read = (thread: string): string => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8");
  try {
    const listed =
      process.platform === "linux"
        ? readdirSync(`/proc/${pid}/task`).map(read).join(" ")
        : spawnSync("pgrep", ["-P", String(pid)], { encoding: "utf8" }).stdout;
    return listed.match(/\d+/g)?.map(Number) ?? [];
  } catch {
    // It ended while we looked.
    return [];
  }
}

/** A process and its descendants. Ask before ending any of them: an orphan cannot be traced. */
export function processTree(root: number): number[] {
  if (process.platform === "win32") return [root];
  const tree = new Set([root]);
  for (const pid of tree) for (const child of childrenOf(pid)) tree.add(child);
  return [...tree];
}

/** Signals each process and the group it leads, which holds the orphans it left behind. */
export function signalAll(pids: readonly number[], signal: "SIGTERM" | "SIGKILL"): void {
  for (const pid of pids) {
    if (process.platform === "win32") {
      spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    } else if (!send(-pid, signal)) {
      send(pid, signal);
    }
  }
}

function send(target: number, signal: string): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}
