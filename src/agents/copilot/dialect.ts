import { compact, type DataObject, valueAt } from "../../model/json.ts";
import type { OAuthSettings, Server } from "../../model/server.ts";
import { formatTemplate } from "../../model/template.ts";
import { withPlainForwarding, withQuietForwarding } from "../claude/bridge-variables.ts";
import type { DecodedEntry, Dialect } from "../dialect.ts";
import * as field from "../schema.ts";
import { asRead, escaped } from "./text.ts";

const OAUTH = {
  oauthClientId: field.text,
  oauthScopes: field.texts,
  auth: field.table({ redirectPort: field.port }),
  // Claude's spelling, which Copilot converts.
  oauth: field.table({ clientId: field.text, callbackPort: field.port }),
};

const isHttpUrl = (text: string): boolean => /^https?:/i.test(text) && URL.canParse(text);

function readOAuth(entry: field.Shaped<typeof OAUTH>): OAuthSettings {
  return {
    clientId: entry.oauthClientId ?? entry.oauth?.clientId,
    callbackPort: entry.auth?.redirectPort ?? entry.oauth?.callbackPort,
    scopes: entry.oauthScopes,
  };
}

function writeOAuth({ clientId, callbackPort, scopes }: OAuthSettings): DataObject {
  return compact({
    oauthClientId: clientId,
    oauthScopes: field.unlessEmpty(scopes),
    auth: callbackPort === undefined ? undefined : { redirectPort: callbackPort },
  });
}

function refined(decoded: DecodedEntry, raw: DataObject): DecodedEntry {
  if (!decoded.server) return decoded;
  const { includeTools } = decoded.server;
  const server = {
    ...asRead(decoded.server),
    includeTools: includeTools?.includes("*") ? undefined : includeTools,
  };
  if (server.transport === "stdio") return { ...decoded, server: withPlainForwarding(server) };
  if (!isHttpUrl(raw.url as string))
    return field.invalid('"url" must be a URL before its references are filled in', "url");
  // Copilot does not fall back from one transport to the other, whatever the URL looks like.
  const transport = valueAt(raw, ["type"]) === "sse" ? "sse" : "http";
  return (
    field.mismatchIn(OAUTH, raw) ?? { ...decoded, server: { ...server, transport, oauth: readOAuth(raw) } }
  );
}

export function limitation(server: Server): string | undefined {
  return server.transport === "stdio" || isHttpUrl(formatTemplate(server.url))
    ? undefined
    : "checks a URL before it fills in references";
}

export function refineDialect(declared: Dialect): Dialect {
  return {
    ...declared,
    decode: field.decoder({}, (_entry, raw) => refined(declared.decode(raw), raw)),
    encode: (server) =>
      server.transport === "stdio"
        ? declared.encode(escaped(withQuietForwarding(server)))
        : { ...declared.encode(escaped(server)), ...writeOAuth(server.oauth) },
    ownVariableBecomes: "its value",
    knownKeys: [...declared.knownKeys, ...Object.keys(OAUTH)],
    transportKeys: [...declared.transportKeys, ...Object.keys(OAUTH)],
    // In a snippet, "tools" is as often a list of another kind.
    spellings: {},
  };
}
