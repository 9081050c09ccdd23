import type { RuleInfo } from "../agents/diagnosis.ts";
import type { StdioLaunch } from "../model/launch.ts";
import { mcpctlInvocation } from "../model/launcher-entry.ts";
import type { Server } from "../model/server.ts";
import { formatTemplate } from "../model/template.ts";
import { sentence } from "../model/words.ts";
import { entryFinding, type Finding } from "./finding.ts";
import { agentLaunch } from "./launch.ts";
import { type Subject, serverToStart } from "./view.ts";

export const BRIDGE_RULES = {
  // The first run on a new machine adds the bridge before Gemini CLI is there, and that is no failure.
  "gemini-missing": {
    id: "bridge-gemini-missing",
    severity: "warning",
    summary: "The bridge would not find Gemini CLI.",
  },
  "config-invalid": {
    id: "bridge-config-invalid",
    severity: "error",
    summary: "A configuration file of the bridge is invalid.",
  },
} as const satisfies Record<string, RuleInfo>;

export function isBridge(server: Server): boolean {
  return mcpctlInvocation(server)?.args.map(formatTemplate).join(" ") === "serve gemini";
}

/** What a connection to the bridge does not reveal, judged in the environment that each agent gives it. */
export async function bridgeFindings(subjects: readonly Subject[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [view, entry] of subjects) {
    const server = serverToStart(entry);
    if (!server || !isBridge(server)) continue;
    const launch = agentLaunch(server, entry, view, view.runtime) as StdioLaunch;
    const { checkBridge } = await import("../bridge/health.ts");
    const host = { ...view.context.host, env: launch.env, cwd: launch.cwd };
    for (const { kind, message, hint, position } of checkBridge(host)) {
      const finding = entryFinding(BRIDGE_RULES[kind], view, entry, { message: sentence(message), hint });
      findings.push(position ? { ...finding, file: position.file, line: position.line } : finding);
    }
  }
  return findings;
}
