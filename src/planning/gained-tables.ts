import type { Agent } from "../agents/agent.ts";
import { isEquivalent } from "../agents/encode-verified.ts";
import { namesIn, type ServerTable } from "../agents/entry.ts";
import type { Touched } from "../base/agreement.ts";
import { narrowed, type Server, toolsUncovered } from "../model/server.ts";
import type { Change, FileEdit } from "../transaction/plan.ts";
import { serverToEdit } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";

/*
 * An edit to one server can make an agent read a file that it ignored, as Kilo does opencode.json once the last
 * reference has left it. That changes what the agent has of every server there.
 */

export interface SecondaryTable {
  readonly agent: Agent;
  readonly table: ServerTable;
  readonly names: readonly string[];
}

/** The tables that the selected agents read beside their own. */
export function secondaryTables(workspace: Workspace): SecondaryTable[] {
  return workspace.selection.selectedIfReadable("project").flatMap((agent) =>
    workspace
      .tables(agent, "project")
      .filter(({ isSecondary }) => isSecondary)
      .map((table) => ({ agent, table, names: namesIn([table]) })),
  );
}

export function gainedTables(before: Workspace, after: Workspace): SecondaryTable[] {
  return secondaryTables(after).filter(
    ({ agent, table }) => !before.tables(agent, "project").some((old) => after.isSameTable(old, table)),
  );
}

/** An entry of a gained table, and the reader's own entry that it wins over. */
interface Override {
  readonly winner: AgentEntry;
  readonly own: AgentEntry;
}

function overridesIn(after: Workspace, gained: readonly SecondaryTable[]): Override[] {
  return gained.flatMap(({ agent, table, names }) =>
    names.flatMap((name) => {
      const winner = after.entry(agent, "project", name);
      if (!winner || !after.isSameTable(winner.table, table)) return [];
      const entries = after.entries(name, { agents: [agent], scope: "project" });
      const own = entries.findLast((entry) => entry.server && !entry.table.isSecondary);
      return own ? { winner, own } : [];
    }),
  );
}

/** The entries that would lift a filter of the reader's own, each with the server that keeps it. */
export function filtersToKeep(after: Workspace, gained: readonly SecondaryTable[]): [AgentEntry, Server][] {
  return overridesIn(after, gained).flatMap(({ winner, own }): [AgentEntry, Server][] => {
    const server = serverToEdit(after, winner);
    if (!server || !own.server || toolsUncovered(own.server, server).length === 0) return [];
    return [[winner, { ...server, ...narrowed(server, own.server) }]];
  });
}

/** The servers that the changes have left a reader with twice: `edited` ones, or a whole table's. Writing each removes its copy. */
export function repeatedEntries(
  after: Workspace,
  gained: readonly SecondaryTable[],
  edited: readonly Touched[],
): [AgentEntry, Server][] {
  const entries = [
    ...edited.flatMap(({ scope, name, agents }) =>
      Array.from(agents, (agent) => after.entry(agent, scope, name)),
    ),
    ...gained.flatMap(({ agent, names }) => names.map((name) => after.entry(agent, "project", name))),
  ];
  return entries.flatMap((entry): [AgentEntry, Server][] => {
    const server = entry?.isRepeated && serverToEdit(after, entry);
    return server ? [[entry, server]] : [];
  });
}

/** A server that its reader had on, and that a gained table's off switch stops. */
export interface Stopped {
  readonly entry: AgentEntry;
  /** The reader's own switch that keeps it on. None if that would start another server than it had. */
  readonly edits: readonly FileEdit[];
  readonly note: string;
}

/** Such a switch was set for another agent, unless one of the `changes` turns the server off. */
export function stoppedBy(
  before: Workspace,
  after: Workspace,
  gained: readonly SecondaryTable[],
  changes: readonly Change[],
): Stopped[] {
  return gained.flatMap(({ agent, table, names }) =>
    names.flatMap((name): Stopped[] => {
      if (changes.some((change) => change.name === name && change.action === "disable")) return [];
      const was = before.entry(agent, "project", name);
      const entry = after.entry(agent, "project", name);
      if (!was?.server || was.state !== "active" || entry?.state !== "disabled") return [];
      if (!after.isSameTable(entry.table, table) || after.isPinnedAway(name, agent.id)) return [];
      const { veto } = after.configuration(agent);
      const isSame = isEquivalent(agent.dialect, entry, {
        ...was.server,
        ...narrowed(was.server, entry.server),
      });
      const hasSwitch = veto?.names.includes(name) && !veto.switchedOff.includes(name);
      const edits = veto && hasSwitch && isSame ? veto.keepOn(name) : [];
      const result = edits.length > 0 ? "A switch of its own keeps it on" : "So it stops there too";
      return [
        {
          entry,
          edits,
          note: `${agent.title} now reads ${table.file.path}, where ${name} is off. ${result}.`,
        },
      ];
    }),
  );
}

/** Sync compares only the entry that wins, so nothing else would tell of the difference. */
export function overrideNotes(after: Workspace, tables: readonly SecondaryTable[]): string[] {
  return overridesIn(after, tables)
    .filter(({ winner, own }) => winner.server && !isEquivalent(own.agent.dialect, own, winner.server))
    .map(
      ({ winner, own }) =>
        `${own.agent.title} takes ${own.name} from ${winner.table.file.path}, which wins over its different entry in ${own.table.file.path}.`,
    );
}
