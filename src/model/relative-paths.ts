import type { Server } from "./server.ts";
import { formatTemplate } from "./template.ts";

/** A variable at the start of a directory is taken to hold a full path. */
export const FULL_PATH = /^(?:[\\/~$]|[A-Za-z]:)/;
/** Also within a word, as in `src=.,dst=/w`, `.:/w` and `cd . && make`. A shell's `. ~/.profile` is no path. */
const STARTS_WITH_DOTS = /(?<=^|[=,;:\s"'])\.\.?(?=$|[\\/,;:"']|\s(?!["']?[/~$]))/;
const AFTER_CD_TO_FULL_PATH = /\bcd +["']?[/~$].*/s;
export const FILE_NAME =
  /(?:^|=)[\w.][\w./-]*\.(?:[cm]?[jt]s|py|rb|php|sh|jar|dll|json|ya?ml|toml|db|sqlite3?)$/;

/** A path may hold spaces too, so it takes an option, a scoped package, a URL or a full path after the program to tell. */
export function isCommandLine(command: string): boolean {
  return /^[\w.-]+ (?:[^/]* )?(?:--?\w|@[\w.-]+\/|[\w+]+:\/\/|~?\/)/.test(command);
}

/** Whether a server's words show that it depends on the directory in which its agent starts it. */
export function hasRelativePath(server: Server): boolean {
  if (server.transport !== "stdio") return false;
  if (server.cwd) return !FULL_PATH.test(formatTemplate(server.cwd));
  const written = formatTemplate(server.command);
  const [command = "", ...leading] = isCommandLine(written) ? written.split(/ +/) : [written];
  if (command.includes("/") && !FULL_PATH.test(command)) return true;
  const words = [command, ...leading, ...[...server.args, ...server.env.values()].map(formatTemplate)];
  return words.some(
    (word) => STARTS_WITH_DOTS.test(word.replace(AFTER_CD_TO_FULL_PATH, "")) || FILE_NAME.test(word),
  );
}
