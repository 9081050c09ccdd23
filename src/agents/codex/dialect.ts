import { hash } from "node:crypto";
import * as z from "zod/mini";
import { compact, type DataObject, isObject, objectAt, type Value } from "../../model/json.ts";
import { type RemoteServer, type Server, type StdioServer, slotsOf } from "../../model/server.ts";
import {
  formatTemplate,
  isVariable,
  plainText,
  soleVariable,
  type Template,
  template,
  variable,
} from "../../model/template.ts";
import type { DecodedEntry, Dialect } from "../dialect.ts";
import * as field from "../schema.ts";

export const TITLE = "Codex";

const APPROVAL_MODES = ["auto", "prompt", "writes", "approve"] as const;

const toolSettings = () =>
  z.object({
    approval_mode: z.optional(z.literal(APPROVAL_MODES)),
    output_token_limit: z.optional(z.int().check(z.positive())),
  });
const forwarding = () => z.object({ name: z.string(), source: z.optional(z.literal(["local", "remote"])) });

const stdio = {
  command: field.text,
  args: field.texts,
  cwd: field.text,
  env: field.textMap,
  env_vars: field.kind("a list of variable names", () => z.array(z.union([z.string(), forwarding()]))),
};
const remote = {
  url: field.text,
  bearer_token_env_var: field.text,
  http_headers: field.textMap,
  env_http_headers: field.textMap,
  http_headers_helper: field.text,
  http_headers_helper_env_vars: field.texts,
  auth: field.oneOf("oauth", "chatgpt", "ema_auth"),
  oauth: field.table({
    client_id: field.text,
    client_secret: field.text,
    callback_port: field.port,
    callback_url: field.text,
  }),
  oauth_resource: field.text,
};
const schema = {
  ...stdio,
  ...remote,
  scopes: field.texts,
  enabled: field.flag,
  required: field.flag,
  startup_timeout_sec: field.seconds,
  startup_timeout_ms: field.kind("a whole number", () => z.int().check(z.gte(0))),
  tool_timeout_sec: field.seconds,
  enabled_tools: field.texts,
  disabled_tools: field.texts,
  default_tools_approval_mode: field.oneOf(...APPROVAL_MODES),
  tools: field.kind("a table of settings for each tool", () => field.tableOf(toolSettings())),
  startup_readiness: field.oneOf("connection", "catalog"),
  supports_parallel_tool_calls: field.flag,
  tool_input_schema_max_bytes: field.positiveInteger,
  omit_tools_from: field.texts,
  environment_id: field.text,
  name: field.text,
};
type CodexEntry = field.Shaped<typeof schema>;

export function nameProblem(name: string): string | undefined {
  if (name === "codex_apps") return `${TITLE} reserves the name`;
  return /^[\w:@/.-]+$/.test(name)
    ? undefined
    : `${TITLE} allows only letters, digits and _ - . : @ / in a name`;
}

export function hasTransport(raw: Value): boolean {
  return !isObject(raw) || raw.command !== undefined || raw.url !== undefined;
}

function readHeaders(entry: CodexEntry): Map<string, Template> {
  const headers = field.parseValues(entry.http_headers, template);
  const spellings = new Map(Array.from(headers.keys(), (key) => [key.toLowerCase(), key]));
  const take = (name: string): string | undefined => {
    const key = spellings.get(name.toLowerCase()) ?? name;
    spellings.set(name.toLowerCase(), name);
    const value = headers.get(key);
    headers.delete(key);
    return value && plainText(value);
  };
  // A static header of the same name is sent when the variable is unset, so it is the default.
  for (const [name, from] of Object.entries(entry.env_http_headers ?? {}))
    headers.set(name, [variable(from, take(name))]);
  if (entry.bearer_token_env_var) {
    take("Authorization");
    headers.set("Authorization", ["Bearer ", variable(entry.bearer_token_env_var)]);
  }
  return headers;
}

function read(entry: CodexEntry, raw: DataObject): DecodedEntry {
  if (raw.bearer_token !== undefined) {
    return field.invalid(
      '"bearer_token" is not supported; name a variable in "bearer_token_env_var"',
      "bearer_token",
    );
  }
  if (!hasTransport(raw)) return field.invalid('the entry has no "command" or "url"');
  const [own, foreign] = entry.command === undefined ? ["url", stdio] : ["command", remote];
  const stray = Object.keys(foreign).find((key) => raw[key] !== undefined);
  if (stray) return field.invalid(`"${stray}" cannot stand beside "${own}"`, stray);
  if (!raw[own]) return field.invalid(`"${own}" is empty`, own);

  const milliseconds = (value?: number): number | undefined => value && Math.round(value * 1000);
  const limits = {
    toolTimeoutMs: milliseconds(entry.tool_timeout_sec) || undefined,
    startupTimeoutMs: milliseconds(entry.startup_timeout_sec) ?? entry.startup_timeout_ms,
    includeTools: entry.enabled_tools,
    excludeTools: entry.disabled_tools ?? [],
  };
  const ownKeys = (entry.environment_id ?? "local") === "local" ? [] : ["environment_id"];
  if (entry.command !== undefined) {
    const forwarded = (entry.env_vars ?? []).map((item) => (typeof item === "string" ? item : item.name));
    const server: Server = {
      transport: "stdio",
      command: template(entry.command),
      args: (entry.args ?? []).map((arg) => template(arg)),
      env: new Map([
        ...forwarded.map((name): [string, Template] => [name, [variable(name)]]),
        ...field.parseValues(entry.env, template),
      ]),
      cwd: entry.cwd ? template(entry.cwd) : undefined,
      ...limits,
    };
    return { server, agentOnlyReason: field.agentOnlyKeyReason(raw, ownKeys) };
  }
  const server: Server = {
    transport: "http",
    url: template(entry.url ?? ""),
    headers: readHeaders(entry),
    oauth: {
      clientId: entry.oauth?.client_id,
      callbackPort: entry.oauth?.callback_port,
      scopes: entry.scopes,
      resource: entry.oauth_resource,
      callbackUrl: entry.oauth?.callback_url,
    },
    ...limits,
  };
  if ((entry.auth ?? "oauth") !== "oauth") ownKeys.push("auth");
  return {
    server,
    agentOnlyReason: field.agentOnlyKeyReason(raw, [
      ...ownKeys,
      "http_headers_helper",
      "oauth.client_secret",
    ]),
  };
}

function encodeStdio({ command, args, env, cwd }: StdioServer): DataObject {
  return compact({
    command: formatTemplate(command),
    args: field.unlessEmpty(args.map(formatTemplate)),
    cwd: cwd && formatTemplate(cwd),
    env: field.formatValues(env, plainText),
    env_vars: field.unlessEmpty(
      [...env].filter(([key, value]) => soleVariable(value) === key).map(([key]) => key),
    ),
  });
}

function encodeRemote({ url, headers, oauth }: RemoteServer, previous?: DataObject): DataObject {
  // Codex ignores a callback URL unless the authorization server supports RFC 9207, so it is given no new one.
  const hasCallbackUrl = objectAt(previous, ["oauth"]).callback_url === oauth.callbackUrl;
  const bearer = [...headers].find(
    ([name, [scheme, ...rest]]) =>
      name.toLowerCase() === "authorization" && scheme === "Bearer " && soleVariable(rest),
  );
  const whole = (value: Template): ReturnType<typeof variable> | undefined =>
    value.length === 1 && isVariable(value[0]) ? value[0] : undefined;
  return compact({
    url: formatTemplate(url),
    bearer_token_env_var: bearer && soleVariable(bearer[1].slice(1)),
    http_headers: field.formatValues(headers, (value) => plainText(value) ?? whole(value)?.fallback),
    env_http_headers: field.formatValues(headers, (value) => whole(value)?.variable),
    scopes: field.unlessEmpty(oauth.scopes),
    oauth: field.unlessEmpty(
      compact({
        client_id: oauth.clientId,
        callback_port: oauth.callbackPort,
        callback_url: hasCallbackUrl ? oauth.callbackUrl : undefined,
      }),
    ),
    oauth_resource: oauth.resource,
  });
}

function encode(server: Server, previous?: DataObject): DataObject {
  const inSeconds = (value?: number): number | undefined => value && value / 1000;
  const countsMilliseconds =
    previous?.startup_timeout_ms !== undefined && previous.startup_timeout_sec === undefined;
  return compact({
    ...(server.transport === "stdio" ? encodeStdio(server) : encodeRemote(server, previous)),
    ...(countsMilliseconds
      ? { startup_timeout_ms: server.startupTimeoutMs }
      : { startup_timeout_sec: inSeconds(server.startupTimeoutMs) }),
    tool_timeout_sec: inSeconds(server.toolTimeoutMs),
    enabled_tools: server.includeTools,
    disabled_tools: field.unlessEmpty(server.excludeTools),
  });
}

/** Codex gives each server a callback path of its own, from a hash of the URL. */
function callbackId(url: string): string {
  const href = URL.canParse(url) ? new URL(url).href : url;
  return hash("sha256", href, "buffer").toString("base64url", 0, 9);
}

function withoutApproval(raw: DataObject): DataObject {
  const without = (table: DataObject, key: string): DataObject =>
    table[key] === "approve" ? compact({ ...table, [key]: undefined }) : table;
  const tools = Object.keys(objectAt(raw, ["tools"]))
    .map((tool) => [tool, field.unlessEmpty(without(objectAt(raw, ["tools", tool]), "approval_mode"))])
    .filter(([, settings]) => settings);
  return compact({
    ...without(raw, "default_tools_approval_mode"),
    tools: field.unlessEmpty(Object.fromEntries(tools)),
  });
}

export const dialect: Dialect = {
  decode: field.decoder(schema, read),
  encode,
  explainLoss(lost) {
    if (lost === "transport") return "has no SSE transport";
    if (lost.startsWith("oauth.")) return `cannot log in with this ${lost}`;
    return /^\w*timeout/i.test(lost)
      ? "cannot hold so long a timeout"
      : `cannot expand the reference in ${lost}`;
  },
  serverProblem: (server) =>
    slotsOf(server).some(({ key, value }) => /[\ud800-\udfff]/u.test(`${key}${formatTemplate(value)}`))
      ? "it holds half of a Unicode character, which TOML cannot"
      : undefined,
  redirectUri: (port, url) => `http://127.0.0.1:${port}/callback/${callbackId(url)}`,
  withoutApproval,
  setKeys: ["disabled_tools", "env_vars"],
  knownKeys: Object.keys(schema),
  spellings: { http_headers: "headers", enabled_tools: "includeTools", disabled_tools: "excludeTools" },
  keysInSeconds: ["startup_timeout_sec", "tool_timeout_sec"],
  transportKeys: Object.keys({ ...stdio, ...remote }),
  lacks: [],
  hasAllowList: true,
  canExclude: (tool) => !tool.includes("*"),
};
