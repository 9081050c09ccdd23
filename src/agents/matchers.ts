/*
 * A hook's matcher is a regular expression over a tool's full name. A server's tools are not known without starting
 * it, so a matcher is tried on the tools that its own words hint at.
 */

/** How an agent spells a tool's full name: the prefix, the server, the separator and the tool. */
export interface ToolSpelling {
  readonly prefix: string;
  server(name: string): string;
  readonly separator: string;
  /** What a matcher must cover. Unless set, that is the whole name for a list such as `Edit|Write` or `Edit, Write` only. */
  readonly matches?: "whole name" | "any part";
}

export interface Renaming {
  readonly old: string;
  readonly name: string;
  readonly spelling: ToolSpelling;
  /** The agent's other servers, whose tools may only seem to be this one's. */
  readonly others?: readonly string[];
}

/** Stands for the tools that a matcher such as `mcp__db__.*` reaches without a word for them. */
const ANY_TOOL = "tool";
const LIST = /^[\w|, -]*$/;
const INNERMOST_GROUP = /\((?:\?:)?([^()]*)\)/;
/** Each group multiplies the alternatives, so past this many the rest stay as they are. */
const MAX_ALTERNATIVES = 1000;

/** What stands before the tool in its full name. */
function startOf(owner: string, { prefix, server, separator }: ToolSpelling): string {
  return prefix + server(owner) + separator;
}

/** A pattern for a name in a matcher, which may escape punctuation, or not. */
function sourceOf(name: string): string {
  return name.replace(/\W/g, "\\\\?\\$&");
}

/** Whether the text has the server's name where a server belongs, as in `mcp__db__.*` or `mcp__(db|files)__write`. */
function namesServer(text: string, name: string, { prefix, server, separator }: ToolSpelling): boolean {
  const earlierChoices = /(?:\((?:\?:)?(?:[^()]*\|)?)?/.source;
  const laterChoices = /(?:(?:\|[^()]*)?\))?/.source;
  const literal = sourceOf(server(name));
  // Without a prefix, only the separator tells a server from a built-in tool of that name.
  const mention = prefix
    ? `${prefix}${earlierChoices}${literal}(?:${separator}|(?![\\w-]))`
    : `(?<![\\w.[-])${literal}${laterChoices}${separator}`;
  return new RegExp(mention).test(text);
}

/** Without the servers that look like tools of the old one, as `github-mcp-server` looks like one of `github`. */
function withoutLookalikes(text: string, { old, spelling, others = [] }: Renaming): string {
  return others
    .map((other) => spelling.prefix + spelling.server(other))
    .filter((other) => other.startsWith(startOf(old, spelling)))
    .reduce((rest, other) => rest.replace(new RegExp(`${sourceOf(other)}(?!\\w)`, "g"), " "), text);
}

export function namesOnlyOld(whole: string, renaming: Renaming): boolean {
  const { old, name, spelling } = renaming;
  const [oldStart, newStart] = [startOf(old, spelling), startOf(name, spelling)];
  const text = withoutLookalikes(whole, renaming);
  if (oldStart === newStart || !namesServer(text, old, spelling)) return false;
  // When db-prod becomes db, `db-prod-wipe` only seems to name both.
  const rest = oldStart.startsWith(newStart) ? text.replaceAll(oldStart, " ") : text;
  return !namesServer(rest, name, spelling);
}

/** Spells out the groups and choices: `(drop|wipe)_all|read` gives `drop_all`, `wipe_all` and `read`. */
function alternativesOf(matcher: string): string[] {
  const spelledOut: string[] = [];
  const queue = [matcher];
  for (const text of queue) {
    const choices = INNERMOST_GROUP.exec(text)?.[1]?.split("|");
    if (!choices || queue.length + choices.length > MAX_ALTERNATIVES) spelledOut.push(text);
    else queue.push(...choices.map((choice) => text.replace(INNERMOST_GROUP, () => choice)));
  }
  return [...new Set(spelledOut.flatMap((text) => text.split("|")))];
}

/** Without anchors and escapes of punctuation: `^my\.db/wipe$` gives `my.db/wipe`. */
function plainOf(text: string): string {
  return text.replace(/^\^|\$$/g, "").replace(/\\(\W)/g, "$1");
}

/** The alternatives of a pattern that start with the server's old or new name. */
export function namesStartedIn(pattern: string, { old, name, spelling }: Renaming): string[] {
  const servers = [old, name].map((each) => spelling.server(each));
  if (!servers.some((server) => plainOf(pattern).includes(server))) return [];
  return alternativesOf(pattern)
    .map((alternative) => plainOf(alternative).replace(/^\.?\*/, ""))
    .filter((alternative) => servers.some((server) => alternative.startsWith(spelling.prefix + server)));
}

/** Fills in the usual wildcards: `drop_\d+` gives `drop_1`. */
function exampleOf(text: string): string {
  return text
    .replaceAll("\\d", "1")
    .replace(/\\w|\.(?=[*+])/g, "x")
    .replace(/\[(\w)[^\]]*\]/g, "$1")
    .replace(/[*+?]/g, "");
}

/** Each word may be a tool, and so may what follows each separator in it. */
function toolsHintedAt(matcher: string, { separator }: ToolSpelling): Set<string> {
  const words = alternativesOf(matcher)
    .flatMap((text) => [text, plainOf(text), exampleOf(text)])
    .flatMap((text) => text.match(/[\w-]+/g) ?? []);
  const endings = (word: string): string[] =>
    word.split(separator).map((_, index, parts) => parts.slice(index).join(separator));
  return new Set([ANY_TOOL, ...words.flatMap(endings)]);
}

/** Undefined for what is no regular expression. */
function patternOf(matcher: string, { matches }: ToolSpelling): RegExp | undefined {
  if (matcher === "" || matcher === "*") return /^/;
  const isList = !matches && LIST.test(matcher);
  const source = isList ? matcher.replace(/[, ]/g, "|") : matcher;
  try {
    return new RegExp(isList || matches === "whole name" ? `^(?:${source})$` : source);
  } catch {
    return undefined;
  }
}

/** The tools that a matcher hints at, and reaches under the server's old name. */
function toolsReached(matcher: string, renaming: Renaming): string[] {
  const { old, name, spelling } = renaming;
  const [oldStart, newStart] = [startOf(old, spelling), startOf(name, spelling)];
  // When db becomes db-prod, `db-prod-wipe` is about the new name, and no tool "prod-wipe" of the old one.
  const isOfNewName = (tool: string): boolean =>
    newStart.length > oldStart.length && (oldStart + tool).startsWith(newStart);
  const pattern = patternOf(matcher, spelling);
  return [...toolsHintedAt(withoutLookalikes(matcher, renaming), spelling)].filter(
    (tool) => !isOfNewName(tool) && pattern?.test(oldStart + tool),
  );
}

/** Whether a hook with this matcher may run for one of the server's tools. */
export function reachesServer(matcher: string, renaming: Renaming): boolean {
  return toolsReached(matcher, renaming).length > 0 || namesServer(matcher, renaming.old, renaming.spelling);
}

/** Whether `matcher` reaches a tool under the server's old name that none of `successors` reaches under the new. */
export function losesTools(matcher: string, successors: readonly string[], renaming: Renaming): boolean {
  const { old, name, spelling } = renaming;
  const { prefix, server } = spelling;
  const patterns = successors.map((successor) => patternOf(successor, spelling));
  const isCovered = (fullName: string): boolean => patterns.some((pattern) => pattern?.test(fullName));
  if (toolsReached(matcher, renaming).some((tool) => !isCovered(startOf(name, spelling) + tool))) return true;

  // No tool is found for `db-drop_\d{4}` or `@db`, so such an alternative must be there for the new name too.
  const written = successors.flatMap(alternativesOf).map(plainOf);
  return alternativesOf(matcher)
    .filter((alternative) => toolsReached(alternative, renaming).length === 0)
    .map(plainOf)
    .filter((alternative) => namesOnlyOld(alternative, renaming))
    .map((alternative) => alternative.replace(prefix + server(old), () => prefix + server(name)))
    .some((copy) => !written.includes(copy) && !isCovered(copy));
}
