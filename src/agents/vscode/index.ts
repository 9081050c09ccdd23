import type { Host } from "../../model/host.ts";
import { applicationData, pathsOf } from "../../system/directories.ts";
import type { Context } from "../configuration.ts";
import type { FileLocation, IsTurnedOff } from "../kit/declaration.ts";
import { defineAgent } from "../kit/define-agent.ts";
import { storedList } from "../kit/editor-state.ts";
import { VsCodeConfiguration } from "./configuration.ts";
import { refineDialect } from "./dialect.ts";
import { noteSharedFile, PROJECT_FILE } from "./shared-file.ts";

const userFile = (host: Host): FileLocation => ({
  path: pathsOf(host).join(applicationData(host), "Code", "User", "mcp.json"),
});

/** Each list has pairs of a server's id and whether it is on. The folder's wins over the user's. */
function storedSwitches(context: Context): IsTurnedOff {
  const pairs = (["user", "project"] as const).flatMap((owner) =>
    storedList(context, "Code", owner, "mcp.enablement"),
  );
  const isOn = new Map(pairs.filter(Array.isArray).map(([id, value]) => [id, value]));
  return (scope, name) => isOn.get(`mcp.config.${scope === "user" ? "usrlocal" : "ws0"}.${name}`) === false;
}

export const vscode = defineAgent({
  id: "vscode",
  title: "VS Code",
  checkedWith: "The real editor, as code-server.",
  program: "code",
  tables: [
    { scope: "user", file: userFile, key: "servers" },
    { scope: "project", file: PROJECT_FILE, key: "servers" },
  ],
  dialect: {
    keys: { command: "command", args: "args", env: "env", cwd: "cwd", headers: "headers" },
    transports: {
      stdio: { types: ["stdio"] },
      http: { urlKey: "url", types: ["http"] },
      sse: { urlKey: "url", types: ["sse", "http"] },
    },
    triesBothTransports: true,
    references: {
      forms: ["${env:NAME}"],
      fields: ["command", "args", "env", "cwd", "url", "headers"],
      whenUnset: "empty",
      hasEditorVariables: true,
      expandsTilde: true,
    },
    ownKeys: ["dev", "gallery", "version", "sandboxEnabled"],
    agentOnlyKeys: ["envFile", "oauth"],
  },
  invalidEntryStopsAll: true,
  storedSwitches,
  hasOwnTrust: true,
  launch: { path: "either", variables: "inherited", directory: "project", startsUserServersElsewhere: true },
  upkeep: noteSharedFile,
  refine: {
    dialect: refineDialect,
    configuration: (...parts) => new VsCodeConfiguration(...parts),
    diagnosis: () => import("./diagnosis.ts"),
  },
});
