import { UserError } from "../model/errors.ts";
import { VARIABLE_NAME } from "../model/template.ts";

/*
 * Typed on the command line, an editor's variable would reach the server as text. It is refused rather than
 * translated, because some programs have the same syntax and the user may mean theirs.
 */

/** Without a dollar sign, `{env:prod}` may well be text. So is whatever follows `${UNSET:-$}`. */
const ENVIRONMENT = new RegExp(
  `\\$\\{env:(${VARIABLE_NAME})(:-[^{}]*)?\\}|(?<![\${]|:-\\$\\})\\{env:([A-Z_][A-Z\\d_]*)\\}`,
);
const POWERSHELL = /(?:^|[\\/])(?:pwsh|powershell)(?:\.exe)?$/i;

/** What the editor asks its user, its settings or an extension for. */
const ASKED = /\$\{(?:input|config|command):[A-Za-z_][\w.-]*\}/;

const PATHS: readonly [spelling: RegExp, hint: string][] = [
  [
    /\$\{workspace(?:Folder|Root)(?::\w[\w .-]*)?\}/,
    "Write a full path, or a relative path if the server reads it from its working directory.",
  ],
  [/\$\{workspaceFolderBasename\}/, "Write the folder's name."],
  [/\$\{userHome\}/, "Write '${HOME}'."],
  [/\$\{(?:pathSeparator|\/)\}/, "Write /."],
];

function refuse(spelling: string, hint: string): never {
  throw new UserError("usage", `${spelling} is an editor's spelling, which mcpctl does not read here`, hint);
}

function refuseEnvironment(text: string): void {
  const [whole, withDollar, fallback, bare] = ENVIRONMENT.exec(text) ?? [];
  if (!whole) return;
  // A default is not shown: it may be a secret.
  const rest = fallback ? ":-…" : "";
  refuse(fallback ? `\${env:${withDollar}${rest}}` : whole, `Write '\${${withDollar ?? bare}${rest}}'.`);
}

/**
 * Throws for an editor's variable in a command's `words` or in other typed `values`. `mayAsk` is for an entry that
 * works in VS Code only, where an input has its meaning.
 */
export function refuseEditorSpellings(
  words: readonly string[],
  values: readonly string[],
  mayAsk = false,
): void {
  // In PowerShell's arguments, `${env:X}` is PowerShell's.
  const shell = words.findIndex((word) => POWERSHELL.test(word));
  for (const text of [...(shell < 0 ? words : words.slice(0, shell + 1)), ...values]) refuseEnvironment(text);
  for (const text of [...words, ...values]) {
    for (const [spelling, hint] of PATHS) {
      const [found] = spelling.exec(text) ?? [];
      if (found) refuse(found, hint);
    }
    const [asked] = (!mayAsk && ASKED.exec(text)) || [];
    if (asked) refuse(asked, "Write '${VAR}' or '${secret:NAME}', or put it into the editor's file by hand.");
  }
}
