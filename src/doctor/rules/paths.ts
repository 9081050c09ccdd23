import { lookUp } from "../../agents/environment.ts";
import { type LabelledTemplate, type Server, templatesOf } from "../../model/server.ts";
import { formatTemplate, isVariable } from "../../model/template.ts";
import { pathsOf } from "../../system/directories.ts";
import { kindOf } from "../../system/path-kind.ts";
import type { View } from "../view.ts";

const INTERPRETER = /(?:^|[\\/])(?:node|bun|tsx|python[\d.]*|ruby|php|(?:ba|z)?sh)(?:\.exe)?$/;
const SCRIPT = /^[^-].*\.(?:[cm]?[jt]s|py|rb|php|sh)$/;
/** Programs that hand their arguments to a shell, here or elsewhere. */
export const SHELL = /(?:^|[\\/])(?:(?:ba|z|da|fi|s)?sh|cmd|pwsh|powershell|wsl)(?:\.exe)?$/i;
const TILDE = /^~(?=[\\/]|$)/;

/** What a stdio server's paths come to. One that rests on a fault of another rule's is undefined. */
export class Paths {
  readonly places: readonly LabelledTemplate[];

  constructor(
    server: Server,
    private readonly view: View,
  ) {
    this.places = server.transport === "stdio" ? templatesOf(server) : [];
  }

  place(field: string, key?: string): LabelledTemplate | undefined {
    return this.places.find((place) => place.field === field && place.key === key);
  }

  text(place: LabelledTemplate | undefined): string | undefined {
    const parts = place?.value.map((part) => {
      if (typeof part === "string") return /\$|%\w+%/.test(part) ? undefined : part;
      return isVariable(part)
        ? lookUp(this.view.runtime.variables, part.variable) || part.fallback
        : undefined;
    });
    if (!place || parts?.includes(undefined) || startsWithTilde(place)) return undefined;
    return parts?.join("");
  }

  get cwd(): string | undefined {
    const cwd = this.place("cwd") ? this.text(this.place("cwd")) : ".";
    return cwd && pathsOf(this.view.context.host).resolve(this.view.directory, cwd);
  }

  /** Undefined when the working directory is unknown or missing. */
  resolve(path: string): string | undefined {
    const { cwd } = this;
    return cwd && kindOf(cwd) ? pathsOf(this.view.context.host).resolve(cwd, path) : undefined;
  }

  /** Undefined when that cannot be told. */
  canRun(command: string): boolean | undefined {
    const { inherited } = this.view.runtime;
    const ownPath = this.place("env", "PATH") ?? this.place("env", "Path");
    const searchPath = ownPath ? this.text(ownPath) : (inherited.PATH ?? inherited.Path ?? "");
    const target = /[\\/]/.test(command) ? this.resolve(command) : command;
    if (target === undefined || searchPath === undefined) return undefined;
    return this.view.findProgram(target, searchPath) !== undefined;
  }

  /** The file that an interpreter is told to run. */
  get script(): LabelledTemplate | undefined {
    const first = this.place("args", "0");
    const isScript = first && SCRIPT.test(formatTemplate(first.value));
    return isScript && INTERPRETER.test(formatTemplate(this.place("command")?.value ?? []))
      ? first
      : undefined;
  }

  /** The paths to its program that depend on where the agent starts. */
  get relative(): { place: LabelledTemplate; text: string }[] {
    const cwd = this.place("cwd");
    return (cwd ? [cwd] : [this.place("command"), this.script]).flatMap((place) => {
      const text = this.text(place);
      if (!place || !text || pathsOf(this.view.context.host).isAbsolute(text)) return [];
      return place.field === "command" && !/[\\/]/.test(text) ? [] : [{ place, text }];
    });
  }

  /** The command, when it is known that it cannot be run. */
  get missingCommand(): string | undefined {
    const command = this.text(this.place("command"));
    return command !== undefined && this.canRun(command) === false ? command : undefined;
  }

  /** A path with a space in it is no command line, unless what comes before the space can be run. */
  isCommandLine(command: string): boolean {
    const [first = "", second] = command.trim().split(/\s+/);
    return second !== undefined && (!/[\\/]/.test(first) || second.startsWith("-") || !!this.canRun(first));
  }
}

/** The server's values, without the arguments that follow one of these programs, which reads them itself. */
export function placesBefore(server: Server, ...readers: RegExp[]): LabelledTemplate[] {
  const words = server.transport === "stdio" ? [server.command, ...server.args].map(formatTemplate) : [];
  const reader = words.findIndex((word) => readers.some((pattern) => pattern.test(word)));
  return templatesOf(server).filter(
    ({ field, key }) => field !== "args" || reader < 0 || Number(key) < reader,
  );
}

export function startsWithTilde({ value: [start] }: LabelledTemplate): boolean {
  return typeof start === "string" && TILDE.test(start);
}
