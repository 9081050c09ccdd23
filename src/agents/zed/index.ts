import type { Host } from "../../model/host.ts";
import { applicationData, pathsOf } from "../../system/directories.ts";
import type { FileLocation } from "../kit/declaration.ts";
import { defineAgent } from "../kit/define-agent.ts";
import { ZedConfiguration } from "./configuration.ts";
import { EXACT_TIMEOUT, refineDialect } from "./dialect.ts";

function userFile(host: Host): FileLocation {
  const { join } = pathsOf(host);
  const parent = host.platform === "darwin" ? join(host.home, ".config") : applicationData(host);
  return { path: join(parent, host.platform === "win32" ? "Zed" : "zed", "settings.json") };
}

export const zed = defineAgent({
  id: "zed",
  title: "Zed",
  checkedWith: "The real editor.",
  program: "zed",
  tables: [
    { scope: "user", file: userFile, key: "context_servers", refuses: ["bom"] },
    { scope: "project", file: ".zed/settings.json", key: "context_servers", refuses: ["bom"] },
  ],
  dialect: {
    keys: { command: "command", args: "args", env: "env", headers: "headers" },
    transports: { stdio: {}, http: { urlKey: "url" } },
    toolTimeout: { key: "timeout", unit: "seconds" },
    defaultStartupMs: 60_000,
    offSwitch: "enabled",
    ownKeys: ["source", "settings", "remote", EXACT_TIMEOUT],
    agentOnlyKeys: ["oauth"],
  },
  invalidEntryStopsAll: "in its file",
  hasOuterRules: true,
  hasOwnTrust: true,
  launch: { path: "either", variables: "inherited", directory: "project", startsUserServersElsewhere: true },
  refine: {
    dialect: refineDialect,
    diagnosis: () => import("./diagnosis.ts"),
    configuration: (...parts) => new ZedConfiguration(...parts),
  },
});
