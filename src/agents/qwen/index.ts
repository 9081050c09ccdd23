import { CLIENT_WITH_ROOTS, strictRefusals } from "../connection.ts";
import { jsonFile } from "../files.ts";
import { defineAgent } from "../kit/define-agent.ts";
import { QwenConfiguration } from "./configuration.ts";
import { limitation, REFERENCES, refineDialect } from "./dialect.ts";
import { PROJECT_FILE, TITLE, userPath } from "./locations.ts";

export const qwen = defineAgent({
  id: "qwen",
  title: TITLE,
  checkedWith: "The real CLI, without an account.",
  program: "qwen",
  traces: { "mcpApprovals.json": "whole file", "settings.json": ["excluded"] },
  tables: [
    { scope: "user", file: (host) => ({ path: userPath(host, "settings.json") }), key: "mcpServers" },
    { scope: "project", file: PROJECT_FILE, key: "mcpServers" },
  ],
  dialect: {
    keys: {
      command: "command",
      args: "args",
      env: "env",
      cwd: "cwd",
      headers: "headers",
      includeTools: "includeTools",
      excludeTools: "excludeTools",
    },
    // In its settings a "url" means SSE, even beside "type": "http".
    transports: { stdio: {}, http: { urlKey: "httpUrl" }, sse: { urlKey: "url" } },
    references: REFERENCES,
    toolTimeout: { key: "timeout", unit: "milliseconds" },
    startupTimeout: { key: "discoveryTimeoutMs", unit: "milliseconds" },
    autoApproval: { key: "trust", allTools: true },
    ownKeys: ["description", "oauth", "authProviderType", "targetAudience", "targetServiceAccount"],
    limitation,
  },
  hasOuterRules: true,
  readsStartDirectory: true,
  launch: { path: "shell", variables: "inherited", directory: "project" },
  projectLists: (host) => [{ file: jsonFile(userPath(host, "trustedFolders.json"), true), key: [] }],
  subtraction: { program: "qwen", load: () => import("./subtraction.ts") },
  connection: {
    client: CLIENT_WITH_ROOTS,
    leavesOrigin: true,
    refuses: strictRefusals("unannounced", "output-schema", "property-type", "boolean-property"),
    hidesAppTools: true,
  },
  refine: {
    dialect: refineDialect,
    configuration: (...parts) => new QwenConfiguration(...parts),
    diagnosis: () => import("./diagnosis.ts"),
  },
});
