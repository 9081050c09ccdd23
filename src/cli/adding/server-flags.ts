import { type Command, InvalidArgumentError, Option } from "commander";
import { UserError } from "../../model/errors.ts";
import {
  guessTransport,
  narrowed,
  type RemoteServer,
  type Server,
  type StdioServer,
  type Transport,
} from "../../model/server.ts";
import {
  parseTyped,
  secretReferenceProblem,
  type Template,
  VARIABLE_NAME,
  variable,
} from "../../model/template.ts";
import { HTTP_URL } from "../../model/url.ts";
import { commandOrUrlProblem, commandWords } from "../../operations/command-or-url.ts";
import { refuseEditorSpellings } from "../../operations/editor-spellings.ts";
import { collectList } from "../options.ts";

/** The flags that describe a server. They are those of the three agents' own `mcp add`. */
export interface ServerFlags {
  readonly transport?: Transport;
  readonly env?: readonly string[];
  readonly header?: readonly string[];
  readonly url?: string;
  readonly bearerTokenEnvVar?: string;
  readonly clientId?: string;
  readonly clientSecret?: boolean;
  readonly oauthResource?: string;
  readonly callbackPort?: number;
  readonly oauthScopes?: readonly string[];
  readonly serverCwd?: string;
  readonly timeout?: number;
  readonly startupTimeout?: number;
  readonly includeTools?: readonly string[];
  readonly excludeTools?: readonly string[];
}

export const ADD_USAGE = "Write `mcpctl add <name> -- <command> [args...]` or `mcpctl add <name> <url>`.";

const SIGN_IN_FLAGS = [
  "bearerTokenEnvVar",
  "clientId",
  "clientSecret",
  "callbackPort",
  "oauthScopes",
  "oauthResource",
] as const;

const IS_VARIABLE = new RegExp(`^${VARIABLE_NAME}$`);

export const collect = (value: string, previous: readonly string[] = []): string[] => [...previous, value];

/** Agents count in different units. No real limit is under a second or a bare 1000 seconds. */
export function parseDuration(text: string): number {
  const [, digits, unit] = /^(\d+(?:\.\d+)?)(ms|s|m)?$/.exec(text) ?? [];
  const amount = Number(digits);
  if (!(amount > 0)) throw new InvalidArgumentError("Give a time such as 30s, 2m or 30000.");
  return Math.ceil(amount * ({ ms: 1, s: 1000, m: 60_000 }[unit ?? (amount < 1000 ? "s" : "ms")] ?? 1));
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("Give a port up to 65535.");
  return Number(text);
}

/** No agent matches a pattern in its list of allowed tools, so one would hide them all. */
function collectToolNames(text: string, previous?: readonly string[]): string[] {
  if (text.includes("*")) throw new InvalidArgumentError("Name each tool; * works in exclusions only.");
  return collectList(text, previous);
}

export function transportOption(flags: string, description?: string): Option {
  const option = new Option(flags, description).choices(["stdio", "http", "sse"]);
  const { parseArg: choose } = option;
  // Claude Code and Cline take these spellings too.
  return option.argParser((text) => choose?.(text.replace(/^streamable(?:-h|H)ttp$/, "http"), undefined));
}

export function withServerFlags(command: Command): Command {
  return command
    .addOption(transportOption("-t, --transport <transport>", "when the target does not show it"))
    .option("-e, --env <KEY=value>", "set a variable; a bare KEY forwards it", collect)
    .option("-H, --header <header>", 'send a header, as "Name: value"', collect)
    .option("--url <url>", "the URL of a remote server")
    .option("--bearer-token-env-var <VAR>", "send this variable as a bearer token")
    .option("--client-id <id>", "a registered OAuth client")
    .option("--client-secret", "store its secret, from a prompt or MCP_CLIENT_SECRET")
    .option("--callback-port <port>", "the port of the OAuth redirect", parsePort)
    .option("--oauth-scopes <scopes>", "the OAuth scopes to ask for", collectList)
    .option("--oauth-resource <resource>", "the OAuth resource to ask for")
    .option("--server-cwd <directory>", "where the server starts")
    .option("--timeout <time>", "limit of a tool call: 30s, 2m or 30000", parseDuration)
    .option("--startup-timeout <time>", "limit of the start, where an agent has one", parseDuration)
    .option("--include-tools <tools>", "offer only these tools", collectToolNames)
    .option("--exclude-tools <tools>", "hide these tools", collectList);
}

export function parseValue(text: string): Template {
  const value = parseTyped(text);
  const problem = secretReferenceProblem(value);
  if (problem) throw new UserError("invalid-name", problem, "For example: '${secret:API_KEY}'");
  return value;
}

export function parseVariable(text: string): [string, Template] {
  const [, key = "", value] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  // The value is never quoted back: it may be a secret.
  if (value === undefined ? !IS_VARIABLE.test(key) : !/^\S+$/.test(key)) {
    throw new UserError(
      "usage",
      "--env takes KEY=value, or the name of a variable to forward",
      "For example: -e MODE=fast",
    );
  }
  return [key, value === undefined ? [variable(key)] : parseValue(value)];
}

export function parseHeader(text: string): [string, Template] {
  const [, name, value = ""] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:[ \t]*([^\r\n\0]*?)[ \t]*$/.exec(text) ?? [];
  if (!name)
    throw new UserError(
      "usage",
      '--header takes "Name: value" on one line',
      'For example: -H "X-Team: core"',
    );
  if (/^(?:Bearer|Basic|Token)$/i.test(value)) {
    const hint = "Your shell may have expanded an unset variable. Use single quotes: 'Bearer ${TOKEN}'.";
    throw new UserError("usage", `the header ${name} holds no credential`, hint);
  }
  return [name, parseValue(value)];
}

function refuseFlags(
  flags: ServerFlags,
  keys: readonly (keyof ServerFlags)[],
  kind: string,
  hint = "If it is the server's own flag, put it after --.",
): void {
  const key = keys.find((candidate) => flags[candidate] !== undefined);
  const flag = key?.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  if (flag) throw new UserError("usage", `--${flag} does not apply to ${kind}`, hint);
}

function limitsOf(
  flags: ServerFlags,
): Pick<Server, "toolTimeoutMs" | "startupTimeoutMs" | "includeTools" | "excludeTools"> {
  const { timeout: toolTimeoutMs, startupTimeout: startupTimeoutMs, includeTools, excludeTools = [] } = flags;
  return { toolTimeoutMs, startupTimeoutMs, includeTools, excludeTools: [...new Set(excludeTools)] };
}

/** `base` with the flags laid over it. */
export function stdioServer(
  base: Pick<StdioServer, "command" | "args"> & Partial<StdioServer>,
  flags: ServerFlags,
): StdioServer {
  refuseFlags(flags, ["header", "url", ...SIGN_IN_FLAGS], "a command");
  return {
    ...base,
    ...limitsOf(flags),
    transport: "stdio",
    env: new Map([...(base.env ?? []), ...(flags.env ?? []).map(parseVariable)]),
    cwd: flags.serverCwd ? parseValue(flags.serverCwd) : undefined,
    toolTimeoutMs: flags.timeout ?? base.toolTimeoutMs,
  };
}

function remoteServer(url: string, transport: RemoteServer["transport"], flags: ServerFlags): RemoteServer {
  refuseFlags(flags, ["env", "serverCwd"], "a URL");
  const given = (flags.header ?? []).map(parseHeader);
  const bearer = flags.bearerTokenEnvVar;
  if (bearer !== undefined && !IS_VARIABLE.test(bearer)) {
    throw new UserError(
      "usage",
      "--bearer-token-env-var takes a variable's name, not the token",
      "For example: GITHUB_TOKEN",
    );
  }
  if (bearer) given.push(["Authorization", ["Bearer ", variable(bearer)]]);
  const headers = new Map(given);
  if (new Set(given.map(([name]) => name.toLowerCase())).size < given.length)
    throw new UserError("usage", "a header is given twice", "Give each once; their names ignore case.");
  const { clientId, callbackPort, oauthScopes: scopes, oauthResource: resource } = flags;
  if (flags.clientSecret && !clientId)
    throw new UserError(
      "usage",
      "--client-secret needs --client-id",
      "Give the client that the secret belongs to.",
    );
  // No agent can read the secret store, so only mcpctl can log in as that client.
  const sharedLogin = flags.clientSecret || undefined;
  const oauth = { clientId, callbackPort, scopes, resource };
  return { transport, url: parseValue(url), headers, oauth, sharedLogin, ...limitsOf(flags) };
}

/** A pasted server with what its author had to leave open: variables, headers and limits. */
export function filledIn(server: Server, flags: ServerFlags): Server {
  const hint = "Add the server first, then use `mcpctl set` or `mcpctl login`.";
  refuseFlags(flags, ["transport", "serverCwd", ...SIGN_IN_FLAGS], "a link or a snippet", hint);
  const limits = {
    ...narrowed(server, limitsOf(flags)),
    toolTimeoutMs: flags.timeout ?? server.toolTimeoutMs,
    startupTimeoutMs: flags.startupTimeout ?? server.startupTimeoutMs,
  };
  if (server.transport === "stdio") {
    refuseFlags(flags, ["header"], "a command", "Leave it out.");
    return { ...server, ...limits, env: new Map([...server.env, ...(flags.env ?? []).map(parseVariable)]) };
  }
  refuseFlags(flags, ["env"], "a URL", "Leave it out.");
  const given = (flags.header ?? []).map(parseHeader);
  const kept = [...server.headers].filter(([old]) =>
    given.every(([name]) => name.toLowerCase() !== old.toLowerCase()),
  );
  return { ...server, ...limits, headers: new Map([...kept, ...given]) };
}

function describedBy(target: readonly string[], flags: ServerFlags): Server {
  // As in a shell, variables may stand before the command.
  const start = target.findIndex((word) => !/^[A-Za-z_]\w*=/.test(word));
  if (start > 0)
    return describedBy(target.slice(start), {
      ...flags,
      env: [...(flags.env ?? []), ...target.slice(0, start)],
    });
  const words = target.flatMap((word, index) => (index === 0 ? commandWords(word) : word));
  const [first, ...args] = flags.url === undefined ? words : [flags.url, ...words];
  if (!first) throw new UserError("usage", "the server needs a command or a URL", ADD_USAGE);
  const isUrl = flags.url !== undefined || HTTP_URL.test(first);
  const transport = flags.transport ?? (isUrl ? guessTransport(first) : "stdio");
  if (transport === "stdio" && isUrl)
    throw new UserError("usage", "a URL is not a command", "Leave out --transport stdio.");
  if (transport === "stdio")
    return stdioServer({ command: parseValue(first), args: args.map(parseValue) }, flags);
  if (args.length > 0)
    throw new UserError("usage", "a remote server takes one URL and no arguments", ADD_USAGE);
  return remoteServer(first, transport, flags);
}

/** The flags' texts that may hold references. */
export function typedValues({ env = [], header = [], url = "", serverCwd = "" }: ServerFlags): string[] {
  return [...env, ...header, url, serverCwd];
}

/** The server that a command line describes. `target` is a command with its arguments, or a URL. */
export function serverFromFlags(target: readonly string[], flags: ServerFlags): Server {
  refuseEditorSpellings(target.flatMap(commandWords), typedValues(flags));
  const server = describedBy(target, flags);
  const problem = commandOrUrlProblem(server);
  if (problem) throw new UserError("usage", problem, ADD_USAGE);
  return server;
}
