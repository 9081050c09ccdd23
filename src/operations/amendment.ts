import { UserError } from "../model/errors.ts";
import {
  guessTransport,
  type RemoteServer,
  type Scope,
  type Server,
  type StdioServer,
} from "../model/server.ts";
import { formatTemplate, type Template } from "../model/template.ts";
import { targetOf } from "../planning/draft.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { commandOrUrlProblem } from "./command-or-url.ts";
import { refuseEditorSpellings } from "./editor-spellings.ts";
import { fromHere, relocated } from "./relocate.ts";

/** What to change in a server. What is left out stays, and what is null is unset. */
export interface Amendment {
  /** The command with its arguments. */
  readonly words?: readonly [Template, ...Template[]];
  readonly env: ReadonlyMap<string, Template | null>;
  readonly cwd?: Template | null;
  readonly url?: Template;
  readonly transport?: RemoteServer["transport"];
  readonly headers: ReadonlyMap<string, Template | null>;
  readonly toolTimeoutMs?: number | null;
  readonly startupTimeoutMs?: number | null;
}

function amended<T>(old: T | undefined, given: T | null | undefined): T | undefined {
  return given === null ? undefined : (given ?? old);
}

/** A key that is there already keeps its place and spelling. `fold` makes two spellings of one key equal. */
function amendedMap(
  old: ReadonlyMap<string, Template>,
  given: ReadonlyMap<string, Template | null>,
  fold: (key: string) => string = (key) => key,
): Map<string, Template> {
  const values = new Map(old);
  for (const [typed, value] of given) {
    const key = [...values.keys()].find((known) => fold(known) === fold(typed)) ?? typed;
    if (value) values.set(key, value);
    else values.delete(key);
  }
  return values;
}

/** Only the new values are rewritten for the scope: the old ones start at the project's root already. */
function amendedCommand(workspace: Workspace, old: StdioServer, given: Amendment, scope: Scope): StdioServer {
  const [command, ...args] = given.words ?? [old.command, ...old.args];
  const cwd = amended(old.cwd, given.cwd);
  const typed = { ...old, command, args, cwd, env: amendedMap(old.env, given.env) };
  const placed = relocated(workspace, typed, fromHere(workspace, scope)) as StdioServer;
  return {
    ...typed,
    ...(given.words && { command: placed.command, args: placed.args }),
    cwd: given.cwd ? placed.cwd : cwd,
    env: new Map([...typed.env, ...[...placed.env].filter(([key]) => given.env.has(key))]),
  };
}

function amendedRemote(old: RemoteServer, given: Amendment): RemoteServer {
  const url = given.url ?? old.url;
  const [was, is] = [old.url, url].map((value) => guessTransport(formatTemplate(value)));
  // The transport follows the URL only where the old URL told it too.
  const transport = given.transport ?? (was === old.transport && is ? is : old.transport);
  const headers = amendedMap(old.headers, given.headers, (name) => name.toLowerCase());
  return { ...old, url, transport, headers };
}

function assertFits(name: string, { transport }: Server, given: Amendment): void {
  const isForCommand = !!given.words || given.env.size > 0 || given.cwd !== undefined;
  const isForUrl = !!given.url || !!given.transport || given.headers.size > 0;
  if (transport === "stdio" ? !isForUrl : !isForCommand) return;
  const problem =
    transport === "stdio"
      ? "runs a command, so it has no URL or headers"
      : "is a remote server, so it has no command, variables or directory";
  throw new UserError("usage", `${name} ${problem}`, { step: "add-anew", name });
}

function assertNoEditorSpelling({ agent, agentOnlyReason }: AgentEntry, given: Amendment): void {
  const values = [...given.env.values(), ...given.headers.values(), given.url, given.cwd];
  refuseEditorSpellings(
    (given.words ?? []).map(formatTemplate),
    values.map((value) => formatTemplate(value ?? [])),
    !!agentOnlyReason && !!agent.dialect.ownReference,
  );
}

export function amend(workspace: Workspace, entry: AgentEntry, old: Server, given: Amendment): Server {
  const { name, scope } = targetOf(entry);
  assertFits(name, old, given);
  assertNoEditorSpelling(entry, given);
  const server = {
    ...(old.transport === "stdio" ? amendedCommand(workspace, old, given, scope) : amendedRemote(old, given)),
    toolTimeoutMs: amended(old.toolTimeoutMs, given.toolTimeoutMs),
    startupTimeoutMs: amended(old.startupTimeoutMs, given.startupTimeoutMs),
  };
  const problem = commandOrUrlProblem(server);
  if (problem && (given.words || given.url)) throw new UserError("usage", problem);
  return server;
}
