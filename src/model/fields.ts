import { containerVariables, withoutVariables } from "./runners/forwarding.ts";
import { OAUTH_ADDRESSES, oauthAddresses, type Server } from "./server.ts";
import { type Template, variable } from "./template.ts";

export interface Field {
  readonly value: unknown;
  /** Equal for two values exactly when they mean the same. */
  readonly meaning: string;
  /** The server does not spell it out: `docker run -e NAME` implies `env.NAME`. */
  readonly isImplied?: boolean;
}

/** A server as the units that merge on their own: `command`, `env.X`, `excludeTools.x` and so on. */
export type Fields = ReadonlyMap<string, Field>;

export const EXCLUDED_TOOL = "excludeTools.";

export function isRestriction(field: string): boolean {
  return field === "includeTools" || field.startsWith(EXCLUDED_TOOL);
}

/** Whether a field decides what is started or contacted, as timeouts and the tool filter do not. */
export function isLaunchField(field: string): boolean {
  return !isRestriction(field) && !field.endsWith("TimeoutMs");
}

/** Equal for two servers exactly when they start or contact the same. */
export function launchOf(fields: Fields): string {
  const launch = [...fields].filter(([key]) => isLaunchField(key));
  return JSON.stringify(launch.map(([key, { meaning }]) => `${key}=${meaning}`).sort());
}

const known = new WeakMap<Server, Fields>();

export function toFields(server: Server): Fields {
  const fields = known.get(server) ?? split(server);
  known.set(server, fields);
  return fields;
}

function split(server: Server): Fields {
  const fields = new Map<string, Field>();
  const put = (key: string, value: unknown, meaning: unknown = value): void => {
    if (value !== undefined) fields.set(key, { value, meaning: JSON.stringify(meaning) });
  };
  const putSet = (key: string, items?: readonly string[]): void =>
    put(key, items, items && [...new Set(items)].sort());

  put("transport", server.transport);
  if (server.transport === "stdio") {
    put("command", server.command);
    put("args", server.args);
    put("cwd", server.cwd);
    for (const [name, value] of server.env) put(`env.${name}`, [name, value], value);
    for (const name of containerVariables(server).filter((each) => !server.env.has(each))) {
      const value = [variable(name)];
      fields.set(`env.${name}`, { value: [name, value], meaning: JSON.stringify(value), isImplied: true });
    }
  } else {
    put("url", server.url);
    for (const [name, value] of server.headers) put(`headers.${name.toLowerCase()}`, [name, value], value);
    put("oauth.clientId", server.oauth.clientId);
    put("oauth.callbackPort", server.oauth.callbackPort);
    if (server.oauth.scopes?.length) putSet("oauth.scopes", server.oauth.scopes);
    for (const key of OAUTH_ADDRESSES) put(`oauth.${key}`, server.oauth[key] || undefined);
    put("sharedLogin", server.sharedLogin);
  }
  put("toolTimeoutMs", server.toolTimeoutMs);
  put("startupTimeoutMs", server.startupTimeoutMs);
  putSet("includeTools", server.includeTools);
  for (const tool of server.excludeTools) put(EXCLUDED_TOOL + tool, tool, true);
  return fields;
}

/** Fields that belong to the other kind of transport are left out. */
export function fromFields(fields: Fields): Server {
  const get = <T>(key: string): T => fields.get(key)?.value as T;
  const group = <T>(prefix: string): T[] =>
    [...fields.keys()].filter((key) => key.startsWith(prefix)).map(get<T>);
  const limits = {
    toolTimeoutMs: get<number | undefined>("toolTimeoutMs"),
    startupTimeoutMs: get<number | undefined>("startupTimeoutMs"),
    includeTools: get<string[] | undefined>("includeTools"),
    excludeTools: group<string>(EXCLUDED_TOOL),
  };
  const transport = get<Server["transport"]>("transport");
  if (transport === "stdio") {
    const env = new Map(group<[string, Template]>("env."));
    const server: Server = {
      transport,
      command: get("command"),
      args: get("args"),
      cwd: get("cwd"),
      env,
      ...limits,
    };
    const implied = [...env.keys()].filter((name) => fields.get(`env.${name}`)?.isImplied);
    // Merged arguments may no longer imply a variable, and then it is spelled out.
    return withoutVariables(
      server,
      implied.filter((name) => containerVariables(server).includes(name)),
    );
  }
  return {
    transport,
    url: get("url"),
    headers: new Map(group<[string, Template]>("headers.")),
    oauth: {
      clientId: get("oauth.clientId"),
      scopes: get("oauth.scopes"),
      callbackPort: get("oauth.callbackPort"),
      ...oauthAddresses((key) => get(`oauth.${key}`)),
    },
    sharedLogin: get("sharedLogin"),
    ...limits,
  };
}

export function differingFields(a: Fields, b: Fields): string[] {
  const differing: string[] = [];
  // A sync compares every entry, and `for…of` would make a pair of each key and field.
  a.forEach(({ meaning }, key) => {
    if (b.get(key)?.meaning !== meaning) differing.push(key);
  });
  b.forEach((_field, key) => {
    if (!a.has(key)) differing.push(key);
  });
  return differing;
}

/** `wanted`, in the order and spelling of `existing` wherever the two mean the same. */
export function spelledLike(existing: Fields, wanted: Fields): Fields {
  const fields = new Map<string, Field>();
  for (const key of [...existing.keys(), ...wanted.keys()]) {
    const [old, field] = [existing.get(key), wanted.get(key)];
    if (field) fields.set(key, old?.meaning === field.meaning ? old : field);
  }
  return fields;
}
