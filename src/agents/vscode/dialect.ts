import { compact, type DataObject, isObject, objectAt, type Value } from "../../model/json.ts";
import { mcpctlInvocation } from "../../model/launcher-entry.ts";
import { type Server, variablesOf } from "../../model/server.ts";
import { formatTemplate } from "../../model/template.ts";
import type { DecodedEntry, Dialect } from "../dialect.ts";
import { unclearText } from "../kit/unclear.ts";
import { decoder, invalid } from "../schema.ts";

/** The start of each `${…}` that VS Code fills in. It leaves any other as text. */
const OWN_VARIABLE =
  /\$\{(?:(?:env|input|config|command|cwd|userHome|pathSeparator|\/|lineNumber|columnNumber|selectedText|extensionInstallFolder|exec(?:Path|InstallFolder))[:}]|workspace(?:Folder|Root)|file(?:[A-Z:}])|relativeFile)/;

/** VS Code decodes a URL, and escapes again only what cannot be sent otherwise. These escapes are lost. */
const LOST_ESCAPE = /%(?:2[14-9a-f]|3[0-9abd]|[4-6][0-9a-f]|7[0-9a-e])/gi;

/** VS Code parses a URL before it fills in variables, and takes the "${env" of `${env:URL}` for its scheme. */
const ILLEGAL_SCHEME = /^(?!\w[\w+.-]*:)[^:/?#]+:/;

/** The launcher's arguments lose a leading "~" too, so it is written as the default of a variable that nobody sets. */
const HIDDEN_TILDE = "{{MCPCTL_TILDE:-~}}";

/** The URL that VS Code asks for. A server reads a query's ",", "/", ":" and "@" the same, escaped or not. */
function urlAsSent(url: string): string {
  return url.replace(LOST_ESCAPE, (escaped, at: number) => {
    const character = decodeURIComponent(escaped);
    return url.slice(0, at).includes("?") && ",/:@".includes(character) ? escaped : character;
  });
}

/** VS Code takes a number or a boolean for its text. `null` unsets a variable, which is judged apart. */
function valuesAsText(table: Value | undefined): Value | undefined {
  if (!isObject(table)) return table ?? undefined;
  const set = Object.entries(table).filter(([, value]) => value !== null);
  return Object.fromEntries(set.map(([key, value]) => [key, typeof value === "object" ? value : `${value}`]));
}

/** Any "type" but "stdio" and "http" leaves the choice of a command or a URL to the other keys. */
function typeOf({ type, command }: DataObject): string {
  if (type === "stdio" || type === "http") return type;
  if (command) return "stdio";
  return type === "sse" ? type : "http";
}

/** Replaces the start of each of a launcher entry's arguments. */
function withStarts(entry: Server, from: string, to: string): Server {
  if (entry.transport !== "stdio" || !mcpctlInvocation(entry)) return entry;
  const args = entry.args.map((arg) => {
    const [first, ...rest] = arg;
    return typeof first === "string" && first.startsWith(from)
      ? [to + first.slice(from.length), ...rest]
      : arg;
  });
  return { ...entry, args };
}

function agentOnlyReason(raw: DataObject, server: Server): string | undefined {
  if (raw.sandboxEnabled) return 'it depends on "sandboxEnabled"';
  const env = server.transport === "stdio" ? Object.entries(objectAt(raw, ["env"])) : [];
  const [odd] = env.find(([key, value]) => value === null || OWN_VARIABLE.test(key)) ?? [];
  return odd ? `no other agent can say what it does with env.${odd}` : unclearText(server, OWN_VARIABLE);
}

function decode(declared: Dialect, raw: DataObject): DecodedEntry {
  const [type, { url }] = [typeOf(raw), raw];
  const decoded = declared.decode(
    compact({
      ...raw,
      type,
      url: typeof url === "string" ? urlAsSent(url) : url,
      env: valuesAsText(raw.env),
      headers: valuesAsText(raw.headers),
    }),
  );
  const { server, problem } = decoded;
  if (!server) {
    const hasTarget = typeof (type === "stdio" ? raw.command : url) === "string";
    return { problem: problem && { ...problem, sparesOthers: hasTarget } };
  }
  if (type !== "stdio" && ILLEGAL_SCHEME.test(url as string))
    return invalid('"url" must start with http:// or https://, and not with a variable', "url");
  return {
    server: withStarts(server, HIDDEN_TILDE, "~"),
    agentOnlyReason: decoded.agentOnlyReason ?? agentOnlyReason(raw, server),
  };
}

export function refineDialect(declared: Dialect): Dialect {
  return {
    ...declared,
    ownReference: OWN_VARIABLE,
    decode: decoder({}, (_entry, raw) => decode(declared, raw)),
    encode: (server, previous) => declared.encode(withStarts(server, "~", HIDDEN_TILDE), previous),
    limitation: (server, scope) =>
      server.transport !== "stdio" && formatTemplate(server.url).search(LOST_ESCAPE) >= 0
        ? "decodes the percent-escapes in a URL"
        : declared.limitation?.(server, scope),
    // VS Code expands what a variable holds, too.
    mangledVariables: (native, { env }) =>
      variablesOf(native).filter((name) => OWN_VARIABLE.test(env[name] ?? "")),
  };
}
