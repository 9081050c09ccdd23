import { titlesOf } from "../agents/profile.ts";
import type { Consent } from "../doctor/consent.ts";
import type { Request } from "../doctor/request.ts";
import { authProviderFor, loginFor } from "../doctor/request.ts";
import { prepareTrials } from "../doctor/trials.ts";
import { offers, type ViewedEntry } from "../doctor/view.ts";
import { UserError } from "../model/errors.ts";
import type { DataObject } from "../model/json.ts";
import { probe } from "../probe/probe.ts";
import type { Failure, Output, Tool } from "../probe/result.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import { argumentsFor, type TypedArguments } from "./call-arguments.ts";
import { entriesToStart, FAILURE_CODES, noSuchTool, whyNotStarted } from "./tools-source.ts";

/** As long as the most patient agent waits. */
const DEFAULT_TIMEOUT_MS = 600_000;

export interface Call extends Focus {
  readonly name: string;
  readonly tool: string;
  readonly arguments: TypedArguments;
  /** Where to read about the parameters, for when the arguments do not fit them. */
  readonly hint: string;
  readonly timeoutMs?: number;
  readonly consent: Consent;
  /** Start the server and check the arguments, but call nothing. */
  readonly dryRun?: boolean;
  /** Gets the server's answer as it was sent, before the server is stopped. */
  onAnswer(result: DataObject): void;
}

export interface CallReport {
  /** The id of the agent in whose place the call was made. */
  readonly agent?: string;
  /** In a dry run, what the tool would have got. */
  readonly arguments?: DataObject;
  readonly error?: UserError;
  /** What the server printed besides MCP, masked. Only a failure has it. */
  readonly output?: readonly string[];
}

/** The entries whose agents offer the tool. One that needs no question comes first. */
function offering(viewed: readonly ViewedEntry[], { name, tool }: Call): ViewedEntry[] {
  const found = viewed.filter(([view, entry]) => offers(view, entry, tool));
  const rank = ([, { state }]: ViewedEntry): number => (state === "active" ? 0 : 1);
  if (found.length > 0) return found.sort((a, b) => rank(a) - rank(b));
  throw new UserError(
    "hidden-tool",
    `the filter of "${name}" hides "${tool}" in ${titlesOf(viewed.map(([{ agent }]) => agent))}`,
    `\`mcpctl tools ${name}\` shows what is hidden.`,
  );
}

async function firstAllowed(viewed: readonly ViewedEntry[], call: Call): Promise<Request | UserError> {
  let refusal: UserError | undefined;
  for (const one of viewed) {
    const { requests, untried } = await prepareTrials([one], call.consent);
    if (requests[0]) return requests[0];
    const { code = "cannot-start", reason, hint } = untried[0] ?? {};
    refusal ??= new UserError(code, `"${call.name}" was not started: ${reason}`, hint);
  }
  return refusal as UserError;
}

function callFailure(name: string, result: Failure & Output): CallReport {
  const code = FAILURE_CODES[result.kind];
  const output = [...result.junk, ...result.stderr.split("\n")].filter((line) => line.trim());
  return { error: new UserError(code, `${name}: ${result.detail}`), output };
}

/** Doctor knows why a server does not start, and its knowledge is loaded only then. */
async function diagnose(request: Request, result: Failure & Output & { ok: false }): Promise<CallReport> {
  const { failure } = await import("../doctor/causes/failure.ts");
  const trial = { ...request, result };
  const [, { message, effect = "", hint, output }] = failure(trial, result, [trial]);
  const summary = `"${request.entry.name}" did not start`;
  return { error: new UserError(FAILURE_CODES[result.kind], summary, [message, effect, hint]), output };
}

/** Starts or contacts the server once, as one agent would, and calls one tool. Bad usage throws. */
export async function callOnce(workspace: Workspace, call: Call): Promise<CallReport> {
  const { name, tool } = call;
  const viewed = await entriesToStart(workspace, call, name);
  if (viewed.length === 0) {
    const why = whyNotStarted(workspace, name, call);
    return { error: new UserError("cannot-start", `"${name}" cannot be called`, why) };
  }
  const request = await firstAllowed(offering(viewed, call), call);
  if (request instanceof UserError) return { error: request };

  let misuse: unknown;
  let typed: DataObject | undefined;
  const prepare = (tools: readonly Tool[]): DataObject | undefined => {
    try {
      const found = tools.find((candidate) => candidate.name === tool);
      if (!found) throw noSuchTool(name, tool, tools);
      typed = argumentsFor(found.definition.inputSchema, call.arguments, call.hint);
      return call.dryRun ? undefined : { name: tool, arguments: typed };
    } catch (error) {
      // The probe would take it for the server's fault.
      misuse = error;
      return undefined;
    }
  };
  const { launch, connection, route, secrets, limit, entry, view } = request;
  const login = await loginFor(request);
  const result = await probe(launch, {
    client: connection.client,
    leavesOrigin: connection.leavesOrigin,
    route,
    authProvider: authProviderFor(request, login),
    secrets: [...secrets, ...(login?.secrets() ?? [])],
    timeoutMs: limit.ms,
    call: {
      prepare,
      onAnswer: call.onAnswer,
      timeoutMs: call.timeoutMs ?? entry.server?.toolTimeoutMs ?? DEFAULT_TIMEOUT_MS,
    },
  });
  await login?.settled();
  if (misuse) throw misuse;
  if (result.ok) return { agent: view.agent.id, arguments: call.dryRun ? typed : undefined };
  return { agent: view.agent.id, ...(typed ? callFailure(name, result) : await diagnose(request, result)) };
}
