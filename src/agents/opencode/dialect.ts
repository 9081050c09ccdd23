import * as z from "zod/mini";
import { compact, type DataObject, isObject, objectAt, type Value, valueAt } from "../../model/json.ts";
import type { OAuthSettings, Server } from "../../model/server.ts";
import type { DecodedEntry, Dialect } from "../dialect.ts";
import type { DialectDeclaration } from "../kit/declaration.ts";
import * as field from "../schema.ts";
import { mangledVariables, ownSubstitution } from "./substitutions.ts";

export const KEYS = { command: "command", args: "args", env: "environment", headers: "headers" };

/** What OpenCode and Kilo share. The kit sees `command` split into `command` and `args`. */
export const SHARED_DIALECT: DialectDeclaration = {
  keys: KEYS,
  transports: {
    stdio: { types: ["local"] },
    http: { urlKey: "url", types: ["remote"] },
    sse: { urlKey: "url", types: ["remote"] },
  },
  triesBothTransports: true,
  references: {
    forms: ["{env:NAME}"],
    fields: ["command", "args", "env", "cwd", "url", "headers"],
    whenUnset: "empty",
  },
  toolTimeout: { key: "timeout", unit: "milliseconds" },
  offSwitch: "enabled",
};

const SHAPE = {
  command: field.kind("a list of the program and its arguments", () => z.array(z.string())),
  oauth: field.kind("a table, or false", () => z.union([z.literal(false), field.anyObject()])),
};

const OAUTH_SHAPE = {
  clientId: field.text,
  clientSecret: field.text,
  scope: field.text,
  callbackPort: field.port,
  redirectUri: field.text,
};

const OWN_OAUTH_KEYS = ["oauth.clientSecret", "oauth.authServerMetadataUrl"];

function withKeys(table: DataObject, respell: (key: string) => string): DataObject {
  return Object.fromEntries(Object.entries(table).map(([key, value]) => [respell(key), value]));
}

/** An entry as it is spelled directly under `mcp`, where both versions of OpenCode and Kilo read it. */
function inFlatSpelling(raw: DataObject): DataObject {
  const camelCase = (key: string): string => key.replace(/_(.)/g, (_all, letter) => letter.toUpperCase());
  const oauth = isObject(raw.oauth) ? withKeys(raw.oauth, camelCase) : raw.oauth;
  return compact({ ...raw, oauth, timeout: isObject(raw.timeout) ? raw.timeout.execution : raw.timeout });
}

/** An entry as it is spelled under version 2's `mcp.servers`. Version 1 skips one there with a bare timeout. */
export function inNestedSpelling(raw: DataObject, previous: Value | undefined): DataObject {
  const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const oauth = isObject(raw.oauth) ? withKeys(raw.oauth, snakeCase) : raw.oauth;
  const ms = raw.timeout;
  const timeout =
    typeof ms === "number" ? { ...objectAt(previous, ["timeout"]), catalog: ms, execution: ms } : ms;
  return compact({ ...raw, oauth, timeout });
}

function readOAuth(table: field.Shaped<typeof OAUTH_SHAPE>): OAuthSettings {
  const { clientId, scope, callbackPort, redirectUri } = table;
  return { clientId, scopes: scope?.match(/\S+/g) ?? undefined, callbackPort, callbackUrl: redirectUri };
}

function writeOAuth({ clientId, scopes, callbackPort, callbackUrl }: OAuthSettings): DataObject | undefined {
  const scope = scopes?.join(" ") || undefined;
  return field.unlessEmpty(compact({ clientId, scope, callbackPort, redirectUri: callbackUrl }));
}

function decode(declared: Dialect, given: DataObject): DecodedEntry {
  const raw = inFlatSpelling(given);
  const oauth = objectAt(raw, ["oauth"]);
  const [command, ...args] = (raw.command as string[] | undefined) ?? [];
  const decoded =
    field.mismatchIn(OAUTH_SHAPE, oauth, ["oauth"]) ?? declared.decode(compact({ ...raw, command, args }));
  const { server } = decoded;
  if (!server) return decoded;
  return {
    server: server.transport === "stdio" ? server : { ...server, oauth: readOAuth(oauth) },
    agentOnlyReason: field.agentOnlyKeyReason(raw, OWN_OAUTH_KEYS) ?? ownSubstitution(server, raw.oauth),
  };
}

function encode(declared: Dialect, server: Server): DataObject {
  const raw = declared.encode(server);
  if (server.transport !== "stdio") return compact({ ...raw, oauth: writeOAuth(server.oauth) });
  const command = [raw.command, valueAt(raw, ["args"]) ?? []].flat() as string[];
  return compact({ ...raw, command, args: undefined });
}

/** Completes the kit's dialect with one list for the command line, OAuth, and `{file:…}`. */
export function refineDialect(declared: Dialect): Dialect {
  const ownKeys = (keys: readonly string[]): string[] => [...keys.filter((key) => key !== "args"), "oauth"];
  return {
    ...declared,
    decode: field.decoder(SHAPE, (_entry, raw) => decode(declared, raw)),
    encode: (server) => encode(declared, server),
    explainLoss: (lost) =>
      lost === "a value" ? "would replace a literal {env:…} or {file:…}" : declared.explainLoss(lost),
    mangledVariables,
    manglingEffect: "would misread the quote, backslash or line break",
    redirectUri: (port) => `http://127.0.0.1:${port}/mcp/oauth/callback`,
    knownKeys: ownKeys(declared.knownKeys),
    transportKeys: ownKeys(declared.transportKeys),
  };
}
