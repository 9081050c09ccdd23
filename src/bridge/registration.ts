import { mcpctlInvocation } from "../model/launcher-entry.ts";
import type { Server, StdioServer } from "../model/server.ts";
import { formatTemplate, soleVariable, variable } from "../model/template.ts";

/** What an agent must pass on for Gemini CLI to sign in and reach its API as it does in a terminal. */
export const FORWARDED_VARIABLES: readonly string[] = [
  // Sign-in
  "GEMINI_API_KEY",
  "GEMINI_API_KEY_AUTH_MECHANISM",
  "GEMINI_CLI_USE_COMPUTE_ADC",
  "GEMINI_FORCE_ENCRYPTED_FILE_STORAGE",
  "GOOGLE_API_KEY",
  "GOOGLE_APPLICATION_CREDENTIALS",
  "GOOGLE_CLOUD_ACCESS_TOKEN",
  "GOOGLE_CLOUD_LOCATION",
  "GOOGLE_CLOUD_PROJECT",
  "GOOGLE_CLOUD_PROJECT_ID",
  "GOOGLE_CLOUD_QUOTA_PROJECT",
  "GOOGLE_GENAI_USE_GCA",
  "GOOGLE_GENAI_USE_VERTEXAI",
  "CLOUDSDK_CONFIG",
  "CLOUD_SHELL",
  "METADATA_SERVER_DETECTION",
  // The keychain, where Gemini CLI saves a key
  "DBUS_SESSION_BUS_ADDRESS",
  "GEMINI_FORCE_FILE_STORAGE",
  "WSL_DISTRO_NAME",
  "XDG_RUNTIME_DIR",
  // Endpoints
  "CODE_ASSIST_ENDPOINT",
  "GEMINI_CLI_CUSTOM_HEADERS",
  "GOOGLE_GEMINI_BASE_URL",
  "GOOGLE_GENAI_API_VERSION",
  "GOOGLE_VERTEX_BASE_URL",
  // The model
  "GEMINI_MODEL",
  // Proxies and certificates
  "ALL_PROXY",
  "HTTPS_PROXY",
  "HTTP_PROXY",
  "NO_PROXY",
  "all_proxy",
  "https_proxy",
  "http_proxy",
  "no_proxy",
  "NODE_EXTRA_CA_CERTS",
  "NODE_USE_SYSTEM_CA",
  "SSL_CERT_FILE",
  // Sandbox
  "GEMINI_SANDBOX",
  "GEMINI_SANDBOX_IMAGE",
  // Locations
  "GEMINI_CLI_HOME",
  "GEMINI_MCP_HOME",
  "GIT_CONFIG_GLOBAL",
  "MCPCTL_HOME",
  "XDG_CONFIG_HOME",
  "XDG_STATE_HOME",
];

export const DEFAULT_TOTAL_TIMEOUT_SECONDS = 600;

/** Longer than the bridge's own limit, so that its explanation arrives before the agent gives up. */
export const BRIDGE_TOOL_TIMEOUT_MS = (DEFAULT_TOTAL_TIMEOUT_SECONDS + 60) * 1000;

export function isBridge(server: Server): boolean {
  return mcpctlInvocation(server)?.args.map(formatTemplate).join(" ") === "serve gemini";
}

/** Whether it is the bridge, and leaves it to PATH to find mcpctl. */
export function isBareBridge(server: Server): boolean {
  return isBridge(server) && mcpctlInvocation(server)?.program[0] === "mcpctl";
}

/** The server with every variable forwarded that it does not set itself. All else stays as it is. */
export function withForwarding(server: StdioServer): StdioServer {
  const missing = FORWARDED_VARIABLES.filter((name) => !server.env.has(name));
  return {
    ...server,
    env: new Map([...server.env, ...missing.map((name) => [name, [variable(name)]] as const)]),
  };
}

/** The bridge needs none of what it forwards, so what is unset must not stop the launcher from starting it. */
export function withoutUnsetForwarding(
  server: StdioServer,
  lookUp: (name: string) => string | undefined,
): StdioServer {
  if (!isBridge(server)) return server;
  const kept = [...server.env].filter(([name, value]) => soleVariable(value) !== name || lookUp(name));
  return { ...server, env: new Map(kept) };
}
