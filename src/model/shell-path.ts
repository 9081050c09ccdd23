import type { Server, StdioServer } from "./server.ts";
import { plainText, template } from "./template.ts";

/*
 * The entry of an agent that no shell starts may name its program in full, and bring the shell's PATH along. That is a
 * form of the entry for one machine, and no part of the server, so a variable beside them keeps the command as given.
 */

const GIVEN_COMMAND = "MCPCTL_COMMAND";

export interface ShellPath {
  /** The command's full path. */
  readonly program: string;
  readonly PATH: string;
}

export function withShellPath(server: StdioServer, { program, PATH }: ShellPath): StdioServer {
  const env = new Map(server.env).set("PATH", template(PATH)).set(GIVEN_COMMAND, server.command);
  return { ...server, command: template(program), env };
}

export function shellPathOf(server: Server): ShellPath | undefined {
  if (server.transport !== "stdio" || !server.env.has(GIVEN_COMMAND)) return undefined;
  const program = plainText(server.command);
  const PATH = plainText(server.env.get("PATH") ?? []);
  return program && PATH ? { program, PATH } : undefined;
}

export function withoutShellPath(server: Server): Server {
  const program = shellPathOf(server)?.program;
  if (program === undefined || server.transport !== "stdio") return server;
  const env = new Map(server.env);
  const given = plainText(env.get(GIVEN_COMMAND) ?? []) ?? "";
  env.delete("PATH");
  env.delete(GIVEN_COMMAND);
  // The user may have given a full path, or have put another program into the entry since.
  const command = program.endsWith(`/${given}`) ? template(given) : server.command;
  return { ...server, command, env };
}
