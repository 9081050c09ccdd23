import { isAbsolute, relative, sep } from "node:path";
import type { Position, UserError } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { words } from "./output/advice.ts";
import { type Line, styled } from "./output/line.ts";
import type { Terminal } from "./output/terminal.ts";

export const EXIT = { done: 0, attention: 1, failure: 2, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** One run of the program. */
export class Session {
  exitCode: ExitCode = EXIT.done;

  constructor(
    public host: Host,
    readonly terminal: Terminal,
  ) {}

  /** The worst code wins. */
  exitWith(code: ExitCode): void {
    if (code > this.exitCode) this.exitCode = code;
  }

  /** A path as short as the user would type it. */
  shorten(path: string): string {
    const within = (directory: string): string | undefined => {
      const rest = relative(directory, path);
      return rest.startsWith("..") || isAbsolute(rest) ? undefined : rest;
    };
    const { cwd, home } = this.host;
    const [inCwd, inHome] = [within(cwd), within(home)];
    if (inCwd && (inHome === undefined || inCwd.length < inHome.length)) return inCwd;
    return inHome === undefined ? path : `~${sep}${inHome}`;
  }

  /** Shortens each configuration file that a sentence names after "in", "or" or "from". */
  shortenFilesIn(text: string): string {
    const { cwd, home } = this.host;
    const folders = [cwd, home].map((folder) => (folder + sep).replace(/\W/g, "\\$&")).join("|");
    const file = new RegExp(`(?<= (?:in|or|from) )(?:${folders})\\S*\\.(?:jsonc?|toml|env)\\b`, "g");
    return text.replace(file, (path) => this.shorten(path));
  }

  showPosition({ file, line, column }: Position): string {
    return [this.shorten(file), line, column].filter(Boolean).join(":");
  }

  report({ message, hint, position }: UserError, label: "error" | "warning" = "error"): void {
    const where = position ? `${this.showPosition(position)}: ` : "";
    const lines: Line[] = [[styled(label === "error" ? "red" : "yellow", `${label}: `), where, message]];
    if (hint) lines.push(["  ", words(hint)]);
    this.terminal.warn(lines.flatMap((line) => this.terminal.prose(line, "stderr")));
  }
}
