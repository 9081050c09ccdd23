import type { Agent } from "../agents/agent.ts";
import { BRIDGE_TOOL_TIMEOUT_MS, FORWARDED_VARIABLES } from "../bridge/registration.ts";
import type { Host } from "../model/host.ts";
import { findSecrets } from "../model/secrets.ts";
import type { StdioServer } from "../model/server.ts";
import { type Template, template, variable } from "../model/template.ts";
import { absoluteProgram, ownProgram } from "../system/programs.ts";

export const BRIDGE_NAME = "gemini";

/** The credentials in this shell that Gemini CLI may sign in with. */
export function bridgeCredentials({ env }: Host): string[] {
  return FORWARDED_VARIABLES.filter((name) => findSecrets(env[name] ?? "", name).length > 0);
}

/** For an agent that no shell starts: today's values, and credentials only from the secret store. */
function fixedEnvironment(host: Host, stored: ReadonlyMap<string, string>): [string, Template][] {
  const credentials = bridgeCredentials(host);
  const plain = ["PATH", ...FORWARDED_VARIABLES].filter(
    (name) => host.env[name] && !credentials.includes(name),
  );
  return [
    ...plain.map((name): [string, Template] => [name, template(host.env[name] as string)]),
    ...Array.from(stored, ([name, secret]): [string, Template] => [name, [{ secret }]]),
  ];
}

/**
 * The bundled bridge. Codex and Gemini withhold variables, so the entry forwards those that are set.
 * `stored` maps variables to their names in the secret store.
 */
export function bridgeServer(
  host: Host,
  { dialect }: Agent,
  stored: ReadonlyMap<string, string> = new Map(),
): StdioServer {
  const program = dialect.needsAbsoluteProgram ? absoluteProgram(host) : ownProgram(host);
  const [command = [], ...args] = [...program, "serve", "gemini"].map((word) => template(word));
  const env = dialect.needsAbsoluteProgram
    ? fixedEnvironment(host, stored)
    : FORWARDED_VARIABLES.filter((name) => host.env[name]).map((name): [string, Template] => [
        name,
        [variable(name)],
      ]);
  return {
    transport: "stdio",
    command,
    args,
    env: new Map(env),
    toolTimeoutMs: BRIDGE_TOOL_TIMEOUT_MS,
    excludeTools: [],
  };
}
