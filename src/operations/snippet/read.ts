import type { Agent } from "../../agents/agent.ts";
import { ownSettings } from "../../agents/encode-verified.ts";
import { type DataObject, isObject, objectAt, type Path, sameValue, type Value } from "../../model/json.ts";
import { isLauncherKey } from "../../model/launcher-entry.ts";
import type { Message } from "../../model/message.ts";
import { narrowed, type Server, slotsOf } from "../../model/server.ts";
import { withoutShellPath } from "../../model/shell-path.ts";
import { parseTyped } from "../../model/template.ts";
import { listOf } from "../../model/words.ts";
import type { Addition, OriginalEntry, RefusedAddition } from "../addition.ts";
import { commandOrUrlProblem } from "../command-or-url.ts";
import { type Attempt, attemptAs, bestAttempt } from "./attempts.ts";
import { controlsOf } from "./controls.ts";
import type { InputVariables } from "./inputs.ts";
import { withoutLogin } from "./login.ts";
import { inCommonSpelling } from "./spellings.ts";

const TURNED_OFF = "it is turned off where it comes from; turn it on there to add it";

export interface ReadOptions {
  /** The agent whose file this is, when that is known. */
  readonly owner?: Agent;
  readonly trust?: boolean;
}

export type Pasted = (Addition & { readonly server: Server }) | RefusedAddition;

/** Adds what the entry says in common words and the chosen dialect passes over. */
function completed(server: Server, entry: DataObject): Server {
  const toolTimeoutMs =
    server.toolTimeoutMs ?? (typeof entry.timeout === "number" ? entry.timeout || undefined : undefined);
  if (server.transport !== "stdio") return { ...server, toolTimeoutMs };
  const cwd = server.cwd ?? (typeof entry.cwd === "string" && entry.cwd ? parseTyped(entry.cwd) : undefined);
  const passedOver = Object.entries(objectAt(entry, ["env"]))
    .filter(([key]) => !server.env.has(key) && !isLauncherKey(key))
    .map(([key, value]) => [key, parseTyped(String(value))] as const);
  return { ...server, toolTimeoutMs, cwd, env: new Map([...server.env, ...passedOver]) };
}

function originalOf(
  { agent, raw, server, native, agentOnlyReason }: Attempt,
  whole: Server,
): OriginalEntry | undefined {
  if (!agent || !native) return undefined;
  const isShared = ([key, name = ""]: Path): boolean =>
    key === "description" || (key === "env" && whole.transport === "stdio" && whole.env.has(name));
  const settings = ownSettings(agent.dialect, raw, native).filter(({ path }) => !isShared(path));
  return agentOnlyReason || settings.length > 0
    ? { agent, raw, server, agentOnlyReason, settings }
    : undefined;
}

function holdsUnexpanded(server: Server): boolean {
  return slotsOf(server).some(({ value }) =>
    value.some((part) => typeof part === "string" && /\$\{\w/.test(part)),
  );
}

/** One entry of a snippet as a server to add, with a note for whatever was changed or left out. */
export function readServer(
  inputs: InputVariables,
  name: string,
  given: Value,
  { owner, trust }: ReadOptions,
): Pasted {
  const invalid = (reason: string): RefusedAddition => ({ name, code: "invalid-entry", reason });
  if (!isObject(given)) return invalid("the entry must be a table of settings");
  const notes = new Set<Message>();
  const unsupported: string[] = [];
  const spelled = inCommonSpelling(given, {
    inputs,
    note: (text) => notes.add(text),
    refuse: (text) => unsupported.push(text),
  });
  const entry = withoutLogin(spelled, owner);
  const own = owner && attemptAs(owner, controlsOf(withoutLogin(given, owner)));
  const controls = controlsOf(entry);
  if (controls.isOff) return { name, code: "turned-off", reason: TURNED_OFF, isExpected: true };
  // An entry that its own agent refuses may still be clear to a reader.
  const isOwn = !!own?.server;
  const attempt = own?.server ? own : bestAttempt(controls);
  if (isOwn) notes.clear();
  if (controls.refusal) return { name, ...controls.refusal };
  if (attempt.problem) return invalid(attempt.problem.message);
  if (!isOwn && unsupported[0]) return { name, code: "unsupported", reason: unsupported[0] };
  if (!attempt.server) return invalid("the entry cannot be read");
  const problem = !attempt.agentOnlyReason && commandOrUrlProblem(attempt.server);
  if (problem) return invalid(problem);

  // A copy of Claude Desktop's file may have any name.
  const read = withoutShellPath(isOwn ? attempt.server : completed(attempt.server, entry));
  const server = { ...read, ...narrowed(read, controls.filter) };
  const taken = [
    "type",
    "name",
    "description",
    "inputs",
    ...(isOwn ? [] : ["timeout", ...(server.transport === "stdio" ? ["cwd"] : [])]),
  ];
  const unread = attempt.unread.filter((key) => !taken.includes(key) && !sameValue(entry[key], {}));
  if (unread.length > 0)
    notes.add(`left out ${listOf(unread.map((key) => `"${key}"`))}, which mcpctl cannot carry`);
  if (entry !== spelled) notes.add("its OAuth login was left out, because each agent logs in by itself");
  if ((controls.approves || attempt.hadApproval) && !trust)
    notes.add(["its auto-approval was left out;", { step: "approve-all" }]);
  if (holdsUnexpanded(server)) notes.add("a ${…} in it is plain text where it comes from, and stays so");
  return {
    name,
    server,
    serverFor: () => server,
    original: originalOf(attempt, server),
    autoApprove: trust,
    description: typeof entry.description === "string" ? entry.description : undefined,
    notes: Array.from(notes, (note) => [`${name}:`, note, "."]),
  };
}
