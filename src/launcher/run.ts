import type { Host } from "../model/host.ts";

export async function run(_host: Host, _args: readonly string[]): Promise<void> {
  throw new Error("not built yet");
}
