import type { Host } from "../model/host.ts";

export async function serveGemini(_host: Host): Promise<void> {
  throw new Error("not built yet");
}
