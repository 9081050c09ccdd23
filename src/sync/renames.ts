import type { Agent } from "../agents/agent.ts";
import { isOff } from "../agents/entry.ts";
import { setEntry } from "../agents/files.ts";
import { differencesFrom } from "../base/agent-only-differences.ts";
import { hashesOf, launchKey, tableId } from "../base/base.ts";
import { formerNamesOf, wasNamesake } from "../base/former-names.ts";
import type { Side } from "../base/sides.ts";
import { fromFields, isLaunchField } from "../model/fields.ts";
import { append, groupBy, remembered } from "../model/groups.ts";
import { isObject } from "../model/json.ts";
import type { Server } from "../model/server.ts";
import { pairByProgram } from "../model/successors.ts";
import { type Following, followRenames } from "../planning/followings.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { type Comparison, compare } from "./comparison.ts";
import { changedFields, merge } from "./merge.ts";

/** A name has gone from a file in which the same server, or one much like it, has turned up under another. */
export interface Rename {
  readonly old: Comparison;
  readonly renamed: Comparison;
  /**
   * `plain`: the other agents can simply follow. `contested`: one of them has edited it under the old name.
   * `likely`: only the program is the same, or the new entry works in one agent only. So it keeps the old one's
   * restrictions, but may be another server.
   */
  readonly kind: "plain" | "contested" | "likely";
  /** The entries under the old name. For an agent that renamed a copy, this is how its rules would still see it. */
  readonly formerEntries: readonly AgentEntry[];
  /** The timeouts under both names, merged. */
  readonly timeouts?: Pick<Server, "toolTimeoutMs" | "startupTimeoutMs">;
  /** What must follow the rename in the readers of `agent`'s table. */
  followingsOf(agent: Agent): Following[];
}

type Pair = Pick<Rename, "old" | "renamed">;

const launchKeyOfSide = ({ fields, salt }: Pick<Side, "fields" | "salt">): string =>
  launchKey(hashesOf(fields, salt));

/**
 * For each pair, the renamed entries as they would be under the old name. An agent's deny rules and switches go by name,
 * so they stay behind. One view serves all of an agent's entries, since each view reads the files anew.
 */
function underOldNames(workspace: Workspace, pairs: readonly Pair[]): Map<Comparison, AgentEntry[]> {
  const all = pairs.flatMap(({ old, renamed }) =>
    renamed.sides.flatMap(({ entry: { agent, table, raw } }) =>
      isObject(raw) ? { old, agent, edit: setEntry({ name: old.name, table }, raw) } : [],
    ),
  );
  const views = new Map(
    groupBy(all, ({ agent }) => agent.id).map((group) => [
      group[0].agent,
      workspace.after(group.map(({ edit }) => edit)),
    ]),
  );
  const entries = new Map<Comparison, AgentEntry[]>();
  for (const { old, agent } of all) {
    const entry = views.get(agent)?.entry(agent, old.scope, old.name);
    if (entry) append(entries, old, entry);
  }
  return entries;
}

function hasLaunch({ base, sides }: Comparison, launch: string): boolean {
  return launchKey(base.settled) === launch || sides.some((side) => launchKeyOfSide(side) === launch);
}

/** The new name's comparison, in the old one's agents and with what that tells of filled-in references. */
function asSuccessor(workspace: Workspace, candidate: Comparison, old: Comparison): Comparison {
  const agents = candidate.belongsIn.filter((agent) => old.belongsIn.includes(agent));
  return compare(
    workspace,
    candidate,
    agents,
    old.sides.map(({ fields }) => fromFields(fields)),
  );
}

function judge({ old, renamed }: Pair): Pick<Rename, "kind" | "timeouts"> {
  const successors = renamed.sides.map((side) => ({
    ...side,
    base: old.base.tables.get(tableId(side.entry.table)) ?? side.base,
  }));
  const merged = merge([...successors, ...old.sides], old.base.settled);
  const server = fromFields(merged.fields);
  const timeouts = { toolTimeoutMs: server.toolTimeoutMs, startupTimeoutMs: server.startupTimeoutMs };
  const launches = new Set(renamed.sides.map(launchKeyOfSide));
  if (launches.size === 0 || ![...launches].every((launch) => hasLaunch(old, launch)))
    return { kind: "likely", timeouts };

  // An entry that has only fallen behind, as while its agent was not selected, has no edit to lose.
  const isBehind = (side: Side): boolean =>
    launches.has(launchKeyOfSide({ ...side, fields: merged.fields })) &&
    !changedFields(side).some(isLaunchField);
  const canFollow = (entry: AgentEntry): boolean => {
    const side = old.sides.find((each) => each.entry.agent === entry.agent);
    if (side) return launches.has(launchKeyOfSide(side)) || isBehind(side);
    // Kilo's switch for a shared entry passes for an entry once that has gone, and has no server.
    return !entry.problem && differencesFrom(entry, server).length === 0;
  };
  if (!old.entries.every(canFollow) || merged.conflicts.length > 0) return { kind: "contested" };
  return { kind: "plain", timeouts };
}

/** The followings of all renames in the readers of `agent`'s table, by the old name's comparison. */
function followingsIn(
  workspace: Workspace,
  renames: readonly Omit<Rename, "followingsOf">[],
  agent: Agent,
): Map<Comparison, Following[] | undefined> {
  const changes = renames.flatMap(({ old, renamed, formerEntries }) => {
    const former = formerEntries.find((entry) => entry.agent === agent);
    if (!former) return [];
    // A copy takes the rules along in its filter. It takes no switch, and is made for no unselected reader.
    return { comparison: old, old: former, name: renamed.name, handled: isOff(former) ? [] : old.belongsIn };
  });
  const followings = followRenames(workspace, changes);
  return new Map(changes.map(({ comparison }, index) => [comparison, followings[index]]));
}

/** One of a name's servers. An entry that works in one agent only may be the last that has the old name. */
function serverOf({ sides: [side], entries }: Comparison): Server | undefined {
  return side ? fromFields(side.fields) : entries.find(({ agentOnlyReason }) => agentOnlyReason)?.server;
}

/** The renames that the merge can see. */
function findAmongSides(comparisons: readonly Comparison[]): Map<Comparison, Comparison> {
  const gone = comparisons.filter((comparison) => comparison.deleters.length > 0 && serverOf(comparison));
  if (gone.length === 0) return new Map();
  const newcomers = comparisons.filter(
    ({ deleters, absent, sides }) => deleters.length === 0 && absent.length > 0 && sides.length > 0,
  );
  const mayReplace = (old: Comparison, newcomer: Comparison): boolean =>
    newcomer.sides.every(({ entry }) => old.deleters.includes(entry.agent));

  // Equal launches pair up first, so that a mere likeness takes no other server's old name.
  const byLaunch = new Map<string, Comparison[]>();
  for (const old of gone) {
    for (const launch of [launchKey(old.base.settled), ...old.sides.map(launchKeyOfSide)])
      append(byLaunch, launch, old);
  }
  const successors = new Map<Comparison, Comparison>();
  for (const newcomer of newcomers) {
    const alike = byLaunch.get(launchKeyOfSide(newcomer.sides[0] as Side)) ?? [];
    const old = alike.find((each) => !successors.has(each) && mayReplace(each, newcomer));
    if (old) successors.set(old, newcomer);
  }

  const paired = new Set([...successors].flat());
  const unpaired = (all: readonly Comparison[]): { comparison: Comparison; server: Server }[] =>
    all
      .filter((comparison) => !paired.has(comparison))
      .map((comparison) => ({ comparison, server: serverOf(comparison) as Server }));
  const likely = pairByProgram(unpaired(gone), unpaired(newcomers), (old, newcomer) =>
    mayReplace(old.comparison, newcomer.comparison),
  );
  for (const [old, newcomer] of likely) successors.set(old.comparison, newcomer.comparison);
  return successors;
}

/** The names under which the others may have a server, if all its entries work in one agent only. */
function formerNamesOfAgentOnly(workspace: Workspace, { entries }: Comparison): string[] {
  if (
    !entries.every(({ agentOnlyReason, server, state }) => agentOnlyReason && server && state !== "invalid")
  )
    return [];
  return entries.flatMap((entry) =>
    formerNamesOf(workspace, entry).filter((name) => !wasNamesake(workspace, entry, name)),
  );
}

/** The old name's comparison, as if these entries had been copies of it. So their rename counts as its deletion. */
function asLeftBy(old: Comparison, entries: readonly AgentEntry[]): Comparison {
  const { base } = old;
  const tables = new Map([
    ...entries.map(({ table }) => [tableId(table), base.settled] as const),
    ...base.tables,
  ]);
  const deleters = [...new Set([...old.deleters, ...entries.map(({ agent }) => agent)])];
  return { ...old, deleters, base: { ...base, tables } };
}

/** The renames that were made in entries which work in one agent only. The other agents never follow those. */
function findAmongAgentOnly(
  workspace: Workspace,
  comparisons: readonly Comparison[],
): [old: Comparison, newcomer: Comparison][] {
  const newcomers = comparisons.filter(({ sides, deleters }) => sides.length === 0 && deleters.length === 0);
  if (newcomers.length === 0) return [];
  const unpaired = new Map(comparisons.map((each) => [each.name, each]));
  return newcomers.flatMap((newcomer): [Comparison, Comparison][] => {
    const { entries } = newcomer;
    const old = formerNamesOfAgentOnly(workspace, newcomer)
      .flatMap((name) => unpaired.get(name) ?? [])
      .find(({ sides, absent }) => sides.length > 0 && entries.every(({ agent }) => absent.includes(agent)));
    if (!old) return [];
    unpaired.delete(old.name);
    return [[asLeftBy(old, entries), newcomer]];
  });
}

/** The renames among one scope's servers. */
export function findRenames(workspace: Workspace, comparisons: readonly Comparison[]): Rename[] {
  const successors = [...findAmongSides(comparisons)];
  const paired = new Set(successors.flat());
  const rest = comparisons.filter((each) => !paired.has(each));
  const pairs = [...successors, ...findAmongAgentOnly(workspace, rest)].map(([old, newcomer]) => ({
    old,
    renamed: asSuccessor(workspace, newcomer, old),
  }));
  const formerly = underOldNames(workspace, pairs);
  const renames = pairs.map((pair) => ({
    ...pair,
    ...judge(pair),
    formerEntries: [...pair.old.entries, ...(formerly.get(pair.old) ?? [])],
  }));
  const byAgent = new Map<Agent, ReturnType<typeof followingsIn>>();
  return renames.map((rename) => ({
    ...rename,
    followingsOf: (agent) =>
      remembered(byAgent, agent, () => followingsIn(workspace, renames, agent)).get(rename.old) ?? [],
  }));
}
