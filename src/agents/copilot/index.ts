import { jsonFile } from "../files.ts";
import { defineAgent } from "../kit/define-agent.ts";
import { CopilotConfiguration } from "./configuration.ts";
import { limitation, refineDialect } from "./dialect.ts";
import { hooks } from "./hooks.ts";
import { OWN_FILE, SHARED_FILE, TITLE, userPath } from "./locations.ts";
import { REFERENCE_FORMS } from "./text.ts";
import { withheldFrom } from "./withheld.ts";

export const copilot = defineAgent({
  id: "copilot",
  title: TITLE,
  checkedWith: "The real CLI, without an account.",
  program: "copilot",
  traces: { "config.json": ["trustedFolders"] },
  tables: [
    { scope: "user", file: (host) => ({ path: userPath(host, "mcp-config.json") }), key: "mcpServers" },
    { scope: "project", file: OWN_FILE, key: "mcpServers" },
    { scope: "project", file: SHARED_FILE, key: "mcpServers" },
  ],
  dialect: {
    keys: {
      command: "command",
      args: "args",
      env: "env",
      cwd: "cwd",
      headers: "headers",
      includeTools: "tools",
      excludeTools: "excludeTools",
    },
    transports: {
      stdio: { types: ["stdio", "local", undefined] },
      http: { urlKey: "url", types: ["http", "streamable-http", undefined] },
      sse: { urlKey: "url", types: ["sse"] },
    },
    references: {
      forms: REFERENCE_FORMS,
      fields: ["command", "args", "env", "cwd", "url", "headers"],
      whenUnset: "text",
    },
    toolTimeout: { key: "timeout", unit: "milliseconds" },
    offSwitch: "disabled",
    ownKeys: ["disabledTools", "oauthPublicClient"],
    agentOnlyKeys: ["oauthGrantType"],
    limitation,
  },
  hooks,
  hiddenFile: { path: OWN_FILE, by: SHARED_FILE },
  hasOuterRules: true,
  prefersUserBelowRoot: true,
  launch: { path: "shell", variables: "inherited", withholds: withheldFrom, directory: "project" },
  projectLists: (host) => [{ file: jsonFile(userPath(host, "config.json"), true), key: ["trustedFolders"] }],
  subtraction: { program: "copilot", load: () => import("./subtraction.ts") },
  connection: {
    client: { revision: "2025-11-25", capabilities: { elicitation: {}, sampling: {} } },
    modernOver: ["stdio", "http"],
    leavesOrigin: true,
    paging: "all",
    refuses: ["handshake-field", "cursor-type", "cursor-stuck", "page-failed"],
  },
  refine: {
    dialect: refineDialect,
    configuration: (...parts) => new CopilotConfiguration(...parts),
    diagnosis: () => import("./diagnosis.ts"),
  },
});
