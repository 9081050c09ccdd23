import { constants } from "node:os";

const SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2"];

export function onSignals(listener: (signal: NodeJS.Signals) => void): void {
  for (const signal of SIGNALS) process.on(signal, () => listener(signal));
}

/** Makes this process end by `signal` once its output is written. Node ignores a few; those become a code. */
export function endBySignal(signal: NodeJS.Signals): void {
  process.exitCode = 128 + constants.signals[signal];
  process.once("exit", () => {
    process.removeAllListeners(signal);
    if (process.platform !== "win32") process.kill(process.pid, signal);
  });
}
