import type { Rule, RuleInfo } from "../agents/diagnosis.ts";
import type { Entry } from "../agents/entry.ts";
import { FORWARDED_VARIABLES, isBridge, withForwarding } from "../bridge/registration.ts";
import type { Host } from "../model/host.ts";
import type { StdioLaunch } from "../model/launch.ts";
import { isSecret } from "../model/template.ts";
import { listOf, sentence } from "../model/words.ts";
import { locateProject } from "../workspace/project.ts";
import { entryFinding, type Finding } from "./finding.ts";
import { agentLaunch } from "./launch.ts";
import type { Trial } from "./request.ts";
import { stalePath } from "./rules/shell-path.ts";
import { serverToStart, type View, type ViewedEntry } from "./view.ts";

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
  "signed-out": {
    id: "bridge-signed-out",
    severity: "warning",
    summary: "Gemini CLI has no sign-in in the environment that this agent gives the bridge.",
  },
} as const satisfies Record<string, RuleInfo>;

export const BRIDGE_OUTDATED: Rule<View> = {
  id: "bridge-outdated",
  severity: "warning",
  summary: "The bridge's entry does not forward every variable that Gemini CLI may need.",
  *entry({ server, state }, { agent }) {
    // An agent that no shell starts has no variables to forward.
    if (server?.transport !== "stdio" || !isBridge(server) || agent.launch.variables === "none") return;
    const missing = FORWARDED_VARIABLES.filter((name) => !server.env.has(name));
    if (missing.length === 0 || state === "shadowed") return;
    yield {
      message: `Its entry does not forward ${listOf(missing)}, so a sign-in may not reach Gemini CLI.`,
      hint: [{ step: "doctor-fix" }, ", which keeps the rest of the entry."],
      fix: { server: withForwarding(server) },
    };
  },
};

interface StartedBridge {
  readonly view: View;
  readonly entry: Entry;
  /** As the bridge finds it when this agent starts it. */
  readonly host: Host;
}

function bridgesAmong(viewed: readonly ViewedEntry[]): StartedBridge[] {
  return viewed.flatMap(([view, entry]) => {
    const server = serverToStart(entry);
    if (server?.transport !== "stdio" || !isBridge(server)) return [];
    const { env, cwd } = agentLaunch(server, entry, view, view.runtime) as StdioLaunch;
    // The launcher fills these in, and another rule reports a secret that is not stored.
    const stored = [...server.env]
      .filter(([, value]) => value.some(isSecret))
      .map(([name]) => [name, "stored"]);
    return {
      view,
      entry,
      host: { ...view.context.host, env: { ...env, ...Object.fromEntries(stored) }, cwd },
    };
  });
}

/** What a connection to the bridge does not reveal, judged in the environment that each agent gives it. */
export async function bridgeFindings(viewed: readonly ViewedEntry[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { view, entry, host } of bridgesAmong(viewed)) {
    const { checkBridge } = await import("../bridge/health.ts");
    for (const { kind, message, hint, position } of checkBridge(host, locateProject(host).root)) {
      // Gemini CLI is installed then, and another rule says what to do.
      if (kind === "gemini-missing" && stalePath(entry, view)) continue;
      const finding = entryFinding(BRIDGE_RULES[kind], view, entry, { message: sentence(message), hint });
      findings.push(position ? { ...finding, file: position.file, line: position.line } : finding);
    }
  }
  return findings;
}

/** An entry chooses the PATH on which Gemini CLI is found, so that is started only as its bridge already was. */
export async function signInFindings(
  viewed: readonly ViewedEntry[],
  trials: readonly Trial[],
): Promise<Finding[]> {
  const findings = bridgesAmong(viewed).map(async ({ view, entry, host }) => {
    const { missingSignIn, signInHint } = await import("../bridge/health.ts");
    const launch = trials.find((trial) => trial.entry === entry && trial.result.ok)?.launch;
    const started = launch?.transport === "stdio" ? { ...host, env: launch.env } : undefined;
    const lack = await missingSignIn(host, started);
    if (!lack) return [];
    return entryFinding(BRIDGE_RULES["signed-out"], view, entry, {
      message: `The bridge has no sign-in: ${lack}.`,
      hint: signInHint(host),
    });
  });
  return (await Promise.all(findings)).flat();
}
