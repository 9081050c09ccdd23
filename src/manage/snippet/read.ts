import type { Agent, Reading } from "../../agents/agent.ts";
import { ownSettings } from "../../agents/express.ts";
import { interpret } from "../../agents/files.ts";
import { toFields } from "../../model/fields.ts";
import { isTable, sameValue, type Table, tableAt, type Value, valueAt } from "../../model/json.ts";
import { narrowed, type Server, templatesOf } from "../../model/server.ts";
import { parseTyped } from "../../model/template.ts";
import { listOf } from "../../model/words.ts";
import { USUAL_AGENTS } from "../../workspace/workspace.ts";
import type { Addition, Original } from "../add.ts";
import { COMMON_KEYS, decodeCommon, keysReadFor } from "./common-dialect.ts";
import { type Controls, controlsOf } from "./controls.ts";
import type { Snippet } from "./document.ts";
import { inCommonSpelling } from "./spellings.ts";

export interface ReadOptions {
  /** The agent whose file this is, when that is known. */
  readonly owner?: Agent;
  readonly trust?: boolean;
}

/** A server as it was read. One that cannot be added has a refusal, and perhaps no `server`. */
export interface Pasted extends Addition {
  readonly server?: Server;
}

interface Attempt extends Reading {
  readonly agent?: Agent;
  readonly native?: Server;
  /** What was read, without auto-approval. */
  readonly raw: Table;
  readonly hadApproval?: boolean;
  readonly unread: readonly string[];
}

function attemptAs(agent: Agent, { rest }: Controls): Attempt {
  const { dialect } = agent;
  const pairs = Object.entries(rest(dialect.knownKeys));
  const known = Object.fromEntries(pairs.filter(([key]) => dialect.knownKeys.includes(key)));
  const raw = dialect.withoutApproval?.(known) ?? known;
  const { launcher: _theirs, ...reading } = interpret(dialect, raw);
  const unread = pairs.map(([key]) => key).filter((key) => !Object.hasOwn(known, key));
  return { ...reading, agent, raw, hadApproval: !sameValue(raw, known), unread };
}

/** An entry is in an agent's dialect when it has a key of that agent's own. Most are in nobody's. */
function bestAttempt(controls: Controls): Attempt {
  const raw = controls.rest([]);
  const reading = decodeCommon(raw);
  const read = reading.server ? keysReadFor(reading.server) : [];
  const common = { ...reading, raw, unread: Object.keys(raw).filter((key) => !read.includes(key)) };
  const attempts = USUAL_AGENTS.map((agent) => attemptAs(agent, controls)).filter(
    (attempt) =>
      attempt.hadApproval ||
      (attempt.bound && !common.server) ||
      Object.keys(attempt.raw).some((key) => !COMMON_KEYS.includes(key) && key !== "name"),
  );
  const rank = ({ server, bound, unread }: Attempt): number[] => [
    server ? 1 : 0,
    bound ? 1 : 0,
    -unread.length,
    server ? toFields(server).size : 0,
  ];
  const compare = (a: Attempt, b: Attempt): number =>
    rank(b)
      .map((score, index) => score - (rank(a)[index] ?? 0))
      .find(Boolean) ?? 0;
  return attempts.sort(compare)[0] ?? common;
}

/** Adds what the entry says in common words and the chosen dialect passes over. */
function completed(server: Server, entry: Table): Server {
  const toolTimeoutMs =
    server.toolTimeoutMs ?? (typeof entry.timeout === "number" ? entry.timeout || undefined : undefined);
  if (server.transport !== "stdio") return { ...server, toolTimeoutMs };
  const cwd = server.cwd ?? (typeof entry.cwd === "string" && entry.cwd ? parseTyped(entry.cwd) : undefined);
  return { ...server, toolTimeoutMs, cwd };
}

function originalOf({ agent, raw, server, native, bound }: Attempt): Original | undefined {
  if (!agent || !native) return undefined;
  const settings = ownSettings(agent.dialect, raw, native).filter(({ path }) => path[0] !== "description");
  return bound || settings.length > 0 ? { agent, raw, server, bound, settings } : undefined;
}

function holdsUnexpanded(server: Server): boolean {
  return templatesOf(server).some(({ value }) =>
    value.some((part) => typeof part === "string" && /\$\{\w/.test(part)),
  );
}

function refused(name: string, reason: string, isExpected?: boolean, server?: Server): Pasted {
  const serverFor = (): Server => server as Server;
  return { name, server, serverFor, refusal: { reason, isExpected } };
}

/** One entry of a snippet as a server to add, with a note for whatever was changed or left out. */
export function readServer(
  { document }: Snippet,
  name: string,
  given: Value,
  { owner, trust }: ReadOptions,
): Pasted {
  if (!isTable(given)) return refused(name, "the entry must be a table of settings");
  const [notes, objections]: [Set<string>, string[]] = [new Set(), []];
  const inputs = [document.data, tableAt(document.data, ["mcp"])].flatMap(
    (table) => valueAt(table, ["inputs"]) ?? [],
  );
  const entry = inCommonSpelling(given, {
    inputs,
    note: (text) => notes.add(text),
    refuse: (text) => objections.push(text),
  });
  const own = owner && attemptAs(owner, controlsOf(given, name, document.data));
  const controls = controlsOf(entry, name, document.data);
  // An entry that its own agent refuses may still be clear to a reader.
  const isOwn = !!own?.server;
  const attempt = own?.server ? own : bestAttempt(controls);
  if (isOwn) notes.clear();
  const objection = controls.problem ?? attempt.problem?.message ?? (isOwn ? undefined : objections[0]);
  if (objection || !attempt.server) return refused(name, objection ?? "the entry cannot be read");

  const read = isOwn ? attempt.server : completed(attempt.server, entry);
  const server = { ...read, ...narrowed(read, controls.filter) };
  if (controls.isOff) return refused(name, "it is turned off where it comes from", true, server);
  const taken = [
    "type",
    "description",
    ...(isOwn ? [] : ["timeout", ...(server.transport === "stdio" ? ["cwd"] : [])]),
  ];
  const unread = attempt.unread.filter((key) => !taken.includes(key));
  if (unread.length > 0)
    notes.add(`left out ${listOf(unread.map((key) => `"${key}"`))}, which mcpctl cannot carry`);
  if ((controls.approves || attempt.hadApproval) && !trust)
    notes.add("its auto-approval was left out; --trust lets all its tools run unasked");
  if (holdsUnexpanded(server)) notes.add("a ${…} in it is plain text where it comes from, and stays so");
  return {
    name,
    server,
    serverFor: () => server,
    original: originalOf(attempt),
    autoApprove: trust,
    description: typeof entry.description === "string" ? entry.description : undefined,
    notes: Array.from(notes, (note) => `${name}: ${note}.`),
  };
}
