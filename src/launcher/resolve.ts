import { isBareBridge, withoutUnsetForwarding } from "../bridge/registration.ts";
import { mergeVariables } from "../model/environment.ts";
import { UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import type { Launch, RemoteLaunch, StdioLaunch } from "../model/launch.ts";
import { isLauncherKey, withProgram } from "../model/launcher-entry.ts";
import { findSecrets } from "../model/secrets.ts";
import {
  isLeftToServer,
  type RemoteServer,
  referencesOf,
  type Server,
  type StdioServer,
} from "../model/server.ts";
import {
  formatTemplate,
  isSecret,
  isVariable,
  type Part,
  render,
  type Template,
  template,
} from "../model/template.ts";
import { isHttpUrl } from "../model/url.ts";
import { pathsOf } from "../system/directories.ts";
import { absoluteProgram } from "../system/own-program.ts";

export interface Resolved<T extends Launch> {
  readonly launch: T;
  /** The values that no output may show. */
  readonly secrets: readonly string[];
}

type Expand = (value: Template) => string;

async function readSecrets(host: Host, names: ReadonlySet<string>): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  if (names.size === 0) return values;
  const { openSecretStore } = await import("../credentials/secret-store.ts");
  const store = await openSecretStore(host);
  for (const name of names) {
    const value = await store.get(name);
    if (value === undefined) {
      throw new UserError(
        "unset-reference",
        `the secret ${name} is not set`,
        `Run \`mcpctl secret set ${name}\`.`,
      );
    }
    values.set(name, value);
  }
  return values;
}

function stdioLaunch(host: Host, server: StdioServer, expand: Expand): StdioLaunch {
  const inherited = Object.entries(host.env).filter(([key]) => !isLauncherKey(key));
  const own = Array.from(server.env, ([key, value]) => [key, expand(value)]);
  const command = expand(server.command);
  if (command === "") throw new UserError("invalid-entry", "the command is empty");
  return {
    transport: "stdio",
    command,
    args: server.args.map(expand),
    env: mergeVariables(host, Object.fromEntries(inherited), Object.fromEntries(own)),
    cwd: pathsOf(host).resolve(host.cwd, expand(server.cwd ?? [])),
  };
}

function remoteLaunch(server: RemoteServer, expand: Expand): RemoteLaunch {
  const url = expand(server.url);
  if (!isHttpUrl(url)) {
    throw new UserError("invalid-entry", `${formatTemplate(server.url)} does not give an http or https URL`);
  }
  const headers = Array.from(server.headers, ([name, value]) => [name, expand(value).trim()] as const);
  for (const [name, value] of headers) {
    if (/[^\t\x20-\x7e\x80-\xff]/.test(value)) {
      throw new UserError(
        "invalid-entry",
        `the header ${name} holds a line break or another character that HTTP forbids`,
      );
    }
  }
  return { transport: server.transport, url, headers: Object.fromEntries(headers) };
}

function withOwnVariablesAsText(server: StdioServer, lookUp: (name: string) => string | undefined): Server {
  const isOwn = (part: Part): boolean =>
    isVariable(part) &&
    isLeftToServer(server, "args", part.variable) &&
    (lookUp(part.variable) ?? part.fallback) === undefined;
  const args = server.args.map((arg) =>
    template(...arg.map((part) => (isOwn(part) ? formatTemplate([part]) : part))),
  );
  return { ...server, args };
}

/** Fills in variables and secrets as the launcher does. Throws a `UserError` that names what is unset. */
export function resolveLaunch(host: Host, server: RemoteServer): Promise<Resolved<RemoteLaunch>>;
export function resolveLaunch(host: Host, server: Server): Promise<Resolved<Launch>>;
export async function resolveLaunch(host: Host, given: Server): Promise<Resolved<Launch>> {
  // Gemini forwards an unset variable as an empty one, so the two mean the same.
  const lookUp = (name: string): string | undefined =>
    (Object.hasOwn(host.env, name) && host.env[name]) || undefined;
  // The bridge is this very program, which the agent's PATH may lack.
  const found = isBareBridge(given) ? withProgram(given, absoluteProgram(host)) : given;
  const server =
    found.transport === "stdio"
      ? withOwnVariablesAsText(withoutUnsetForwarding(found, lookUp), lookUp)
      : found;
  const references = referencesOf(server);
  const variables = references.filter(isVariable);
  const unset = variables.filter(({ variable, fallback }) => (lookUp(variable) ?? fallback) === undefined);
  const names = [...new Set(unset.map(({ variable }) => variable))];
  if (names.length > 0) {
    const [noun, verb, object] = names.length > 1 ? ["variables", "are", "them"] : ["variable", "is", "it"];
    throw new UserError(
      "unset-reference",
      `the ${noun} ${names.join(", ")} ${verb} not set`,
      `Export ${object} before you start the agent.`,
    );
  }

  // Reaching the keychain may set a variable in this process, which the child must not inherit.
  const env = { ...host.env };
  const stored = await readSecrets(host, new Set(references.filter(isSecret).map(({ secret }) => secret)));
  const expand: Expand = (value) =>
    render(
      value,
      (part) => (isSecret(part) ? stored.get(part.secret) : (lookUp(part.variable) ?? part.fallback)) ?? "",
    );
  const secrets = [...stored.values()];
  if (server.transport === "stdio") return { launch: stdioLaunch({ ...host, env }, server, expand), secrets };

  const launch = remoteLaunch(server, expand);
  // A remote server's errors may quote the request.
  for (const { variable } of variables) secrets.push(...findSecrets(lookUp(variable) ?? "", variable));
  for (const [name, value] of Object.entries(launch.headers)) secrets.push(...findSecrets(value, name));
  return { launch, secrets: [...secrets, ...findSecrets(launch.url)] };
}
