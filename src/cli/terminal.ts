import { isatty } from "node:tty";
import type { ChalkInstance } from "chalk";
import type { Environment } from "../model/host.ts";
import { wrap } from "./wrap.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** Colour is kept apart from text until the end, so that text can be cleaned of every escape. */
export type Span = string | { readonly style: Style; readonly text: string };
export type Line = readonly Span[];

export function styled(style: Style, text: string): Span {
  return { style, text };
}

const CONTROL = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Text from a file or a server, with what could steer a terminal shown as an escape. */
export function printable(text: string): string {
  return text.replace(CONTROL, (character) => (character === "\t" ? character : escaped(character)));
}

/** The only writer to stdout and stderr. Results go to the first, diagnostics to the second. */
export class Terminal {
  private constructor(private readonly colours: { stdout?: ChalkInstance; stderr?: ChalkInstance }) {}

  static async open(env: Environment): Promise<Terminal> {
    if (env.NO_COLOR || !(env.FORCE_COLOR || isatty(1) || isatty(2))) return new Terminal({});
    const { default: stdout, chalkStderr: stderr } = await import("chalk");
    return new Terminal({ stdout, stderr });
  }

  /** Whether a person is there to answer a prompt. */
  get isInteractive(): boolean {
    return isatty(0) && isatty(2);
  }

  get columns(): number {
    return (isatty(1) && process.stdout.columns) || 80;
  }

  /** Prose is broken to fit a terminal, and stays one line for a pipe, where it may be searched. */
  prose(line: Line, stream: "stdout" | "stderr" = "stdout"): Line[] {
    const columns = isatty(stream === "stdout" ? 1 : 2) && process[stream].columns;
    return columns ? wrap(line, columns) : [line];
  }

  print(lines: readonly Line[]): void {
    this.write("stdout", this.paint("stdout", lines));
  }

  warn(lines: readonly Line[]): void {
    this.write("stderr", this.paint("stderr", lines));
  }

  json(value: object): void {
    const text = JSON.stringify(value, null, 2).replace(CONTROL, (found) =>
      found === "\n" ? found : escaped(found),
    );
    this.write("stdout", `${text}\n`);
  }

  /** For text that mcpctl itself composed, such as help. */
  write(stream: "stdout" | "stderr", text: string): void {
    if (text === "") return;
    // A reader that has gone, such as `head`, is no failure.
    if (process[stream].listenerCount("error") === 0) process[stream].on("error", () => {});
    process[stream].write(text);
  }

  private paint(stream: "stdout" | "stderr", lines: readonly Line[]): string {
    const chalk = this.colours[stream];
    const paint = (span: Span): string =>
      typeof span === "string" ? printable(span) : (chalk?.[span.style] ?? String)(printable(span.text));
    return lines.map((line) => `${line.map(paint).join("").trimEnd()}\n`).join("");
  }
}
