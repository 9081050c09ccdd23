import { commandLineOf } from "./runners/words.ts";
import { findSecrets, flagBefore, masker } from "./secrets.ts";
import { isInstalled, labelOf, OAUTH_ADDRESSES, type Server, type Slot, slotsOf } from "./server.ts";
import { findSuspects } from "./suspects.ts";
import { formatTemplate, render } from "./template.ts";

export interface LiteralSecret extends Slot {
  readonly secret: string;
}

interface LabelledText extends Slot {
  readonly text: string;
  /** The variable, header or flag that the value belongs to. */
  readonly name?: string;
}

function textsOf(server: Server): LabelledText[] {
  const { command, args = [] } = server.transport === "stdio" ? commandLineOf(server) : {};
  return slotsOf(server).map((template) => ({
    ...template,
    text: formatTemplate(template.value),
    name: template.field === "args" ? flagBefore(args, Number(template.key), command) : template.key,
  }));
}

/** The credentials that a server holds as text, and where. */
export function literalSecretsOf(server: Server): LiteralSecret[] {
  return textsOf(server).flatMap(({ text, name, ...template }) =>
    findSecrets(text, name).map((secret) => ({ ...template, secret })),
  );
}

/** All in a server that must stay off the screen, and where. */
export function suspectsBySlot(server: Server): LiteralSecret[] {
  return textsOf(server).flatMap(({ text, name, field, key, value }) => {
    // A reference cuts a URL in two, and the shape of the whole is what gives its user name away.
    const texts = new Set([text, render(value, () => "*")]);
    return [...texts]
      .flatMap((each) => findSuspects(each, name, field === "env" || field === "headers"))
      .map((secret) => ({ field, key, value, secret }));
  });
}

function suspectsOf(server: Server): string[] {
  return suspectsBySlot(server).map(({ secret }) => secret);
}

/** A path with a drive, a share or a dot before it. Its backslashes escape nothing in the shells of Windows. */
const WINDOWS_PATH = /^(?:[\w-]+=)?(?:[A-Za-z]:|\\|\.\.?)\\[^"\p{Cc}]*$/u;

function quoted(word: string): string {
  if (WINDOWS_PATH.test(word)) return /[\s']/.test(word) ? `"${word}"` : word;
  return /^[^\s"'\\]+$/.test(word) ? word : JSON.stringify(word);
}

/** Each setting of a server as text that is safe to show, keyed as merge fields are. `hidden` is masked too. */
export function describeServer(server: Server, hidden: readonly string[] = []): Map<string, string> {
  const mask = masker([...suspectsOf(server), ...hidden]);
  const shown = new Map<string, string>([["transport", server.transport]]);
  const put = (key: string, value: string | number | undefined): void => {
    if (value !== undefined && value !== "") shown.set(key, String(value));
  };
  for (const template of slotsOf(server)) {
    const text = mask(formatTemplate(template.value));
    if (template.field !== "args") shown.set(labelOf(template), text);
    else shown.set("args", shown.has("args") ? `${shown.get("args")} ${quoted(text)}` : quoted(text));
  }
  if (server.transport !== "stdio") {
    put("oauth.clientId", server.oauth.clientId);
    put("oauth.scopes", server.oauth.scopes?.join(" "));
    put("oauth.callbackPort", server.oauth.callbackPort);
    for (const key of OAUTH_ADDRESSES) {
      const address = server.oauth[key] ?? "";
      put(`oauth.${key}`, masker(findSecrets(address))(address));
    }
    put("sharedLogin", server.sharedLogin && "yes");
  }
  if (isInstalled(server)) put("installed", "yes");
  put("repairs", server.repairs && "yes");
  put("toolTimeoutMs", server.toolTimeoutMs);
  put("startupTimeoutMs", server.startupTimeoutMs);
  put("includeTools", server.includeTools && (server.includeTools.join(", ") || "(none)"));
  put("excludeTools", server.excludeTools.join(", "));
  return shown;
}

/** The command line or URL, safe to show. */
export function describeTarget(server: Server, hidden: readonly string[] = []): string {
  const mask = masker([...suspectsOf(server), ...hidden]);
  if (server.transport !== "stdio") return mask(formatTemplate(server.url));
  return [server.command, ...server.args].map((word) => quoted(mask(formatTemplate(word)))).join(" ");
}
