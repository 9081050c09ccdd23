import type { Agent } from "../agents/agent.ts";
import { programFor } from "../agents/program.ts";
import {
  BRIDGE_TOOL_TIMEOUT_MS,
  FORWARDED_VARIABLES,
  isBridge,
  withForwarding,
} from "../bridge/registration.ts";
import { differingFields, toFields } from "../model/fields.ts";
import type { Host } from "../model/host.ts";
import { findSecrets } from "../model/secrets.ts";
import { narrowed, type Scope, type Server, type StdioServer } from "../model/server.ts";
import { isVariable, type Template, template } from "../model/template.ts";
import type { AgentEntry } from "../workspace/workspace.ts";
import { differences } from "./differences.ts";

export const BRIDGE_NAME = "gemini";

/** The credentials in this shell that Gemini CLI may sign in with. */
export function bridgeCredentials({ env }: Host): string[] {
  return FORWARDED_VARIABLES.filter((name) => findSecrets(env[name] ?? "", name).length > 0);
}

/** For an agent that no shell starts: today's values, but for credentials. */
function fixedEnvironment(host: Host): [string, Template][] {
  const credentials = bridgeCredentials(host);
  const plain = ["PATH", ...FORWARDED_VARIABLES].filter(
    (name) => host.env[name] && !credentials.includes(name),
  );
  return plain.map((name) => [name, template(host.env[name] as string)]);
}

/** An editor gets the entry that the other agents get, so that it can be shared and stays in sync. */
function holdsValues({ launch }: Agent): boolean {
  return launch.path === "desktop";
}

/**
 * The bundled bridge. Codex and Gemini withhold variables, so the entry forwards all that it may need, set
 * or not: it is then the same on every machine. `stored` maps variables to their names in the secret store.
 */
export function bridgeServer(
  host: Host,
  agent: Agent,
  scope: Scope,
  stored: ReadonlyMap<string, string> = new Map(),
): StdioServer {
  const isFixed = holdsValues(agent);
  const program = programFor(host, isFixed ? [agent] : [], scope);
  const secrets = Array.from(
    agent.launch.variables === "none" ? stored : [],
    ([name, secret]): [string, Template] => [name, [{ secret }]],
  );
  const [command = [], ...args] = [...program, "serve", "gemini"].map((word) => template(word));
  const server: StdioServer = {
    transport: "stdio",
    command,
    args,
    env: new Map([...(isFixed ? fixedEnvironment(host) : []), ...secrets]),
    toolTimeoutMs: BRIDGE_TOOL_TIMEOUT_MS,
    excludeTools: [],
  };
  return isFixed ? server : withForwarding(server);
}

/**
 * An entry of the bridge, brought up to date with all that its user has added. Undefined for another server,
 * and when the command's flags, which made `wanted` out of `plain`, ask for something that the entry does not say.
 */
export function updatedBridge(entry: AgentEntry, plain: Server, wanted: Server): Server | undefined {
  const { server, agent } = entry;
  if (server?.transport !== "stdio" || !isBridge(server)) return undefined;
  const differing = differences(entry, wanted);
  if (holdsValues(agent)) {
    // A copy that sync made has only references, which such an agent cannot fill in.
    const isCopy = server.env.size > 0 && [...server.env.values()].every(([part]) => isVariable(part));
    if (isCopy) return { ...wanted, ...narrowed(wanted, server) };
    // Only the user knows whether the old or the new values are right.
    return differing.length === 0 ? server : undefined;
  }
  const asked = differingFields(toFields(plain), toFields(wanted));
  return asked.some((field) => differing.includes(field)) ? undefined : withForwarding(server);
}
