import { pathsOf } from "../system/directories.ts";
import type { Context } from "./configuration.ts";
import { smallFileText } from "./files.ts";
import { namesOnlyOld, namesStartedIn, type Renaming } from "./matchers.ts";

/*
 * A hook may leave it to its command or script to tell one server from another. Nothing is run: the text is searched.
 */

const SCRIPT_NAME = /\.(?:(?:ba|z)?sh|py|[cm]?[jt]s|rb|pl|php|lua|jq|ps1|cmd|bat)$/i;
/** What a path may start with, such as `$CLAUDE_PROJECT_DIR`, `${extensionPath}`, `~` or the end of a `$(…)`. */
const LEADING_VARIABLE = /^(?:\$\{[^}]*\}|\$[\w:]+|%\w+%|~|[^/]*\))/;
const COMMENT_LINE = /^[ \t]*(?:#|\/\/|\/\*\*? |\* \w).*/gm;
const FILE_NAME = /\w\.[a-z]+$/i;

/** Where code may have a name that it compares a tool's with: at the start of a string or a regular expression. */
const LITERALS = [/(?<=["'`])[^\s"'`]+/g, /(?<=(?:^|[\s(=!,[])\/)(?:\\.|[^\s/\\])+(?=\/)/g];
/** A shell needs no quotes. */
const BARE_WORDS = [
  // After a comparison, an assignment or the `in` of a loop
  /(?<=[=~] ?| in )[^\s"'`;=]+/g,
  // As the argument of grep or of a script
  /(?<=(?:grep|\.(?:sh|py|js))(?: -\S+)* )[^\s"'`;-][^\s"'`;]*/g,
  // As a pattern in a `case`
  /(?<=^[ \t]*|;; )[^\s"'`()]+(?=\))/gm,
];

/** A log that a hook writes has the names of tools too, so not every file counts. */
export function isScript(path: string): boolean {
  const text = smallFileText(path);
  return text !== "" && (SCRIPT_NAME.test(path) || text.startsWith("#!"));
}

/** The scripts that a command of `hookFile` may run in `cwd`. A variable may be the project, home or plugin. */
export function scriptsRunBy(
  { host, root }: Context,
  hookFile: string,
  command: string,
  cwd = ".",
): string[] {
  const { dirname, join, resolve, isAbsolute } = pathsOf(host);
  const quoted = command.match(/(?:"[^"]*"|'[^']*')\S*/g) ?? [];
  const words = [...quoted, ...command.split(/[\s;&|<>]+/)].map((word) => word.replace(/["']/g, ""));
  const project = root ?? host.cwd;
  const bases = [project, resolve(project, cwd), host.home, dirname(hookFile), dirname(dirname(hookFile))];
  const paths = words.flatMap((word) =>
    isAbsolute(word) ? word : bases.map((base) => join(base, word.replace(LEADING_VARIABLE, ""))),
  );
  return [...new Set(paths)].filter(isScript);
}

/** Whether any word could be a tool's name, as `docker-compose`, `db_path` and `@playwright/test` could. */
function looksOrdinary({ spelling }: Renaming): boolean {
  return spelling.prefix.length <= 1 && spelling.separator.length === 1;
}

/** The words that code may compare a tool's name with. A bare word with an underscore is a variable. */
function comparedIn(code: string, renaming: Renaming): string[] {
  const patterns = renaming.spelling.separator === "_" ? LITERALS : [...LITERALS, ...BARE_WORDS];
  return patterns
    .flatMap((pattern) => code.match(pattern) ?? [])
    .flatMap((word) => namesStartedIn(word, renaming))
    .filter((word) => !FILE_NAME.test(word));
}

/** Whether a command or script goes by the server's old name only. */
export function codeNamesOnlyOld(text: string, renaming: Renaming): boolean {
  const code = text.replace(COMMENT_LINE, "");
  const words = looksOrdinary(renaming)
    ? comparedIn(code, renaming)
    : code.split(/\s+/).filter((word) => !SCRIPT_NAME.test(word));
  return namesOnlyOld(words.join(" "), renaming);
}

/** A script that goes by the server's old name only. */
export function scriptLost(paths: readonly string[], renaming: Renaming): string | undefined {
  // A script that neither reads a tool's name nor searches its input cannot tell servers apart.
  const isLost = (text: string): boolean =>
    (!looksOrdinary(renaming) || /tool|grep/i.test(text)) && codeNamesOnlyOld(text, renaming);
  const path = paths.find((each) => isLost(smallFileText(each)));
  return (
    path &&
    `the hook ${path} names tools of ${renaming.old}; make it name those of ${renaming.name} too first`
  );
}
