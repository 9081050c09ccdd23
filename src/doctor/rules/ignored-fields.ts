import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Fault, Rule } from "../../agents/diagnosis.ts";
import { isEquivalent } from "../../agents/encode-verified.ts";
import { type Entry, isOff } from "../../agents/entry.ts";
import { meaningOf } from "../../agents/spellings.ts";
import { differingFields, toFields } from "../../model/fields.ts";
import { type DataObject, isObject, stringsAt } from "../../model/json.ts";
import { narrowed, type Scope, type Server } from "../../model/server.ts";
import { template } from "../../model/template.ts";
import { adviceToTurnOff } from "../../planning/switch-entry.ts";
import { readersOf } from "../../workspace/shared-tables.ts";
import type { View } from "../view.ts";
import { meantKey, renamed, without } from "./repairs.ts";

/** Notes for people, which nobody expects an agent to read. */
const NOTE = /^(?:[_$#/]|x-|(?:comments?|notes?|description|name|title|docs?|version|icon|tags)$)/i;

const OFFERS_HIDDEN_TOOLS = "It offers the tools that it should hide.";

type Remedy = Pick<Fault, "hint" | "fix" | "effect" | "severity">;

/** Whether the agent does what the field asks anyway. */
function isHarmless(key: string, raw: DataObject, entry: Entry): boolean {
  const value = raw[key];
  const meaning = meaningOf(key);
  if (key === "enabled" || key === "disabled") return value === (key === "enabled") || isOff(entry);
  if (meaning === "type") return (value === "sse") === (entry.native?.transport === "sse");
  if (meaning === "cwd" && typeof value === "string")
    return /^(?:\.\/?|\$\{(?:workspace(?:Folder|Root)|PWD)\})?$/.test(value);
  return (
    !value || (meaning !== "includeTools" && typeof value === "object" && Object.keys(value).length === 0)
  );
}

function isFilter(key: string, raw: DataObject): boolean {
  const meaning = meaningOf(key);
  return Array.isArray(raw[key]) && (meaning === "includeTools" || meaning === "excludeTools");
}

function renaming(key: string, meant: string, raw: DataObject, { agent: { dialect } }: View): Remedy {
  if (Object.hasOwn(raw, meant)) return { hint: `Merge it into "${meant}".` };
  const fixed = renamed(raw, key, meant);
  const [before, after] = [raw, fixed].map((entry) => dialect.decode(entry).server);
  // Auto-approval is no part of a server's meaning, so a slip in its key is never put right.
  const helps = before && after && differingFields(toFields(before), toFields(after)).length > 0;
  return { hint: `Did you mean "${meant}"?`, fix: helps ? { raw: fixed } : undefined };
}

function remedyFor(key: string, raw: DataObject, entry: Entry, view: View): Remedy {
  const { name, server } = entry;
  const { dialect, title } = view.agent;
  if (key === "enabled" || key === "disabled") {
    return {
      effect: "It starts the server.",
      hint: adviceToTurnOff(view.context, { ...entry, agent: view.agent }),
    };
  }
  if (/^env_?file$/i.test(key)) {
    return { effect: "The server gets none of that file's variables.", hint: 'Name each one in "env".' };
  }
  const meant = meantKey(key, dialect);
  if (meant) return renaming(key, meant, raw, view);
  if (/timeout/i.test(key)) {
    const known = dialect.knownKeys.filter((other) => /timeout/i.test(other)).join(", ");
    return { hint: known ? `The timeouts that ${title} reads: ${known}.` : "Remove it." };
  }
  const meaning = meaningOf(key);
  const value = raw[key];
  if (server && isFilter(key, raw)) {
    const filtered = withLackingFilter(key, raw, entry, view);
    if (!filtered) return { severity: "info", hint: "Those tools are hidden by other means, so it can go." };
    return {
      effect: OFFERS_HIDDEN_TOOLS,
      hint: `Set the filter with \`mcpctl tools ${name}\`, and remove the field.`,
      fix: { raw: without(raw, key), server: filtered },
    };
  }
  if (server?.transport === "stdio" && typeof value === "string" && meaning === "cwd") {
    const exists = existsSync(resolve(view.directory, value));
    return {
      effect: "The server runs wherever the agent was started.",
      hint: [{ step: "add-with-directory" }, ", or remove the field."],
      fix: exists ? { raw: without(raw, key), server: { ...server, cwd: template(value) } } : undefined,
    };
  }
  return { hint: "Remove it, unless another program reads this file." };
}

/** The server with the field's filter. Undefined for another field, and if the agent hides those tools anyway. */
function withLackingFilter(key: string, raw: DataObject, entry: Entry, { agent }: View): Server | undefined {
  const { server, outerFilter, filterIsIgnored } = entry;
  if (!server || !isFilter(key, raw)) return undefined;
  const asked = { excludeTools: [], [meaningOf(key) as string]: stringsAt(raw, [key]) };
  const applied = { ...server, ...narrowed(server, outerFilter) };
  const wanted = { ...applied, ...narrowed(applied, asked) };
  const isApplied = !filterIsIgnored && isEquivalent(agent.dialect, { ...entry, server: applied }, wanted);
  return isApplied ? undefined : { ...server, ...narrowed(server, asked) };
}

function remedyForUnread(key: string, raw: DataObject, entry: Entry, view: View): Remedy {
  if (isHarmless(key, raw, entry)) return { severity: "info", hint: "It changes nothing here, and can go." };
  return remedyFor(key, raw, entry, view);
}

/** Whether the field is there for another agent that reads the same table. */
function servesAnotherReader(key: string, { name, table }: Entry, { agent, context }: View): boolean {
  const scope = table.scope as Scope;
  if (!agent.scopes.includes(scope)) return false;
  return readersOf(context, agent, scope, name).some(({ dialect }) => dialect.knownKeys.includes(key));
}

/** Another reader's field must stay. It is a fault only if it restricts a server that is free in this agent. */
function remedyForShared(key: string, raw: DataObject, entry: Entry, view: View): Remedy | undefined {
  if (isHarmless(key, raw, entry)) return undefined;
  if (key === "enabled" || key === "disabled") return remedyFor(key, raw, entry, view);
  const server = withLackingFilter(key, raw, entry, view);
  if (!server) return undefined;
  return {
    effect: OFFERS_HIDDEN_TOOLS,
    hint: `Set the filter with \`mcpctl tools ${entry.name}\`. Keep the field: another agent reads it.`,
    fix: { server },
  };
}

export const IGNORED_FIELD: Rule<View> = {
  id: "field-ignored",
  severity: "warning",
  summary:
    "A field that the agent does not read: a slip, or another dialect's, unless it serves another reader of the file.",
  *entry(entry, view) {
    const { raw, problem } = entry;
    const { dialect, title } = view.agent;
    if (problem || !isObject(raw)) return;
    for (const key of Object.keys(raw)) {
      if (dialect.knownKeys.includes(key) || NOTE.test(key)) continue;
      const remedy = servesAnotherReader(key, entry, view)
        ? remedyForShared(key, raw, entry, view)
        : remedyForUnread(key, raw, entry, view);
      if (remedy) yield { message: `${title} ignores "${key}".`, path: [key], ...remedy };
    }
  },
};
