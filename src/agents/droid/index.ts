import { isBridge } from "../../bridge/registration.ts";
import { pathsOf } from "../../system/directories.ts";
import { SHAPE_FLAWS } from "../connection.ts";
import { defineAgent } from "../kit/define-agent.ts";
import { DroidConfiguration } from "./configuration.ts";
import { refineDialect } from "./dialect.ts";
import { homeOf, hooks } from "./hooks.ts";
import { loadedName } from "./names.ts";

const FILE = ".factory/mcp.json";
const REFUSED = ["bom", "trailing-comma"] as const;

export const droid = defineAgent({
  id: "droid",
  title: "Droid",
  checkedWith: "The real CLI.",
  program: "droid",
  loadedName,
  tables: [
    {
      scope: "user",
      file: (host) => ({ path: pathsOf(host).resolve(homeOf(host), FILE) }),
      key: "mcpServers",
      refuses: REFUSED,
    },
    { scope: "project", file: FILE, key: "mcpServers", refuses: REFUSED },
  ],
  dialect: {
    keys: {
      command: "command",
      args: "args",
      env: "env",
      headers: "headers",
      includeTools: "enabledTools",
      excludeTools: "disabledTools",
    },
    transports: {
      stdio: { types: ["stdio", undefined, "local"] },
      http: { urlKey: "url", types: ["http"] },
      sse: { urlKey: "url", types: ["sse"] },
    },
    references: { forms: ["${NAME}", "${NAME:-DEFAULT}"], fields: ["env", "headers"], whenUnset: "failure" },
    toolTimeout: { key: "timeout", unit: "milliseconds" },
    startupTimeout: { key: "connectTimeout", unit: "milliseconds" },
    offSwitch: "disabled",
    // A client of its own needs an issuer, which no other agent's entry has, so ours take the launcher.
    ownKeys: ["oauth"],
    limitation: (server) =>
      isBridge(server) ? "would not start it while one of its optional variables is unset" : undefined,
  },
  invalidEntryStopsAll: true,
  hooks,
  launch: { path: "shell", variables: "inherited", directory: "project" },
  subtraction: { program: "droid", load: () => import("./subtraction.ts") },
  connection: {
    paging: "first",
    refuses: ["handshake-null", "handshake-field", "revision"],
    drops: SHAPE_FLAWS,
  },
  refine: { dialect: refineDialect, configuration: (...parts) => new DroidConfiguration(...parts) },
});
