import type { Agent } from "../../agents/agent.ts";
import { groupBy } from "../../model/groups.ts";
import type { AgentEntry } from "../../workspace/workspace.ts";
import { alignColumns, clipCommand } from "./columns.ts";
import { isFiltered, stateSpan } from "./entries.ts";
import { type Line, type Span, styled, unstyled } from "./line.ts";
import type { Terminal } from "./terminal.ts";
import { wrap } from "./wrap.ts";

/** So many agents always get a column each. */
const FEW_AGENTS = 3;
/** More agents do only while this much is left for what a server runs. */
const ROOM_FOR_TARGET = 16;

/** One name in one scope, or in one add-on. */
export interface ServerRow {
  /** In falling precedence within each agent. */
  readonly entries: readonly [AgentEntry, ...AgentEntry[]];
  /** The agents that could be expected to have it. */
  readonly agents: readonly Agent[];
  /** The agents that have it too, in a scope that does not select them. */
  readonly unselected: readonly Agent[];
  readonly sync: string;
  readonly isPinned: boolean;
  /** The command line or URL, safe to show. */
  readonly target: string;
}

type Widths = Pick<Terminal, "columns" | "clipsAt">;

function markedState(entry: AgentEntry): string {
  return isFiltered(entry) ? `${entry.state}*` : entry.state;
}

function entryOf({ entries }: ServerRow, agent: Agent): AgentEntry | undefined {
  return entries.find((entry) => entry.agent === agent);
}

/** Explains the mark, if a cell has it. Of an agent's entries in one row, only the one that wins has a cell. */
export function legendOf(rows: readonly ServerRow[]): Line[] {
  const isMarked = (row: ServerRow): boolean =>
    row.entries.some((entry) => isFiltered(entry) && entry === entryOf(row, entry.agent));
  if (!rows.some(isMarked)) return [];
  return [[], [styled("dim", "* A filter hides tools. `mcpctl tools <name>` shows which.")]];
}

function header(middle: readonly string[]): Line {
  return ["server", "scope", ...middle, "sync", "runs"].map((title) => styled("dim", title.toUpperCase()));
}

function cells({ entries, sync, isPinned, target }: ServerRow, middle: Line): Line {
  const [{ name, table }] = entries;
  return [
    styled("bold", name),
    // A marketplace's name would leave little room for the server's.
    table.addOn ? `${table.addOn.kind} ${table.addOn.name.split("@")[0]}` : table.scope,
    ...middle,
    styled(sync === "ok" || table.addOn ? "dim" : "yellow", isPinned ? `${sync},pin` : sync),
    target,
  ];
}

function columnForEachAgent(rows: readonly ServerRow[], agents: readonly Agent[]): Line[] {
  const stateIn = (row: ServerRow, agent: Agent): Span => {
    const entry = entryOf(row, agent);
    if (entry) return stateSpan(entry, markedState(entry));
    return styled("dim", row.unselected.includes(agent) ? "unselected" : "-");
  };
  const statesOf = (row: ServerRow): Line => agents.map((agent) => stateIn(row, agent));
  return [header(agents.map(({ id }) => id)), ...rows.map((row) => cells(row, statesOf(row)))];
}

/** The commonest state with its count, and a line for the agents in each other state. */
function statesByCount(row: ServerRow, all: readonly Agent[]): { cell: Span; exceptions: Line[] } {
  const entries = all.flatMap((agent) => entryOf(row, agent) ?? []);
  const groups = groupBy(entries, markedState).sort((a, b) => b.length - a.length);
  const [commonest = row.entries, ...others] = groups;
  const missing = row.agents.filter((agent) => !entryOf(row, agent));
  const exception = (label: Span, agents: readonly Agent[]): Line => [
    "  ",
    label,
    ` in ${agents.map(({ id }) => id).join(", ")}`,
  ];
  return {
    cell: stateSpan(commonest[0], `${commonest.length} ${markedState(commonest[0])}`),
    exceptions: [
      ...others.map((group) =>
        exception(
          stateSpan(group[0], markedState(group[0])),
          group.map(({ agent }) => agent),
        ),
      ),
      ...(missing.length > 0 ? [exception(styled("dim", "not"), missing)] : []),
    ],
  };
}

async function oneColumnForAll(
  rows: readonly ServerRow[],
  agents: readonly Agent[],
  { columns, clipsAt }: Widths,
): Promise<Line[]> {
  const states = rows.map((row) => ({ row, ...statesByCount(row, agents) }));
  const table = [header(["agents"]), ...states.map(({ row, cell }) => cells(row, [cell]))];
  const [titles = [], ...aligned] = await alignColumns(table, clipsAt, [4, 0], clipCommand);
  return [
    titles,
    ...states.flatMap(({ exceptions }, index) => [
      aligned[index] ?? [],
      ...exceptions.flatMap((line) => wrap(line, columns, 4)),
    ]),
    [],
    ...wrap([`Agents: ${agents.map(({ id }) => id).join(", ")}`], columns),
  ];
}

/** The table of `list`: a column for each agent while that fits, as in a pipe, and otherwise one for all. */
export async function serverTable(
  rows: readonly ServerRow[],
  agents: readonly Agent[],
  widths: Widths,
): Promise<Line[]> {
  const table = columnForEachAgent(rows, agents);
  if (agents.length > FEW_AGENTS) {
    const [titles = []] = await alignColumns(table.map((line) => line.slice(0, -1)));
    const width = unstyled(titles).length;
    if (width + ROOM_FOR_TARGET > widths.clipsAt) return oneColumnForAll(rows, agents, widths);
  }
  return alignColumns(table, widths.clipsAt, [agents.length + 3, 0], clipCommand);
}
