import type { Agent } from "../agents/agent.ts";
import { isEquivalent } from "../agents/encode-verified.ts";
import { type Base, tableId, UNKNOWN } from "../base/base.ts";
import { findBase } from "../base/find-base.ts";
import { historyOf } from "../base/history.ts";
import { type ScopedName, type Side, sidesOf, tableIn } from "../base/sides.ts";
import { toFields } from "../model/fields.ts";
import type { Server } from "../model/server.ts";
import { STAGES } from "../system/git-files.ts";
import { hasIndex } from "../system/reflog.ts";
import { tableEntry, writersOf } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { type Expansion, findExpansion } from "./expansions.ts";
import { changedFields } from "./merge.ts";

export interface ComparedSide extends Side {
  /** Set when the agent's own commands may have filled in the entry's references. `fields` has them back. */
  readonly expansion?: Expansion;
}

/** One server across the agents that it belongs in, beside its base. */
export interface Comparison extends ScopedName {
  readonly belongsIn: readonly Agent[];
  /** One for each table: the agent that writes it. */
  readonly agents: readonly Agent[];
  readonly base: Base;
  readonly entries: readonly AgentEntry[];
  /** The entries that can be merged. */
  readonly sides: readonly ComparedSide[];
  /** The entries that work in one agent only, and of which only the filter is merged. */
  readonly filterSides: readonly Side[];
  /** The agents without an entry, and those of them that have deleted theirs. */
  readonly absent: readonly Agent[];
  readonly deleters: readonly Agent[];
  /** A file that had it is gone, as after `git clean`. A deleter's may have gone too, and been made anew. */
  readonly hasLostFile: boolean;
}

/** What an entry was in git, if its file is there. */
function storedVersions(
  workspace: Workspace,
  { scope, name }: ScopedName,
  { agent, table }: AgentEntry,
): Server[] {
  const history = historyOf(workspace, scope);
  if (!history || !hasIndex(history.repository)) return [];
  history.git.load(["HEAD", STAGES.staged]);
  return ["HEAD", STAGES.staged]
    .filter((revision) => history.holds(revision, table.file))
    .flatMap((revision) => history.at(revision).entry(agent, scope, name)?.server ?? []);
}

/** `known` is what the server is in the other agents, under this name or its former one. */
function withExpansion(
  workspace: Workspace,
  subject: ScopedName,
  side: Side,
  known: readonly Server[],
): ComparedSide {
  const { entry } = side;
  if (!entry.agent.dialect.expandsOnSave) return side;
  const isNews = !known.some((server) => isEquivalent(entry.agent.dialect, entry, server));
  // A launcher entry's forwarded variables are no part of what it means, so only its text shows them filled in.
  if (!isNews && !entry.launcher) return side;
  const originals = [...known, ...(isNews ? storedVersions(workspace, subject, entry) : [])];
  const variables = workspace.configuration(entry.agent).variables?.() ?? workspace.host.env;
  const expansion = findExpansion(entry, originals, variables);
  if (!expansion?.restored.server) return side;
  // A value that the entry has had since the base is old news, even if the others now have a reference there.
  const isFresh = (field: string): boolean => known.length === 0 || changedFields(side).includes(field);
  const doubtful = expansion.doubtful.filter(isFresh);
  const base = new Map(side.base);
  for (const field of doubtful) base.set(field, UNKNOWN);
  return {
    ...side,
    base,
    fields: toFields(expansion.restored.server),
    expansion: { ...expansion, doubtful },
  };
}

/** `former` is what the server was under its former name, if it was renamed. */
export function compare(
  workspace: Workspace,
  subject: ScopedName,
  belongsIn: readonly Agent[],
  former: readonly Server[] = [],
): Comparison {
  const { scope, name } = subject;
  const agents = writersOf(workspace, belongsIn, scope, name);
  const base = findBase(workspace, subject, agents);
  const entries = agents.flatMap((agent) => tableEntry(workspace, agent, scope, name) ?? []);
  const absent = agents.filter((agent) => !entries.some((entry) => entry.agent === agent));
  const deleters = absent.filter((agent) => {
    const table = tableIn(base, workspace, subject, agent);
    return table.document && base.tables.has(tableId(table));
  });
  const all = sidesOf(workspace, subject, agents, base);
  const plain = all.filter(({ onlyFields }) => !onlyFields);
  // Where a server is kept to one agent, nothing can spread, and git need not be asked.
  const knownBeside = (side: Side): Server[] => [
    ...plain.flatMap(({ entry }) => (entry !== side.entry && entry.server) || []),
    ...former,
  ];
  const sides =
    agents.length > 1
      ? plain.map((side) => withExpansion(workspace, subject, side, knownBeside(side)))
      : plain;
  const isLost = (agent: Agent): boolean =>
    !deleters.includes(agent) && base.tables.has(tableId(tableIn(base, workspace, subject, agent)));
  return {
    scope,
    name,
    belongsIn,
    agents,
    base,
    entries,
    sides,
    filterSides: all.filter(({ onlyFields }) => onlyFields),
    absent,
    deleters,
    hasLostFile: absent.some(isLost),
  };
}
