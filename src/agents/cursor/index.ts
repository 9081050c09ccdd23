import { pathsOf } from "../../system/directories.ts";
import type { Context } from "../configuration.ts";
import type { IsTurnedOff } from "../kit/declaration.ts";
import { defineAgent } from "../kit/define-agent.ts";
import { storedList } from "../kit/editor-state.ts";
import { EDITOR_TRANSPORTS } from "../kit/transports.ts";
import { CursorConfiguration } from "./configuration.ts";

const FILE = ".cursor/mcp.json";

/** Each list has the ids of the servers that are off. */
function storedSwitches(context: Context): IsTurnedOff {
  const off = [
    ...storedList(context, "Cursor", "user", "cursor/disabledGlobalMcpServers"),
    ...storedList(context, "Cursor", "project", "cursor/disabledMcpServers"),
  ];
  const folder = pathsOf(context.host).basename(context.root ?? "");
  return (scope, name) => off.includes(scope === "user" ? `user-${name}` : `project-0-${folder}-${name}`);
}

export const cursor = defineAgent({
  id: "cursor",
  title: "Cursor",
  checkedWith: "Its maker's docs and real files only.",
  program: "cursor",
  tables: [
    { scope: "user", file: FILE, key: "mcpServers" },
    { scope: "project", file: FILE, key: "mcpServers" },
  ],
  dialect: {
    keys: { command: "command", args: "args", env: "env", headers: "headers" },
    // Its docs call "type" required for a command, though their examples leave it out.
    transports: { ...EDITOR_TRANSPORTS, stdio: { types: ["stdio", undefined] } },
    references: {
      forms: ["${env:NAME}"],
      fields: ["command", "args", "env", "url", "headers"],
      whenUnset: "empty",
      hasEditorVariables: true,
    },
    agentOnlyKeys: ["envFile", "auth"],
    keepsUnclearEntries: true,
  },
  storedSwitches,
  launch: { path: "either", variables: "forwarded", directory: "undocumented" },
  refine: { configuration: (...parts) => new CursorConfiguration(...parts) },
});
