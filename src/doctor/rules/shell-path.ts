import { existsSync } from "node:fs";
import type { Fault } from "../../agents/diagnosis.ts";
import type { Entry } from "../../agents/entry.ts";
import { lastingPath, lostFromPath, renewedPath, shellPathNeed } from "../../agents/shell-path.ts";
import { isBridge } from "../../bridge/registration.ts";
import type { Server, StdioServer } from "../../model/server.ts";
import { type ShellPath, withShellPath } from "../../model/shell-path.ts";
import { plainText, template } from "../../model/template.ts";
import { findProgram } from "../../system/programs.ts";
import type { View } from "../view.ts";
import { Paths } from "./paths.ts";

/** An upgrade of Node, for one, moves the programs that an entry names in full. */
function movedCommand({ server, shellPath }: Entry, view: View): Fault | undefined {
  if (server?.transport !== "stdio" || !shellPath) return undefined;
  const command = plainText(server.command);
  if (!command || shellPath.program === command || existsSync(shellPath.program)) return undefined;
  const { host } = view.context;
  const program = findProgram(command, { ...host.env, PATH: lastingPath(host) });
  if (!program) return undefined;
  const PATH = renewedPath(host, server, { ...shellPath, program });
  return {
    message: `${command} is no longer at ${shellPath.program}.`,
    hint: "Give the command's present full path, and set PATH in the server's variables.",
    path: ["command"],
    fix: { server: withShellPath(server, { program, PATH }) },
  };
}

/** The bridge's entry holds the shell's PATH as a plain variable. In any other entry, that is the user's choice. */
function pathOfBridge(server: StdioServer): ShellPath | undefined {
  const [program, PATH] = [server.command, server.env.get("PATH") ?? []].map(plainText);
  return isBridge(server) && program && PATH ? { program, PATH } : undefined;
}

/** The PATH that mcpctl wrote into an entry goes stale when a version manager moves what was on it. */
export function stalePath({ server, shellPath }: Entry, view: View): Fault | undefined {
  if (view.agent.launch.path !== "desktop" || server?.transport !== "stdio") return undefined;
  const { host } = view.context;
  const written = shellPath ?? pathOfBridge(server);
  const lost = written && lostFromPath(host, server, written);
  if (!lost) return undefined;
  const PATH = renewedPath(host, server, written);
  const renewed = shellPath
    ? withShellPath(server, { ...shellPath, PATH })
    : { ...server, env: new Map(server.env).set("PATH", template(PATH)) };
  return {
    // The bridge starts without Gemini CLI, and also looks for it beside Node.
    severity: lost === "gemini" ? "warning" : "error",
    message: `The entry's PATH is out of date: ${lost} is on your shell's PATH, but the entry's no longer leads there.`,
    hint: "Set PATH in the server's variables to your shell's.",
    path: ["env"],
    fix: { server: renewed },
  };
}

/** The fault of a server that starts from a shell, in an agent that lacks the shell's PATH. Writing its entry anew cures it. */
export function needOfShellPath(server: Server, entry: Entry, view: View): Fault | undefined {
  if (view.agent.launch.path !== "desktop") return undefined;
  const outdated = movedCommand(entry, view) ?? stalePath(entry, view);
  if (outdated || entry.shellPath) return outdated;
  const paths = new Paths(server, view);
  const command = paths.text(paths.slot("command"));
  const target = command && /[\\/]/.test(command) ? paths.resolve(command) : command;
  const need = shellPathNeed(view.context.host, view.agent, entry.server, target);
  if (!need?.missing) return undefined;

  const subject = need.missing === target ? command : `${command} needs ${need.missing}, which`;
  return {
    message: `${subject} is only on your shell's PATH.`,
    effect: `${view.agent.title} does not start from a shell, and may not find it.`,
    hint: "Give the command's full path, and set PATH in the server's variables.",
    path: ["command"],
    fix: { server: entry.server },
  };
}

/** An editor has the shell's PATH only some of the time. No fix is offered, since a team may share the entry. */
export function* riskOfDesktopPath(server: Server, entry: Entry, view: View): Iterable<Fault> {
  const { desktopPath, inherited } = view.runtime;
  const started = entry.launcher ? entry.native : server;
  if (desktopPath === undefined || started?.transport !== "stdio" || started.env.has("PATH")) return;
  const command = plainText(started.command);
  if (!command || /[\\/]/.test(command)) return;
  if (view.findProgram(command, desktopPath) || !view.findProgram(command, inherited.PATH)) return;
  yield {
    severity: "warning",
    message: `${command} is only on your shell's PATH.`,
    effect: `${view.agent.title} may not find it when the desktop starts it.`,
    hint: `If so, start the editor from a terminal, or link ${command} into /usr/local/bin.`,
    path: ["command"],
  };
}
