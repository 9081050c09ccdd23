import { unescape as percentDecoded } from "node:querystring";
import { decode, parseDocument } from "../../formats/parse.ts";
import type { Document } from "../../formats/types.ts";
import { UserError } from "../../model/errors.ts";
import { referencesOf } from "../../model/server.ts";
import { isSecret } from "../../model/template.ts";
import { listOf } from "../../model/words.ts";
import { isRefused } from "../addition.ts";
import { suggestedName } from "../suggested-name.ts";
import { isUnnamed, type Pasted, readServers } from "./index.ts";
import { withoutBadge } from "./link-forms.ts";

const ORIGIN = "link";
const STARTS_AS_JSON = /^\s*(?:\{|%(?:25)?7B)/i;

function unreadable(cause: string): UserError {
  return new UserError(
    "usage",
    `the install link ${cause}`,
    "Copy the whole link, and put it in single quotes: a shell cuts it at the first &.",
  );
}

/** The link's `name`, `config` and `inputs`. VS Code's own scheme has the entry as its whole query. */
function parametersOf(link: string): URLSearchParams {
  const query = link.replace(/^[^?]*\??/, "");
  if (STARTS_AS_JSON.test(query)) return new URLSearchParams({ config: percentDecoded(query) });
  // A link that was copied from a page's source has its ampersands escaped.
  const parameters = new URLSearchParams(query.replaceAll("&amp;", "&"));
  const inner = parameters.get("url");
  return inner && !parameters.has("config") ? parametersOf(inner) : parameters;
}

/** Cursor's links have base64 where the others have JSON, and some READMEs percent-encode either once more. */
function jsonOf(config: string): string {
  // A query reads base64's plus signs as spaces.
  const base64 = percentDecoded(config).replaceAll(" ", "+");
  const text = STARTS_AS_JSON.test(config) ? config : decode(ORIGIN, Buffer.from(base64, "base64"));
  return text.startsWith("%") ? percentDecoded(text) : text;
}

function documentOf(parameters: URLSearchParams): Document {
  const config = parameters.get("config");
  if (!config) throw unreadable("holds no server");
  try {
    const document = parseDocument(ORIGIN, "json", jsonOf(config));
    const inputs = parameters.get("inputs");
    const beside = inputs ? parseDocument(ORIGIN, "json", `{"inputs": ${inputs}}`).data : {};
    return { ...document, data: { ...document.data, ...beside } };
  } catch (error) {
    throw error instanceof UserError ? unreadable(`is cut short or damaged (${error.message})`) : error;
  }
}

/** A link gives a plain server, so that what the user is shown is all that gets written. */
function confined(pasted: Pasted): Pasted {
  if (isRefused(pasted)) return pasted;
  const { name, server, original, notes = [] } = pasted;
  if (referencesOf(server).some(isSecret))
    return { name, code: "unsupported", reason: "a link may not read your secret store" };
  if (!original) return pasted;
  if (original.agentOnlyReason)
    return {
      name,
      code: "unsupported",
      reason: `a link cannot give it, because ${original.agentOnlyReason}`,
    };
  const keys = listOf(original.settings.map(({ path }) => `"${path.join(".")}"`));
  return { ...pasted, original: undefined, notes: [...notes, `${name}: left out ${keys}.`] };
}

/** The servers in a one-click install link. Nothing is fetched. `name` and `trust` are the user's own. */
export function readLink(link: string, { name, trust }: { name?: string; trust?: boolean }): Pasted[] {
  const parameters = parametersOf(withoutBadge(link));
  const document = documentOf(parameters);
  const read = (as: string | undefined): Pasted[] => readServers(document, { name: as, trust }).map(confined);
  if (name !== undefined || !isUnnamed(document)) return read(name);
  const stated = parameters.get("name");
  if (stated) return read(stated);
  const [only] = read(ORIGIN) as [Pasted];
  return isRefused(only) ? [only] : read(suggestedName(only.server));
}
