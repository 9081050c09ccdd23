import { objectAt, stringsAt, valueAt } from "../model/json.ts";
import { formatTemplate } from "../model/template.ts";
import { pathsOf } from "../system/directories.ts";
import { readAddOnFile } from "./add-ons.ts";
import type { Context } from "./configuration.ts";
import { filesBelow } from "./files.ts";
import type { HookFile } from "./hooks.ts";
import { defineAgent } from "./kit/define-agent.ts";
import { EDITOR_TRANSPORTS } from "./kit/transports.ts";
import type { ToolSpelling } from "./matchers.ts";

const FILE = ".kiro/settings/mcp.json";
const HOOK_FOLDERS = [".kiro/agents", ".kiro/hooks"];
const PLAIN_HTTP_ELSEWHERE = /^http:\/\/(?!(?:localhost|127\.0\.0\.1)(?:[:/?#]|$))/i;

const BY_SERVER: ToolSpelling = {
  prefix: "@",
  server: (name) => name,
  separator: "/",
  matches: "whole name",
};
/** As in `@mcp.*sql.*`. The docs do not say what stands between the parts, which such a pattern passes over. */
const PATTERN_OVER_ALL = /^@mcp(?![\w/-])/;
const AMONG_ALL: ToolSpelling = { ...BY_SERVER, prefix: "@mcp_", separator: "_", matches: "any part" };

/** The editor's older hooks have a file each, with their matchers under `when.toolTypes`. */
function olderHooks(context: Context): HookFile[] {
  const { host, root = host.cwd } = context;
  return filesBelow(host, pathsOf(host).join(root, ".kiro/hooks"), ".kiro.hook").map((path) => {
    const { file, data } = readAddOnFile(context, path);
    const action = { ...objectAt(data, ["then"]), trigger: String(valueAt(data, ["when", "type"])) };
    const hooks = stringsAt(data, ["when", "toolTypes"]).map((matcher) => ({ ...action, matcher }));
    return { file, data: { hooks } };
  });
}

export const kiro = defineAgent({
  id: "kiro",
  title: "Kiro",
  checkedWith: "Its maker's docs and real files only.",
  program: "kiro",
  tables: [
    { scope: "user", file: FILE, key: "mcpServers" },
    { scope: "project", file: FILE, key: "mcpServers" },
  ],
  dialect: {
    keys: { command: "command", args: "args", env: "env", headers: "headers", excludeTools: "disabledTools" },
    transports: EDITOR_TRANSPORTS,
    references: { forms: ["${NAME}"], fields: ["env", "headers"], whenUnset: "text" },
    offSwitch: "disabled",
    autoApproval: { key: "autoApprove", allTools: ["*"] },
    ownKeys: ["timeout"],
    agentOnlyKeys: ["oauth", "oauthScopes"],
    keepsUnclearEntries: true,
    limitation: (server) =>
      server.transport !== "stdio" && PLAIN_HTTP_ELSEWHERE.test(formatTemplate(server.url))
        ? "takes plain HTTP on localhost only"
        : undefined,
  },
  hooks: {
    user: HOOK_FOLDERS,
    project: HOOK_FOLDERS,
    elsewhere: olderHooks,
    spelling: (_event, matcher) => (PATTERN_OVER_ALL.test(matcher) ? AMONG_ALL : BY_SERVER),
  },
  launch: {
    path: "either",
    variables: "forwarded",
    variablesApprovedIn: 'the setting "Mcp Approved Env Vars"',
    directory: "undocumented",
  },
});
