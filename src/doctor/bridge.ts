import { mcpctlInvocation } from "../model/launcher-entry.ts";
import type { Server } from "../model/server.ts";
import { formatTemplate } from "../model/template.ts";

export function isBridge(server: Server): boolean {
  return mcpctlInvocation(server)?.args.map(formatTemplate).join(" ") === "serve gemini";
}
