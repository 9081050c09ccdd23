import { closeSync, existsSync, openSync, readSync, realpathSync } from "node:fs";
import { isBridge } from "../bridge/registration.ts";
import type { Environment, Host } from "../model/host.ts";
import type { Server } from "../model/server.ts";
import { type ShellPath, withShellPath } from "../model/shell-path.ts";
import { plainText } from "../model/template.ts";
import { pathsOf } from "../system/directories.ts";
import { findProgram } from "../system/programs.ts";
import { ignoring } from "../transaction/files.ts";
import type { EntryContent } from "./entry.ts";
import type { Profile } from "./profile.ts";

/*
 * An agent that the desktop starts lacks what a shell adds to PATH, so its entries must bring that along.
 */

const SYSTEM_DIRECTORIES = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];

/** The PATH that a desktop app can count on. Windows gives apps and shells the same one. */
export function desktopPath(host: Host): Environment {
  if (host.platform === "win32") return {};
  const homebrew = host.platform === "darwin" ? ["/opt/homebrew/bin"] : [];
  return { PATH: ["/usr/local/bin", ...homebrew, ...SYSTEM_DIRECTORIES].join(pathsOf(host).delimiter) };
}

const FIRST_LINE_BYTES = 256;

/** Without its line feed. It is empty if the file cannot be read. */
export function firstLineOf(script: string): string {
  const file = ignoring(["EACCES"], () => openSync(script, "r"));
  if (file === undefined) return "";
  const start = Buffer.alloc(FIRST_LINE_BYTES);
  try {
    readSync(file, start);
  } finally {
    closeSync(file);
  }
  return start.toString("latin1").split("\n")[0] ?? "";
}

/** The program that a script's first line looks up on PATH, as `#!/usr/bin/env node` does. */
function interpreterOf(script: string): string | undefined {
  return /^#! *\S*\/env +(?:-S +)?([\w.-]+)(?:\s|$)/.exec(firstLineOf(script))?.[1];
}

/** The shell's PATH, without what is there only for one directory or one npm script. */
export function lastingPath(host: Host): string {
  const { delimiter, isAbsolute } = pathsOf(host);
  const directories = (host.env.PATH ?? "").split(delimiter);
  const lasting = directories.filter((directory) => isAbsolute(directory) && !/node_modules/.test(directory));
  return [...new Set(lasting)].join(delimiter);
}

/** The names that are looked up on PATH once the server's `program` runs. */
function startedBy(program: string | undefined, server: Server): string[] {
  return [(program && interpreterOf(program)) || [], isBridge(server) ? "gemini" : []].flat();
}

/** A virtual environment's python is a link to the system's, and still another program. */
function isSameFind(host: Host, one: string, other: string | undefined): boolean {
  const { dirname } = pathsOf(host);
  return !!other && realpathSync(dirname(one)) === realpathSync(dirname(other));
}

function findOn(host: Host, PATH: string, name: string): string | undefined {
  return findProgram(name, { PATH, PATHEXT: host.env.PATHEXT });
}

/** The directories of an entry's PATH that the shell's lacks. */
function beyondShell(host: Host, PATH: string): string[] {
  const { delimiter } = pathsOf(host);
  const shells = lastingPath(host).split(delimiter);
  return PATH.split(delimiter).filter((directory) => directory && !shells.includes(directory));
}

/** A program that the server needs and the shell finds, but that the PATH in its entry no longer leads to. */
export function lostFromPath(host: Host, server: Server, { program, PATH }: ShellPath): string | undefined {
  const hasGap = beyondShell(host, PATH).some((directory) => !existsSync(directory));
  return startedBy(findOn(host, PATH, program), server).find((name) => {
    const [shells, own] = [findOn(host, lastingPath(host), name), findOn(host, PATH, name)];
    // Once its directory has gone, the system's program of that name may stand in unnoticed.
    return shells && (!own || (hasGap && !isSameFind(host, shells, own)));
  });
}

/** The shell's PATH, with the other directories of the entry's that still exist, since the user may have added them. */
export function renewedPath(host: Host, server: Server, { program, PATH }: ShellPath): string {
  const { delimiter } = pathsOf(host);
  const others = beyondShell(host, PATH);
  const kept = others.filter((directory) => existsSync(directory));
  const needed = startedBy(findOn(host, PATH, program), server);
  const old = PATH.split(delimiter);
  // One that came first stays first, unless it would hide a program that the shell is to provide.
  const leading = kept.filter(
    (directory) =>
      old.slice(0, old.indexOf(directory)).every((earlier) => others.includes(earlier)) &&
      !needed.some((name) => findOn(host, directory, name)),
  );
  const trailing = kept.filter((directory) => !leading.includes(directory));
  return [...leading, lastingPath(host), ...trailing].join(delimiter);
}

export interface ShellPathNeed extends ShellPath {
  /** The command, or a program that it starts, which only the shell finds. Without one, the desktop finds another. */
  readonly missing?: string;
}

/** `command` is the server's with its references filled in. Only a bare name or a full path can be judged. */
export function shellPathNeed(
  host: Host,
  { launch }: Profile,
  server: Server | undefined,
  command: string | undefined,
): ShellPathNeed | undefined {
  if (launch.path !== "desktop" || server?.transport !== "stdio") return undefined;
  // An entry that sets a PATH has chosen where to look.
  if (server.env.has("PATH") || server.env.has("Path")) return undefined;
  if (!command || (/[\\/]/.test(command) && !pathsOf(host).isAbsolute(command))) return undefined;

  const PATH = lastingPath(host);
  const inShell = { PATH, PATHEXT: host.env.PATHEXT };
  const onDesktop = { ...host.env, ...desktopPath(host) };
  const program = findProgram(command, inShell);
  if (!program) return undefined;
  const started = [command, ...startedBy(program, server)];
  const differing = started.filter((name) => {
    const [own, other] = [findProgram(name, inShell), findProgram(name, onDesktop)];
    return own && !isSameFind(host, own, other);
  });
  if (differing.length === 0) return undefined;
  const missing = differing.find((name) => !findProgram(name, onDesktop));

  // The full path alone is not enough, because the program may start others, as npx starts node.
  return { missing, program, PATH };
}

/** The server, with the shell's PATH if this agent could not start it otherwise. Only doctor renews a `previous` one. */
export function startable(
  host: Host,
  agent: Profile,
  server: Server,
  previous: Pick<EntryContent, "server" | "shellPath"> | undefined,
): Server {
  if (agent.launch.path !== "desktop" || server.transport !== "stdio" || server.env.has("PATH"))
    return server;
  const command = plainText(server.command);
  const isSame = previous?.server?.transport === "stdio" && plainText(previous.server.command) === command;
  const old = isSame ? previous.shellPath : undefined;
  const shellPath = old ?? shellPathNeed(host, agent, server, command);
  return shellPath ? withShellPath(server, shellPath) : server;
}
