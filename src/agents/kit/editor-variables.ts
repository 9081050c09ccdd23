import type { DataObject } from "../../model/json.ts";
import { fromLauncherEntry } from "../../model/launcher-entry.ts";
import { type Server, type StdioServer, variablesOf } from "../../model/server.ts";
import type { Part, Template } from "../../model/template.ts";
import type { LaunchProfile } from "../profile.ts";
import { ANY_FOLDER, FOLDER_AS_PATH, PROJECT_FOLDER, pathToProject } from "../project-folder.ts";
import { withoutProjectFolder, withProjectFolder } from "./launcher-directory.ts";
import type { TextSyntax } from "./references.ts";

/*
 * VS Code's names for paths, in words that mean the same in every agent. What has no such words stays as
 * text, which then keeps the entry in its editor.
 */

const HOME = "${env:HOME}";
/** The dot that starts a path, as in `./data`, `.:/work` and `src=.,dst=/work`. */
const LEADING_DOT = /(?<=^|=)\.(?=$|[/:,])/;

/** Elsewhere, `${workspaceFolder}` is read as a variable of the environment. Spelled so here, it would be empty. */
export function mistakenVariable(server: Server): string | undefined {
  const name = variablesOf(server).find((each) => /^(?:workspaceFolder(?:Basename)?|userHome)$/.test(each));
  return name && `\${${name}} is no variable of the environment; use a relative or a full path`;
}

/** Changes each string of a command as the editor's file spells it. */
function rewritten(
  server: StdioServer,
  { parse, format }: TextSyntax,
  change: (text: string, field: "command" | "args" | "env" | "cwd") => string,
): StdioServer {
  const changed = (value: Template, field: Parameters<typeof change>[1]) =>
    parse(change(format(value), field));
  return {
    ...server,
    command: changed(server.command, "command"),
    args: server.args.map((arg) => changed(arg, "args")),
    env: new Map(Array.from(server.env, ([key, value]) => [key, changed(value, "env")])),
    cwd: server.cwd && changed(server.cwd, "cwd"),
  };
}

function pathToProjectOf(server: StdioServer, { format }: TextSyntax): string | undefined {
  // Behind the launcher, the server has a command and a directory of its own.
  const inner = fromLauncherEntry(server) ?? server;
  if (typeof inner === "string" || inner.transport !== "stdio") return undefined;
  if (inner !== server && inner.cwd) return undefined;
  return pathToProject({
    command: format(inner.command),
    args: inner.args.map(format),
    envValues: [...inner.env.values()].map(format),
    cwd: inner.cwd && format(inner.cwd),
  });
}

/** Each of the editor's names for a path has a "$" or a "~". */
function mayNamePath({ command, args, env, cwd = [] }: StdioServer): boolean {
  const hasSign = (part: Part): boolean => typeof part === "string" && /[$~]/.test(part);
  return [command, ...args, ...env.values(), cwd].some((value) => value.some(hasSign));
}

/** The server with relative paths for `${workspaceFolder}` outside `env`, and `HOME` for `${userHome}`. */
export function withoutEditorVariables(written: Server, syntax: TextSyntax, expandsTilde?: boolean): Server {
  if (written.transport !== "stdio" || !mayNamePath(written)) return written;
  const server = withoutProjectFolder(written) as StdioServer;
  const isInProject = server.cwd && syntax.format(server.cwd) === PROJECT_FOLDER;
  const plain = isInProject ? { ...server, cwd: undefined } : server;
  return rewritten(plain, syntax, (text, field) => {
    const portable = text.replaceAll("${userHome}", () => HOME).replace(/\$\{(?:\/|pathSeparator)\}/g, "/");
    const expanded =
      expandsTilde && field !== "env" ? portable.replace(/^~(?=$|[\\/])/, () => HOME) : portable;
    // A server may read a variable's path from anywhere, as the official memory server does from its own folder.
    if (field === "env" || !ANY_FOLDER.test(expanded)) return expanded;
    // The working directory is itself reached from the project.
    const path = field === "cwd" ? "." : pathToProjectOf(plain, syntax);
    return expanded.replace(FOLDER_AS_PATH, (whole) => path ?? whole);
  });
}

function withPathsFromProject(server: Server, syntax: TextSyntax): Server {
  if (server.transport !== "stdio" || server.cwd || fromLauncherEntry(server)) return server;
  return rewritten(server, syntax, (text, field) =>
    field === "env" ? text : text.replace(LEADING_DOT, () => PROJECT_FOLDER),
  );
}

/** The server as the editor's entry says it. A new path is spelled as those in the `previous` entry are. */
export function withEditorVariables(
  server: Server,
  syntax: TextSyntax,
  previous: DataObject | undefined,
  { directory }: LaunchProfile,
): Server {
  const usesFolder = previous && ANY_FOLDER.test(JSON.stringify(previous));
  const anchored = usesFolder ? withPathsFromProject(server, syntax) : server;
  return directory === "project" ? anchored : withProjectFolder(anchored);
}
