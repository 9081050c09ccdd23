import type { Host } from "../model/host.ts";
import { compact, type DataObject, isObject, sameValue, type Value, valueAt } from "../model/json.ts";
import type { Server } from "../model/server.ts";
import { formatTemplate } from "../model/template.ts";
import { isHttpUrl } from "../model/url.ts";
import { pathsOf } from "../system/directories.ts";
import type { Context, Edits, NewEntry } from "./configuration.ts";
import { strictRefusals } from "./connection.ts";
import type { DecodedEntry, Dialect } from "./dialect.ts";
import { interpret, listDirectory } from "./files.ts";
import { scriptLost } from "./hook-scripts.ts";
import { DeclaredConfiguration } from "./kit/configuration.ts";
import type { FileLocation } from "./kit/declaration.ts";
import { defineAgent } from "./kit/define-agent.ts";
import type { ToolSpelling } from "./matchers.ts";
import type { HeldLogin } from "./profile.ts";
import { decoder, invalid, seconds } from "./schema.ts";

const FILE = "cline_mcp_settings.json";

const TOOL_SPELLING: ToolSpelling = {
  prefix: "",
  server: (name) => name.replace(/[^\w-]/g, "_"),
  separator: "__",
};

const directoryOf = (host: Host): string => host.env.CLINE_DIR || pathsOf(host).resolve(host.home, ".cline");

/** Each hook is a script that is named after its event. */
function toolHooks({ host, root = host.cwd }: Context): string[] {
  const { resolve } = pathsOf(host);
  const folders = [
    resolve(host.home, "Documents/Cline/Hooks"),
    resolve(directoryOf(host), "hooks"),
    resolve(root, ".clinerules/hooks"),
    resolve(root, ".cline/hooks"),
  ];
  return folders.flatMap((folder) =>
    listDirectory(folder)
      .filter(({ name }) => /^(?:Pre|Post)ToolUse/i.test(name))
      .map(({ name }) => resolve(folder, name)),
  );
}

function settingsFile(host: Host): FileLocation {
  const { resolve } = pathsOf(host);
  const { CLINE_DATA_DIR, CLINE_MCP_SETTINGS_PATH } = host.env;
  const data = CLINE_DATA_DIR || resolve(directoryOf(host), "data");
  const path = resolve(host.cwd, CLINE_MCP_SETTINGS_PATH || `${data}/settings/${FILE}`);
  return { path, lock: { hasOwnLock: true, lockHasOwner: true } };
}

/** `cline mcp add` nests the connection in "transport", and older files call its type "transportType". */
function flattened(raw: DataObject): DataObject {
  const { transport, transportType, disabled } = raw;
  // No timeout makes an entry invalid in Cline.
  const timeout = seconds.accepts(raw.timeout) ? raw.timeout : undefined;
  if (isObject(transport)) return compact({ ...transport, disabled, timeout });
  const type = raw.type ?? (transportType === "http" ? "streamableHttp" : transportType);
  return compact({ ...raw, type, timeout });
}

/** Cline's demands beyond the type of each field. */
function problemIn(flat: DataObject, isNested: boolean): DecodedEntry | undefined {
  if (isNested && flat.type === undefined) return invalid('"transport" needs a "type"', "type");
  if (flat.cwd === "") return invalid('"cwd" must not be empty', "cwd");
  const isBadUrl = !flat.command && !URL.canParse(String(flat.url));
  return isBadUrl ? invalid('"url" must be a whole URL', "url") : undefined;
}

function decode(declared: Dialect, raw: DataObject): DecodedEntry {
  const isNested = isObject(raw.transport);
  const flat = flattened(raw);
  const decoded = declared.decode(flat);
  const problem = decoded.problem ?? problemIn(flat, isNested)?.problem;
  if (!problem)
    return { ...decoded, agentOnlyReason: raw.oauthClient ? 'it depends on "oauthClient"' : undefined };
  const isInside = isNested && problem.path[0] !== "disabled";
  return { problem: isInside ? { ...problem, path: ["transport", ...problem.path] } : problem };
}

/** An address behind the launcher counts too, so that the login is still there when a filter is taken back. */
function loginAddress(dialect: Dialect, raw: Value): string | undefined {
  const { server } = interpret(dialect, raw);
  // An invalid entry keeps its login through a repair.
  if (!server) return isObject(raw) ? flattened(raw).url?.toString() : undefined;
  if (server.transport !== "stdio") return formatTemplate(server.url);
  // Cline does not start `npx mcp-remote <url>`, but connects to that address itself, with the entry's login.
  const args = server.args.map(formatTemplate);
  return args.some((arg) => /^mcp-remote(?:@|$)/.test(arg)) ? args.find(isHttpUrl) : undefined;
}

/** Cline connects by itself only for `npx mcp-remote <url>` with nothing added. */
function directUrl(server: Server): string | undefined {
  if (server.transport !== "stdio" || server.env.size > 0) return undefined;
  if (!/(?:^|[\\/])npx(?:\.cmd|\.exe)?$/i.test(formatTemplate(server.command))) return undefined;
  const args = server.args.map(formatTemplate);
  const [proxy = "", url = ""] = args.slice(-2);
  const isPlain = args.slice(0, -2).every((arg) => arg === "-y" || arg === "--yes");
  return isPlain && /^mcp-remote(?:@[^/\s]+)?$/.test(proxy) && isHttpUrl(url) ? url : undefined;
}

function heldLogin(raw: Value): HeldLogin {
  const at = (...path: string[]): Value | undefined => valueAt(raw, ["oauth", ...path]);
  const accessToken = at("tokens", "access_token");
  // Cline sends no token without the client that it was given to.
  if (typeof accessToken !== "string" || !at("clientInformation", "client_id")) return { isRenewable: false };
  // Cline sets "authorizationRequired" once it has tried in vain.
  return { accessToken, isRenewable: !!at("tokens", "refresh_token") && !at("authorizationRequired") };
}

function refineDialect(declared: Dialect): Dialect {
  const dialect: Dialect = {
    ...declared,
    decode: decoder({}, (_entry, raw) => decode(declared, raw)),
    encode(server, previous) {
      const { timeout, ...transport } = declared.encode(server);
      return compact(isObject(previous?.transport) ? { transport, timeout } : { ...transport, timeout });
    },
    transportKeys: [...declared.transportKeys, "transport", "transportType"],
    withoutApproval: (raw) => compact({ ...raw, autoApprove: undefined }),
    loginAddress: (raw) => loginAddress(dialect, raw),
  };
  return dialect;
}

class ClineConfiguration extends DeclaredConfiguration {
  override guardLostByRenaming(old: string, name: string): string | undefined {
    return scriptLost(toolHooks(this.context), { old, name, spelling: TOOL_SPELLING });
  }

  /** Cline keeps its login in the entry, and would send those tokens to whatever address the entry names next. */
  override write(entry: NewEntry): Edits {
    const { name, table, raw } = entry;
    const loginOf = (holder: string): Value | undefined => valueAt(table.servers, [holder, "oauth"]);
    // A renamed entry brings the login that stands under its old name, and a replacement brings none.
    const formerNames = Object.keys(table.servers).filter(
      (other) => raw.oauth !== undefined && sameValue(loginOf(other), raw.oauth),
    );
    const address = loginAddress(this.dialect, raw);
    const holder = [...formerNames, name].find((each) =>
      this.contentsNamed(each).some((held) => loginAddress(this.dialect, held.raw) === address),
    );
    return super.write({ ...entry, raw: compact({ ...raw, oauth: holder && loginOf(holder) }) });
  }
}

export const cline = defineAgent({
  id: "cline",
  title: "Cline",
  checkedWith: "The real CLI.",
  program: "cline",
  userFile: FILE,
  loginKey: "oauth",
  heldLogin,
  directUrl,
  tables: [
    { scope: "user", file: settingsFile, key: "mcpServers", refuses: ["bom", "comment", "trailing-comma"] },
  ],
  dialect: {
    keys: { command: "command", args: "args", env: "env", cwd: "cwd", headers: "headers" },
    transports: {
      stdio: { types: ["stdio", undefined] },
      http: { urlKey: "url", types: ["streamableHttp"] },
      sse: { urlKey: "url", types: ["sse", undefined] },
    },
    toolTimeout: { key: "timeout", unit: "seconds" },
    defaultStartupMs: 10_000,
    offSwitch: "disabled",
    // "autoApprove" is the editor extension's.
    ownKeys: ["transport", "transportType", "metadata", "oauth", "oauthClient", "autoApprove"],
  },
  invalidEntryStopsAll: true,
  launch: { path: "shell", variables: "inherited", directory: "project" },
  connection: {
    leavesOrigin: true,
    paging: "first",
    refuses: strictRefusals("unannounced"),
    hidesAppTools: true,
  },
  refine: { dialect: refineDialect, configuration: (...parts) => new ClineConfiguration(...parts) },
});
