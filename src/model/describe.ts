import { findSecrets, flagBefore, maskSecrets } from "./secrets.ts";
import { type LabelledTemplate, labelOf, type Server, templatesOf } from "./server.ts";
import { formatTemplate } from "./template.ts";

export interface LiteralSecret extends LabelledTemplate {
  readonly secret: string;
}

/** The credentials that a server holds as text, and where. */
export function literalSecretsOf(server: Server): LiteralSecret[] {
  const args = server.transport === "stdio" ? server.args.map(formatTemplate) : [];
  return templatesOf(server).flatMap((place) => {
    const name = place.field === "args" ? flagBefore(args, Number(place.key)) : place.key;
    return findSecrets(formatTemplate(place.value), name).map((secret) => ({ ...place, secret }));
  });
}

function quoted(word: string): string {
  return /^[^\s"'\\]+$/.test(word) ? word : JSON.stringify(word);
}

/** Each setting of a server as text that is safe to show, keyed as merge fields are. */
export function describeServer(server: Server): Map<string, string> {
  const secrets = literalSecretsOf(server).map(({ secret }) => secret);
  const shown = new Map<string, string>([["transport", server.transport]]);
  const put = (key: string, value: string | number | undefined): void => {
    if (value !== undefined && value !== "") shown.set(key, String(value));
  };
  for (const place of templatesOf(server)) {
    const text = maskSecrets(formatTemplate(place.value), secrets);
    if (place.field !== "args") shown.set(labelOf(place), text);
    else shown.set("args", shown.has("args") ? `${shown.get("args")} ${quoted(text)}` : quoted(text));
  }
  if (server.transport !== "stdio") {
    put("oauth.clientId", server.oauth.clientId);
    put("oauth.scopes", server.oauth.scopes?.join(" "));
    put("oauth.callbackPort", server.oauth.callbackPort);
    put("sharedLogin", server.sharedLogin && "yes");
  }
  put("toolTimeoutMs", server.toolTimeoutMs);
  put("startupTimeoutMs", server.startupTimeoutMs);
  put("includeTools", server.includeTools && (server.includeTools.join(", ") || "(none)"));
  put("excludeTools", server.excludeTools.join(", "));
  return shown;
}

/** The command line or URL, safe to show. */
export function describeTarget(server: Server): string {
  const shown = describeServer(server);
  return shown.get("url") ?? [quoted(shown.get("command") ?? ""), shown.get("args") ?? []].flat().join(" ");
}
