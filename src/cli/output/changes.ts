import { fieldsIn } from "../../agents/encode-verified.ts";
import { AGENTS } from "../../agents/index.ts";
import { describeServer } from "../../model/describe.ts";
import { differingFields, EXCLUDED_TOOL, type Fields, toFields } from "../../model/fields.ts";
import { referencesOf, type Server } from "../../model/server.ts";
import { listOf } from "../../model/words.ts";
import { isSeenByAgents } from "../../planning/next-steps.ts";
import type { ServerChange } from "../../planning/outcome.ts";
import type { Session } from "../session.ts";
import { alignColumns } from "./columns.ts";
import { type Line, type Style, styled } from "./line.ts";
import { wrap } from "./wrap.ts";

const ACTION_STYLES: Readonly<Record<string, Style>> = { add: "green", remove: "red" };

/** One field's change, with values that are safe to show. A value that is not set is null. */
export interface Difference {
  readonly field: string;
  readonly before: string | null;
  readonly after: string | null;
  /** The agents that the new value came from, in a sync. */
  readonly from: readonly string[];
}

/** Excluded tools merge one by one, and are shown as one list. */
export function shownName(field: string): string {
  return field.startsWith(EXCLUDED_TOOL) ? "excludeTools" : field;
}

const shownServers = new WeakMap<Server, ReadonlyMap<string, string>>();

/** A server's masked values, by `shownName`. */
export function shownValues(
  server: Server | undefined,
  hidden: readonly string[] = [],
): ReadonlyMap<string, string> {
  if (!server) return new Map();
  const asField = (key: string): string => (key.startsWith("headers.") ? key.toLowerCase() : key);
  const describe = () =>
    new Map(Array.from(describeServer(server, hidden), ([key, text]) => [asField(key), text]));
  if (hidden.length > 0) return describe();
  const shown = shownServers.get(server) ?? describe();
  shownServers.set(server, shown);
  return shown;
}

export function differencesOf({
  agent,
  before,
  after,
  origins,
  filledIn,
}: Pick<ServerChange, "agent" | "before" | "after" | "origins" | "filledIn">): Difference[] {
  // A server that the user has just typed needs no repeating.
  if (!after || (!before && !origins)) return [];
  const dialect = AGENTS.find(({ id }) => id === agent)?.dialect;
  const held = (server: Server | undefined): Fields => {
    if (!server) return new Map();
    return dialect ? fieldsIn(dialect, server) : toFields(server);
  };
  const fields = new Set(differingFields(held(before), held(after)).map(shownName));
  if (!before) fields.delete("transport");
  const originsOf = (name: string): string[] =>
    differingFields(before ? toFields(before) : new Map(), toFields(after))
      .filter((field) => shownName(field) === name)
      .flatMap((field) => origins?.get(field) ?? []);
  // A reference looks the same as the text that spells it.
  const valueIn = (server: Server | undefined, other: Server | undefined, field: string): string | null => {
    const value = shownValues(server, filledIn).get(field) ?? null;
    const looksSame = value?.includes("${") && value === shownValues(other, filledIn).get(field);
    const isText = looksSame && server && other && referencesOf(server).length < referencesOf(other).length;
    return isText ? `${value} (as text)` : value;
  };
  return [...fields]
    .map((field) => ({
      field,
      before: valueIn(before, after, field),
      after: valueIn(after, before, field),
      from: [...new Set(originsOf(field))],
    }))
    .filter((difference) => difference.before !== null || difference.after !== null);
}

export function differenceLine({ field, before, after, from }: Difference, isNewServer = false): Line {
  const shown = (value: string | null): Line[number] => value ?? styled("dim", "(not set)");
  return [
    `  ${field}: `,
    ...(isNewServer ? [] : [shown(before), " -> "]),
    shown(after),
    ...(from.length > 0 ? [styled("dim", ` (from ${listOf(from)})`)] : []),
  ];
}

/** Variables that are only passed on share a line, since an entry may have dozens. */
function forwardingLine(forwarded: readonly Difference[]): Line[] {
  if (forwarded.length === 0) return [];
  const names = listOf(forwarded.map(({ field }) => field.slice("env.".length)));
  const from = forwarded.flatMap((difference) => difference.from);
  return [differenceLine({ field: "forwards", before: null, after: names, from }, true)];
}

/** The change's main file first. */
function filesOf({ file, edits }: ServerChange): string[] {
  return [...new Set([file, ...edits.map((edit) => edit.file.path)])];
}

/** An entry in a shared table is written once, and changes for each agent that reads it. */
export function forEachReader(changes: readonly ServerChange[]): ServerChange[] {
  const keyOf = (agent: string, { scope, name }: ServerChange): string => `${agent} ${scope} ${name}`;
  // A pin to one agent is no change of that agent's entry.
  const own = new Set(changes.filter(isSeenByAgents).map((change) => keyOf(change.agent, change)));
  return changes.flatMap((change) => {
    const others = change.readers?.filter((agent) => !own.has(keyOf(agent, change))) ?? [];
    return [change, ...others.map((agent) => ({ ...change, agent, edits: [] }))];
  });
}

function changeJson(change: ServerChange): object {
  const { name, agent, scope, action, file } = change;
  return { name, agent, scope, action, file, files: filesOf(change), fields: differencesOf(change) };
}

export function changesJson(changes: readonly ServerChange[]): object[] {
  return forEachReader(changes).map(changeJson);
}

/** The agents of a pin or a selection go under its row when they would widen every other row. */
function manyAgents({ agent }: ServerChange): boolean {
  return agent.split(",").length > 3;
}

/** A row for each change. What changes in a server stands once, under the agents in which it is the same. */
export async function changeLines(session: Session, planned: readonly ServerChange[]): Promise<Line[]> {
  const changes = forEachReader(planned);
  const rows = await alignColumns(
    changes.map((change) => [
      styled(ACTION_STYLES[change.action] ?? "cyan", change.action),
      styled("bold", change.name),
      manyAgents(change) ? `${change.agent.split(",").length} agents` : change.agent,
      change.scope,
      styled(
        "dim",
        filesOf(change)
          .map((file) => session.shorten(file))
          .join(", "),
      ),
    ]),
  );
  const details = changes.map((change) => {
    const differences = differencesOf(change);
    const forwarded = differences.filter(
      ({ field, before, after }) =>
        before === null && field === `env.${after?.slice(2, -1)}` && after?.startsWith("${"),
    );
    const lines = [
      ...differences
        .filter((each) => !forwarded.includes(each))
        .map((each) => differenceLine(each, !change.before)),
      ...forwardingLine(forwarded),
      ...(manyAgents(change)
        ? wrap([`  ${change.agent.replaceAll(",", ", ")}`], session.terminal.columns)
        : []),
    ];
    return { lines, key: JSON.stringify([change.scope, change.name, lines]) };
  });
  return rows.flatMap((row, index) => {
    const [own, next] = [details[index], details[index + 1]];
    // The last span is padding. Files that do not fit go on below.
    const lines = session.terminal.prose(row.slice(0, -1), "stdout", 4);
    return own && own.key !== next?.key ? [...lines, ...own.lines] : lines;
  });
}
