import { stringsAt } from "../../model/json.ts";
import { pathsOf } from "../../system/directories.ts";
import type { Context } from "../configuration.ts";
import type { AgentView, Diagnosis, NamingKey, Runtime, Stray } from "../diagnosis.ts";
import { namesIn, type ServerTable } from "../entry.ts";
import { fill, keeping, lookUp } from "../environment.ts";
import { jsonFile } from "../files.ts";
import { personalSwitchesIn } from "../personal-switches.ts";
import type { ClaudeConfiguration } from "./configuration.ts";
import { APPROVED, DISABLED, REJECTED } from "./consent.ts";
import { copiedRules } from "./copied-rules.ts";
import { ruleSpelling } from "./dialect.ts";
import { isBlanked, isWithheld } from "./guarded-variables.ts";
import { configDirectory, projectKey } from "./locations.ts";
import { ALLOW, DENY, serverRule, serversNamedBy, toolRule } from "./permission-rules.ts";
import { rules } from "./rules.ts";
import { variablesOf } from "./settings.ts";

const DEFAULT_STARTUP_MS = 30_000;
const BASICS = /^(?:HOME|LOGNAME|PATH|SHELL|TERM|USER)$/;
/** Servers that come with Claude, its plugins or the user's account, and are in none of these files. */
const BUILT_IN = /^(?:ide$|claude[_-]|plugin_|computer-use$)/i;

function runtime({ host, root }: Context, claude: ClaudeConfiguration, asIfTrusted: boolean): Runtime {
  const variables = variablesOf(host, [claude.state, ...claude.settings], asIfTrusted || claude.isTrusted);
  const onlyBasics = variables.CLAUDE_CODE_MCP_ALLOWLIST_ENV === "1";
  return {
    variables,
    variablesFrom: 'this shell or the "env" of its settings',
    inherited: keeping(variables, (name) => (onlyBasics ? BASICS.test(name) : !isWithheld(name))),
    announced: { CLAUDECODE: "1", CLAUDE_PROJECT_DIR: root ?? host.cwd },
    expand({ field, value }) {
      const isRemote = field === "url" || field === "headers";
      return fill(value, ({ variable, fallback }) =>
        isBlanked(variable, isRemote) ? "" : (lookUp(variables, variable) ?? fallback ?? `\${${variable}}`),
      );
    },
    startupLimit: () => ({
      ms: Number(variables.MCP_TIMEOUT) > 0 ? Number(variables.MCP_TIMEOUT) : DEFAULT_STARTUP_MS,
      setting: "MCP_TIMEOUT, in milliseconds",
    }),
  };
}

function strays({ context: { host, root }, configuration }: AgentView<ClaudeConfiguration>): Stray[] {
  const { join } = pathsOf(host);
  const path = ["mcpServers"];
  const lookalikes = (scope: ServerTable["scope"], directory: string, ...others: string[]): Stray[] =>
    [...["mcp.json", ".mcp.json", "mcp_servers.json"].map((name) => join(directory, name)), ...others]
      .filter((file) => file !== configuration.state.file.path)
      .map((file) => ({ scope, file: jsonFile(file, scope === "user"), path }));
  return [
    // A repository can ship local settings, and local servers start without approval.
    ...configuration.settings.map(({ scope, file }) => ({ scope, file, path, isMovable: scope !== "local" })),
    ...["mcp_servers", "mcpservers", "servers"].map(
      (key): Stray => ({ scope: "user", file: configuration.state.file, path: [key], isMovable: true }),
    ),
    ...lookalikes(
      "user",
      configDirectory(host),
      join(configDirectory(host), "claude_desktop_config.json"),
      join(configDirectory(host), ".claude.json"),
      ...(host.env.CLAUDE_CONFIG_DIR ? [] : [join(host.home, ".claude.json")]),
    ),
    ...(root ? lookalikes("project", join(root, ".claude"), join(root, ".claude.json")) : []),
  ];
}

function offSwitches({ context, configuration: { state } }: AgentView<ClaudeConfiguration>): NamingKey[] {
  const list = ["projects", projectKey(context), DISABLED];
  return personalSwitchesIn(state, list).filter(({ name }) => !BUILT_IN.test(ruleSpelling(name)));
}

function mentions({ configuration: { settings, tables } }: AgentView<ClaudeConfiguration>): NamingKey[] {
  const known = new Set(namesIn(tables).map(serverRule));
  const namesKnownServer = (rule: string): boolean =>
    serversNamedBy(rule).some((server) => known.has(ruleSpelling(server)));
  return settings.flatMap(({ scope, file, data }) => {
    const copied = copiedRules(data);
    const inRules = [DENY, ALLOW].flatMap((list) =>
      stringsAt(data, list).flatMap((rule, index) => {
        const name = /^mcp__([^*]+?)(?:__|$)/.exec(rule)?.[1];
        const isOpen = name && !BUILT_IN.test(name) && !namesKnownServer(rule) && !copied.has(rule);
        return isOpen ? [{ name, path: [...list, String(index)] }] : [];
      }),
    );
    const inLists = [APPROVED, REJECTED].flatMap((key) =>
      stringsAt(data, [key]).map((name, index) => ({ name, path: [key, String(index)] })),
    );
    return [...inRules, ...inLists].map((mention) => ({ scope, file, ...mention }));
  });
}

export const diagnosis: Diagnosis<ClaudeConfiguration> = {
  runtime,
  trustsFolder: (_context, { isTrusted }) => isTrusted,
  rules,
  strays,
  mentions: (view) => [...mentions(view), ...offSwitches(view)],
  whenUnset: () => ({ effect: "passes the reference on as text" }),
  triesBothTransports: ({ native }) => native?.transport === "http",
  connection: {
    client: {
      revision: "2025-11-25",
      capabilities: { roots: { listChanged: true }, elicitation: { form: {}, url: {} } },
    },
    modernOver: ["stdio", "http"],
    authorities: { variables: ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"], includesSystem: true },
    leavesOrigin: true,
    refuses: ["handshake-null", "handshake-field", "revision", "unannounced", "cursor-type", "page-failed"],
    drops: [
      "field",
      "execution",
      "output-type",
      "input-shape",
      "property-type",
      "input-schema",
      "property-name",
    ],
    hidesAppTools: true,
  },
  toolNaming: { spell: toolRule, limit: 128 },
  approvals: ({ name }, { configuration }) =>
    configuration.settings.flatMap(({ scope, file, data }) => {
      const allowed = stringsAt(data, ALLOW);
      const index = Math.max(allowed.indexOf(serverRule(name)), allowed.indexOf(`${serverRule(name)}__*`));
      return index < 0 ? [] : [{ scope, file, path: [...ALLOW, String(index)] }];
    }),
};
