import type { Meaning } from "../../agents/dialect.ts";
import { ANY_FOLDER, FOLDER_AS_PATH, pathToProject } from "../../agents/project-folder.ts";
import { allSpellings } from "../../agents/spellings.ts";
import {
  compact,
  type DataObject,
  isObject,
  mapStrings,
  objectAt,
  stringsAt,
  type Value,
} from "../../model/json.ts";
import { guessTransport } from "../../model/server.ts";
import { DEFAULT_AGENTS } from "../../workspace/selection.ts";
import { commandWords } from "../command-or-url.ts";
import type { InputVariables } from "./inputs.ts";

/*
 * Other clients' spellings, rewritten into the one that most snippets share.
 */

/** Tool lists and auto-approval are read in every spelling at once, as controls. */
const RENAMED: readonly Meaning[] = ["type", "command", "args", "env", "cwd", "url", "headers"];

/** The key of a default agent stays, because it shows whose dialect the entry is in. */
const ALIASES = allSpellings().filter(
  ([key, meaning]) =>
    key !== meaning &&
    RENAMED.includes(meaning) &&
    !DEFAULT_AGENTS.some(({ dialect }) => dialect.knownKeys.includes(key)),
);

const TYPES: Readonly<Record<string, string | undefined>> = {
  streamable: "http",
  streamablehttp: "http",
  httpstream: "http",
  httpstreamable: "http",
  local: "stdio",
  remote: undefined,
};

/** VS Code's and Cursor's variables that mean the same in every entry. */
const EDITOR_VARIABLES: Readonly<Record<string, string>> = {
  userHome: "${HOME}",
  pathSeparator: "/",
  "/": "/",
};

/** What an editor takes from its settings, a file or an extension. */
const EDITORS_LOOKUP = /^\$\{(?:config|command|workspaceFolder|file|extensionInstallFolder):(?!-)/;
/** What VS Code takes from its window, such as the open file. */
const EDITORS_STATE =
  /^\$\{(?:workspaceFolderBasename|file(?:Basename(?:NoExtension)?|Dirname(?:Basename)?|Extname|WorkspaceFolder(?:Basename)?)?|relativeFile(?:Dirname)?|cwd|(?:line|column)Number|selectedText|exec(?:Path|InstallFolder))\}/;

export interface Rewriting {
  readonly inputs: InputVariables;
  note(text: string): void;
  refuse(reason: string): void;
}

function pathToProjectOf(entry: DataObject): string | undefined {
  const { command, cwd = "" } = entry;
  if (typeof command !== "string" || typeof cwd !== "string") return undefined;
  const envValues = Object.values(objectAt(entry, ["env"])).map(String);
  return pathToProject({ command, args: stringsAt(entry, ["args"]), envValues, cwd });
}

/** A relative path in an argument leads from the working directory. In a variable, only the server knows from where. */
function noteRelativeVariables(entry: DataObject, { note }: Rewriting): void {
  for (const [name, value] of Object.entries(objectAt(entry, ["env"]))) {
    if (ANY_FOLDER.test(String(value)))
      note(
        `env.${name} is now a relative path; set a full one if the server does not read it from its working directory`,
      );
  }
}

function rewriteProjectFolder(text: string, path: string | undefined, { note, refuse }: Rewriting): string {
  const rewritten = text.replace(FOLDER_AS_PATH, (whole) => {
    if (path !== undefined) note(`${whole} became a plain path`);
    return path ?? whole;
  });
  const [left] = ANY_FOLDER.exec(rewritten) ?? [];
  if (left) refuse(`only its own client can fill in ${left} here, since no relative path means the same`);
  return rewritten;
}

/** The settings of editors that a server would not work without. */
function refuseEditorSettings({ command, envFile, auth }: DataObject, { refuse }: Rewriting): void {
  if (command !== undefined && envFile)
    refuse('it depends on "envFile"; name each of its variables in "env"');
  if (isObject(auth)) refuse('it depends on "auth"; add it with its OAuth client instead');
}

/** OpenCode writes no dollar sign. Unless the entry has one of its types, `{env:prod}` may well be text. */
function withDollarSigns(text: string, type: Value | undefined): string {
  const opening =
    type === "local" || type === "remote"
      ? /(?<!\$)\{(?=(?:env|file):[^{}]+\})/g
      : /(?<![${])\{(?=env:[A-Z_][A-Z\d_]*\}|file:[.~/][^{}]*\})/g;
  return text.replace(opening, "${");
}

function rewriteVariables(text: string, { inputs, note, refuse }: Rewriting): string {
  return text.replace(/\$\{(?:(\w+):(?!-))?([^{}]*)\}/g, (whole, kind: string | undefined, name: string) => {
    if (kind === "env") return `\${${name}}`;
    const input = kind === "input" && inputs.get(name);
    if (input) {
      const { name: variable, fallback } = input;
      note(`${whole} became \${${variable}}, because no agent prompts for it`);
      return fallback ? `\${${variable}:-${fallback}}` : `\${${variable}}`;
    }
    if (kind === undefined && Object.hasOwn(EDITOR_VARIABLES, name)) {
      note(`${whole} became "${EDITOR_VARIABLES[name]}"`);
      return EDITOR_VARIABLES[name] as string;
    }
    if (EDITORS_LOOKUP.test(whole) || EDITORS_STATE.test(whole))
      refuse(`only its own client can fill in ${whole}`);
    return whole;
  });
}

/** `8080` and `true` mean their text. `1.10` has lost its spelling by now, so it stays and is refused. */
function asText(value: Value): Value {
  return Number.isSafeInteger(value) || typeof value === "boolean" ? String(value) : value;
}

function valuesAsText(value: Value | undefined): Value | undefined {
  if (Array.isArray(value)) return value.map(asText);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asText(item)]))
    : value;
}

function typeOf(given: Value | undefined, url: Value | undefined): Value | undefined {
  const spelled = typeof given === "string" ? given.toLowerCase().replace(/[-_ ]/g, "") : undefined;
  const type = spelled !== undefined && Object.hasOwn(TYPES, spelled) ? TYPES[spelled] : (spelled ?? given);
  return type ?? (typeof url === "string" ? guessTransport(url) : undefined);
}

/** Moves the value of `alias` to the common key, unless the entry has that field already. */
function renamed(entry: DataObject, [alias, meaning]: [string, Meaning]): DataObject {
  // An entry has one target, so a command rules out a URL and the reverse.
  const rivals = meaning === "command" || meaning === "url" ? ["command", "url"] : [meaning];
  if (entry[alias] === undefined || rivals.some((key) => entry[key] !== undefined)) return entry;
  return compact({ ...entry, [meaning]: entry[alias], [alias]: undefined });
}

/** Some clients nest the connection in `transport`, and Zed's older entries do in `command`. */
function flattened(given: DataObject): DataObject {
  const { transport, command } = given;
  if (isObject(transport)) return compact({ ...given, ...transport, transport: undefined });
  return isObject(command)
    ? compact({ ...given, ...command, command: command.path, path: undefined })
    : given;
}

export function inCommonSpelling(given: DataObject, rewriting: Rewriting): DataObject {
  const entry = ALIASES.reduce(renamed, flattened(given));
  const { command, args, timeout } = entry;
  const words = typeof command === "string" ? commandWords(command) : command;
  const [program, ...leading] = Array.isArray(words) ? words : [command];
  const common = compact({
    ...entry,
    type: typeOf(entry.type, entry.url),
    command: program,
    args: valuesAsText(leading.length > 0 ? leading.concat(args ?? []) : args),
    env: valuesAsText(entry.env ?? undefined),
    headers: valuesAsText(entry.headers ?? undefined),
    // Some clients count seconds, and no real limit is under a second.
    timeout: typeof timeout === "number" && timeout < 1000 ? Math.ceil(timeout * 1000) : timeout,
  });
  refuseEditorSettings(common, rewriting);
  const path = pathToProjectOf(common);
  if (path !== undefined) noteRelativeVariables(common, rewriting);
  const pairs = Object.entries(common).map(([key, value]) => {
    // The working directory is itself reached from the project.
    const toProject = key === "cwd" ? "." : path;
    const rewrite = (text: string): string =>
      rewriteVariables(
        withDollarSigns(rewriteProjectFolder(text, toProject, rewriting), entry.type),
        rewriting,
      );
    return [key, mapStrings(value, rewrite)];
  });
  return Object.fromEntries(pairs);
}
