import { type ChildProcess, spawn } from "node:child_process";

/*
 * A process cannot act on its own SIGKILL, but the kernel closes its pipes. This fixed script waits
 * for that, then ends a process group. It sees nothing of the group but its id.
 */
const WATCHDOG = 'read _; kill -s TERM -- "-$1" && sleep 2 && kill -s KILL -- "-$1"';

/** Ends a POSIX process group when this process ends, or when the result's stdin is closed. */
export function watchGroup(group: number): ChildProcess {
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "mcpctl-watchdog", String(group)], {
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" },
    cwd: "/",
    detached: true,
  });
  // In a container without a shell, the group runs unwatched.
  watchdog.on("error", () => {}).unref();
  return watchdog;
}
