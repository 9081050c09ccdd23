import { isDeepStrictEqual } from "node:util";
import type { Agent } from "../agents/agent.ts";
import { isEquivalent } from "../agents/encode-verified.ts";
import { isOff, type ServerTable } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { differingFields, fromFields, toFields } from "../model/fields.ts";
import { remembered } from "../model/groups.ts";
import { labelOf, NO_FILTER, narrowed, type Scope, type Server, slotsOf } from "../model/server.ts";
import { parseTyped, plainText } from "../model/template.ts";
import { withValue } from "../model/with-value.ts";
import type { AgentEntry, Workspace } from "./workspace.ts";

/*
 * Several agents may read one table, as when they read Claude's .mcp.json, or when one's file is a link to
 * another's. Its entries are then written once, by the first of those agents, in a form that all of them read.
 */

export function readsTable(workspace: Workspace, agent: Agent, scope: Scope, table: ServerTable): boolean {
  return (
    agent.scopes.includes(scope) &&
    workspace.tables(agent, scope).some((own) => workspace.isSameTable(own, table))
  );
}

/** The selected or `named` agents that read the table in which `agent` keeps this server. The first one writes it. */
export function readersOf(
  workspace: Workspace,
  agent: Agent,
  scope: Scope,
  name: string,
  named: readonly Agent[] = [],
): [Agent, ...Agent[]] {
  const { selection } = workspace;
  // A selected agent reads the table whatever a pin says, so even an entry that it passes over must suit it.
  const selected = selection.receivers(scope);
  const table = workspace.tableFor(agent, scope, name);
  const reads = (other: Agent): boolean => readsTable(workspace, other, scope, table);
  const byTable = workspace.once("selected readers", () => new Map<ServerTable, Agent[]>());
  const readers = [...remembered(byTable, table, () => selected.filter(reads)), agent];
  for (const further of [selection.of(scope, name), named]) {
    if (further !== selected)
      readers.push(...further.filter((other) => !selected.includes(other) && reads(other)));
  }
  const isAlone = readers.every((reader) => reader === agent);
  return isAlone ? [agent] : (AGENTS.filter((other) => readers.includes(other)) as [Agent, ...Agent[]]);
}

/**
 * The agents whose own file this entry stands in, when its agent only reads that file too, as Kilo does OpenCode's.
 * They have the server whether they are selected or not.
 */
export function ownersOf(workspace: Workspace, { agent, table }: AgentEntry): Agent[] {
  if (!table.isSecondary || table.scope !== "project") return [];
  const owns = (other: Agent): boolean =>
    workspace.tables(other, "project").some((own) => !own.isSecondary && workspace.isSameTable(own, table));
  return AGENTS.filter((other) => other !== agent && other.scopes.includes("project") && owns(other));
}

/** Whether a pin has made this reader of a shared table pass over the server. */
export function isKeptOut(workspace: Workspace, agent: Agent, scope: Scope, name: string): boolean {
  const veto = scope === "project" && workspace.configuration(agent).veto;
  if (!veto) return false;
  if (veto.keptOut.includes(name)) return true;
  return veto.switchedOff.includes(name) && !workspace.selection.of(scope, name).includes(agent);
}

/** Whether a pin to the `keepers` keeps this entry from its agent, although one of them reads it too. */
export function canBeKeptOut(
  workspace: Workspace,
  { agent, name, table }: AgentEntry,
  keepers: readonly Agent[],
): boolean {
  return (
    table.scope === "project" &&
    !!table.isSecondary &&
    !keepers.includes(agent) &&
    workspace.selection.receivers("project").includes(agent) &&
    !!workspace.configuration(agent).veto?.names.includes(name) &&
    readersOf(workspace, agent, "project", name, keepers).some((reader) => keepers.includes(reader))
  );
}

/** Those of the `others` that this entry's switch turns on or off too. Undefined if there is no switch to set. */
export function switchedAlong(
  workspace: Workspace,
  entry: AgentEntry,
  others: readonly Agent[],
  enabled: boolean,
): Agent[] | undefined {
  const edits = workspace.configuration(entry.agent).switching?.set(entry, enabled);
  if (!edits || "code" in edits) return undefined;
  const scope = entry.table.scope as Scope;
  const isOffIn = (view: Workspace, reader: Agent): boolean =>
    view.entries(entry.name, { agents: [reader], scope }).some(isOff);
  const after = workspace.after(edits);
  const readers = others.filter((reader) => !isKeptOut(workspace, reader, scope, entry.name));
  return readers.filter((reader) => isOffIn(workspace, reader) !== isOffIn(after, reader));
}

/** Whether the entry has a switch that turns it off and leaves it on for the `others`. */
export function canBeOffAlone(workspace: Workspace, entry: AgentEntry, others: readonly Agent[]): boolean {
  return switchedAlong(workspace, entry, others, false)?.length === 0;
}

/** One agent for each table in which these agents keep the server: the one that writes it. */
export function writersOf(
  workspace: Workspace,
  agents: readonly Agent[],
  scope: Scope,
  name: string,
): Agent[] {
  return [...new Set(agents.map((agent) => readersOf(workspace, agent, scope, name, agents)[0]))];
}

/** A table's entry. */
export interface TableEntry extends AgentEntry {
  /** Some reader of the table does not get the same server from it, or gets it twice. */
  readonly isMisread?: boolean;
}

/**
 * Whoever wrote a `cwd` or a whole `$TOKEN` meant it for the reader that understands it. Bringing the entry into
 * line must not take that away.
 */
function withOthersReading(own: Server, other: Server | undefined): Server {
  if (other?.transport !== own.transport) return own;
  if (differingFields(toFields(own), toFields(other)).length === 0) return own;
  const theirs = new Map(slotsOf(other).map((slot) => [labelOf(slot), slot.value]));
  const completed = fromFields(new Map([...toFields(other), ...toFields(own)]));
  return slotsOf(own).reduce((server, slot) => {
    const text = plainText(slot.value);
    const value = text?.includes("$") ? parseTyped(text) : undefined;
    return value && isDeepStrictEqual(value, theirs.get(labelOf(slot)))
      ? withValue(server, slot, value)
      : server;
  }, completed);
}

/** The entry as its writer reads it, with every restriction and approval that any reader of its table sees. */
export function tableEntry(
  workspace: Workspace,
  writer: Agent,
  scope: Scope,
  name: string,
  named: readonly Agent[] = [],
): TableEntry | undefined {
  const own = workspace.entry(writer, scope, name);
  const readers = own ? readersOf(workspace, writer, scope, name, named) : [];
  if (!own?.server || readers.length === 1) return own;

  const entries = readers.flatMap((reader) => workspace.entry(reader, scope, name) ?? []);
  const filter = entries.map((entry) => entry.server).reduce(narrowed, NO_FILTER);
  const server = { ...entries.map((entry) => entry.server).reduce(withOthersReading, own.server), ...filter };
  const off = entries.find(isOff);
  const { state, reason } = off ?? own;
  return {
    ...own,
    server,
    state,
    reason,
    offIn: off?.agent,
    outerFilter: entries.map((entry) => entry.outerFilter).reduce(narrowed, NO_FILTER),
    untranslatable: entries.find((entry) => entry.untranslatable)?.untranslatable,
    runsUnasked: entries.some((entry) => entry.runsUnasked),
    isMisread: entries.some((entry) => entry.isRepeated || !isEquivalent(entry.agent.dialect, entry, server)),
  };
}

/** The server that an edit of this entry starts from. One reader's view alone would drop what only another reads. */
export function serverToEdit(
  workspace: Workspace,
  entry: AgentEntry,
  named: readonly Agent[] = [],
): Server | undefined {
  const { agent, name, table, server } = entry;
  if (!server || !table.writable || table.scope === "managed") return server;
  const readers = readersOf(workspace, agent, table.scope, name, named);
  const shared = tableEntry(workspace, readers[0], table.scope, name, readers);
  return shared?.isMisread && workspace.isSameTable(shared.table, table) ? shared.server : server;
}
