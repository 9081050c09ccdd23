import { findSecrets } from "./secrets.ts";
import {
  narrowed,
  OAUTH_ADDRESS_OPTIONS,
  OAUTH_ADDRESSES,
  type OAuthSettings,
  oauthAddresses,
  type Server,
  type StdioServer,
  variablesOf,
} from "./server.ts";
import {
  isSecret,
  joinParts,
  parseTemplate,
  plainText,
  render,
  SECRET_NAME,
  soleVariable,
  type Template,
  template,
  VARIABLE_NAME,
  variable,
} from "./template.ts";

/*
 * The launcher's entry: a Server rewritten as a stdio Server that starts `mcpctl run`, and back.
 * Variables, headers and URLs that hold a secret travel in the entry's environment, because other
 * users of a machine can read command lines.
 */

const ENV_PREFIX = "MCPCTL_ENV_";
const HEADER_PREFIX = "MCPCTL_HEADER_";
const URL_KEY = "MCPCTL_URL";

/** Keys that may keep their name. The rest could steer the launcher's own process, or be dropped. */
const STEERS_A_PROCESS =
  /^(?:PATH|HOME|USERPROFILE|(?:BASH_)?ENV|CLASSPATH)$|^_?(?:MCPCTL|NODE|FORCE_NODE|ELECTRON|LD|DYLD|XDG|DBUS|JAVA|DOTNET|CORECLR|OPENSSL)_|^(?:PYTHON|RUBY|PERL)/i;

/** What the launcher needs to connect as the agent would. Codex withholds proxies, and Gemini certificates. */
const NETWORK_VARIABLES = [
  ...["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"],
  "NODE_EXTRA_CA_CERTS",
];

const ESCAPE = "\\{\\{([${])\\}\\}";
const ESCAPES = new RegExp(ESCAPE, "g");
const PLACEHOLDER = new RegExp(
  `${ESCAPE}|\\{\\{secret:(${SECRET_NAME})\\}\\}|\\{\\{(${VARIABLE_NAME})(?::-((?:\\{\\{[\${]\\}\\}|[^{}])*))?\\}\\}`,
  "g",
);

function parsePlaceholders(text: string): Template {
  return parseTemplate(text, PLACEHOLDER, ([, escaped, secret, name = "", fallback]) =>
    secret ? { secret } : (escaped ?? variable(name, fallback?.replace(ESCAPES, "$1"))),
  );
}

/** `{{VAR}}`, `{{VAR:-default}}` and `{{secret:NAME}}`; `{{$}}` and `{{{}}` are those characters. */
function formatPlaceholders(value: Template): string {
  return render(
    value,
    (reference) => {
      if (isSecret(reference)) return `{{secret:${reference.secret}}}`;
      const fallback = reference.fallback?.replace(/[${]/g, "{{$&}}");
      return `{{${reference.variable}${fallback === undefined ? "" : `:-${fallback}`}}}`;
    },
    // OpenCode would replace `{env:…}` and `{file:…}`.
    (text) => text.replace(/\$|\{(?=[{$]|env:|file:|$)/g, "{{$&}}"),
  );
}

export function isLauncherKey(key: string): boolean {
  return key.startsWith(ENV_PREFIX) || key.startsWith(HEADER_PREFIX) || key === URL_KEY;
}

export interface LauncherOptions {
  /** The words that start mcpctl. */
  readonly program: readonly string[];
  /** Whether the agent must be told to pass on each variable that the launcher reads. */
  readonly forwardVariables: boolean;
  /** The parts of the tool filter that the agent cannot apply itself. */
  readonly filtersIncluded: boolean;
  readonly filtersExcluded: (tool: string) => boolean;
}

export function toLauncherEntry(server: Server, options: LauncherOptions): StdioServer {
  const words = [...options.program, "run"];
  const env = new Map<string, Template>();
  const escaped = (text: string): string => formatPlaceholders(template(text));
  const carry = (key: string, value: Template): void =>
    void env.set(key, template(formatPlaceholders(value)));
  const needed = new Set(variablesOf(server));

  if (server.repairs) words.push("--repair");
  const included = options.filtersIncluded ? server.includeTools : undefined;
  if (included?.length === 0) words.push("--no-tools");
  for (const tool of included ?? []) words.push("--include-tool", escaped(tool));
  for (const tool of server.excludeTools.filter(options.filtersExcluded)) {
    words.push("--exclude-tool", escaped(tool));
  }

  if (server.transport === "stdio") {
    if (server.installed) words.push("--installed");
    if (server.cwd) words.push("--cwd", formatPlaceholders(server.cwd));
    words.push("--", ...[server.command, ...server.args].map(formatPlaceholders));
    for (const [key, value] of server.env) {
      const keepsName = !/\$|\{(?:env|file):/.test(plainText(value) ?? "$") && !needed.has(key);
      if (keepsName && !STEERS_A_PROCESS.test(key)) env.set(key, value);
      else carry(ENV_PREFIX + key, value);
    }
  } else {
    const { clientId, scopes = [], callbackPort } = server.oauth;
    for (const name of NETWORK_VARIABLES) needed.add(name);
    words.push("--transport", server.transport);
    if (findSecrets(formatPlaceholders(server.url)).length > 0) carry(URL_KEY, server.url);
    else words.push("--url", formatPlaceholders(server.url));
    if (server.sharedLogin) words.push("--login");
    if (clientId !== undefined) words.push("--client-id", escaped(clientId));
    if (callbackPort !== undefined) words.push("--callback-port", String(callbackPort));
    for (const scope of scopes) words.push("--oauth-scope", escaped(scope));
    for (const key of OAUTH_ADDRESSES) {
      const address = server.oauth[key];
      if (address) words.push(OAUTH_ADDRESS_OPTIONS[key], escaped(address));
    }
    for (const [index, [name, value]] of [...server.headers].entries()) {
      carry(`${HEADER_PREFIX}${index + 1}`, template(`${name}: `, ...value));
    }
  }
  if (options.forwardVariables) for (const name of needed) env.set(name, [variable(name)]);

  const [command = [], ...args] = words.map((word) => template(word));
  return {
    transport: "stdio",
    command,
    args,
    env,
    toolTimeoutMs: server.toolTimeoutMs,
    startupTimeoutMs: server.startupTimeoutMs,
    includeTools: options.filtersIncluded ? undefined : server.includeTools,
    excludeTools: server.excludeTools.filter((tool) => !options.filtersExcluded(tool)),
  };
}

const SWITCHES = ["--repair", "--no-tools", "--login", "--installed"];
const STDIO_OPTIONS = ["--repair", "--no-tools", "--include-tool", "--exclude-tool", "--cwd", "--installed"];
const REMOTE_OPTIONS = [
  ...["--repair", "--no-tools", "--include-tool", "--exclude-tool", "--transport", "--url"],
  ...["--login", "--client-id", "--callback-port", "--oauth-scope"],
  ...Object.values(OAUTH_ADDRESS_OPTIONS),
];

/** Words that the agent has already parsed may hold its references as well as our placeholders. */
function readPlaceholders(word: Template): Template {
  return joinParts(word.flatMap((part) => (typeof part === "string" ? parsePlaceholders(part) : [part])));
}

/**
 * Reads what follows `mcpctl run`, with the launcher's keys in `env`. Other keys are ignored.
 * Returns what is wrong, as text, when the words describe no server.
 */
export function parseLauncherArguments(
  words: readonly Template[],
  env: ReadonlyMap<string, Template>,
): Server | string {
  const given = new Map<string, Template[]>();
  const rest = words.map(readPlaceholders);
  for (let word = rest.shift(); word && plainText(word) !== "--"; word = rest.shift()) {
    const option = plainText(word) ?? "";
    if (!option.startsWith("-")) return 'the command needs "--" before it';
    const value = SWITCHES.includes(option) ? [] : rest.shift();
    if (!value) return `${option} needs a value`;
    given.set(option, [...(given.get(option) ?? []), value]);
  }
  const [command, ...args] = rest;
  const unknown = [...given.keys()].find((key) => !(command ? STDIO_OPTIONS : REMOTE_OPTIONS).includes(key));
  if (unknown !== undefined)
    return `"${unknown}" is not an option for a ${command ? "stdio" : "remote"} server`;

  const texts = (option: string): string[] | undefined => given.get(option)?.map((v) => plainText(v) ?? "");
  const carried = (prefix: string): [string, Template][] =>
    [...env]
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, value]) => [key.slice(prefix.length), readPlaceholders(value)]);
  const filter = {
    includeTools: given.has("--no-tools") ? [] : texts("--include-tool"),
    excludeTools: texts("--exclude-tool") ?? [],
    ...(given.has("--repair") && { repairs: true as const }),
  };
  if (command) {
    const cwd = given.get("--cwd")?.at(-1);
    const installed = given.has("--installed") || undefined;
    const variables = new Map(carried(ENV_PREFIX));
    return { transport: "stdio", command, args, cwd, env: variables, installed, ...filter };
  }

  const url = given.get("--url")?.at(-1) ?? carried(URL_KEY).find(([suffix]) => suffix === "")?.[1];
  if (!url) return 'it needs a command after "--", or --url';
  const transport = texts("--transport")?.at(-1) ?? "http";
  if (transport !== "http" && transport !== "sse") return "--transport must be http or sse";
  const headers = new Map<string, Template>();
  for (const [index, [first, ...value]] of carried(HEADER_PREFIX)) {
    const [, name, start = ""] = /^([^:]+): ?(.*)$/s.exec(typeof first === "string" ? first : "") ?? [];
    if (!name) return `${HEADER_PREFIX}${index} must look like "Name: value"`;
    headers.set(name, template(start, ...value));
  }
  const port = texts("--callback-port")?.at(-1);
  if (port !== undefined && !/^\d+$/.test(port)) return "--callback-port must be a number";
  const oauth: OAuthSettings = {
    clientId: texts("--client-id")?.at(-1),
    scopes: texts("--oauth-scope"),
    callbackPort: port === undefined ? undefined : Number(port),
    ...oauthAddresses((key) => texts(OAUTH_ADDRESS_OPTIONS[key])?.at(-1)),
  };
  return { transport, url, headers, oauth, sharedLogin: given.has("--login") || undefined, ...filter };
}

const MCPCTL = /(?:^|[\\/])mcpctl(?:\.(?:cjs|cmd|CMD))?$/;
const RUNTIME = /(?:node(?:js)?[\d.]*|bun)(?:\.exe)?$/i;

/** Splits an entry that starts mcpctl into the words that name the program and its arguments. */
export function mcpctlInvocation(server: Server): { program: string[]; args: Template[] } | undefined {
  if (server.transport !== "stdio") return undefined;
  const command = plainText(server.command) ?? "";
  if (MCPCTL.test(command)) return { program: [command], args: [...server.args] };
  const script = plainText(server.args[0] ?? []) ?? "";
  const isRunByNode = MCPCTL.test(script) && RUNTIME.test(command);
  return isRunByNode ? { program: [command, script], args: server.args.slice(1) } : undefined;
}

/** The entry with other words for mcpctl, if it starts that. */
export function withProgram(server: Server, program: readonly string[]): Server {
  const invocation = mcpctlInvocation(server);
  if (!invocation || server.transport !== "stdio") return server;
  const [command = [], ...words] = program.map((word) => template(word));
  return { ...server, command, args: [...words, ...invocation.args] };
}

/** The server behind a launcher entry, what is wrong with the entry, or undefined for any other entry. */
export function fromLauncherEntry(entry: Server): Server | string | undefined {
  const words = mcpctlInvocation(entry)?.args;
  if (entry.transport !== "stdio" || !words?.[0] || plainText(words[0]) !== "run") return undefined;
  const inner = parseLauncherArguments(words.slice(1), entry.env);
  if (typeof inner === "string") return inner;

  const limits = {
    toolTimeoutMs: entry.toolTimeoutMs,
    startupTimeoutMs: entry.startupTimeoutMs,
    ...narrowed(inner, entry),
  };
  if (inner.transport !== "stdio") return { ...inner, ...limits };
  const needed = new Set(variablesOf(inner));
  const inherited = [...entry.env].filter(
    ([key, value]) => !isLauncherKey(key) && !(needed.has(key) && soleVariable(value) === key),
  );
  return { ...inner, ...limits, cwd: inner.cwd ?? entry.cwd, env: new Map([...inherited, ...inner.env]) };
}
