import type { Agent } from "../agents/agent.ts";
import { BRIDGE_TOOL_TIMEOUT_MS, FORWARDED_VARIABLES } from "../bridge/registration.ts";
import type { Host } from "../model/host.ts";
import type { StdioServer } from "../model/server.ts";
import { template, variable } from "../model/template.ts";
import { absoluteProgram, ownProgram } from "../system/programs.ts";

export const BRIDGE_NAME = "gemini";

/** The bundled bridge. Codex and Gemini withhold variables, so the entry forwards those that are set. */
export function bridgeServer(host: Host, { dialect }: Agent): StdioServer {
  const program = dialect.needsAbsoluteProgram ? absoluteProgram(host) : ownProgram(host);
  const [command = [], ...args] = [...program, "serve", "gemini"].map((word) => template(word));
  return {
    transport: "stdio",
    command,
    args,
    env: new Map(
      FORWARDED_VARIABLES.filter((name) => host.env[name]).map((name) => [name, [variable(name)]]),
    ),
    toolTimeoutMs: BRIDGE_TOOL_TIMEOUT_MS,
    excludeTools: [],
  };
}
