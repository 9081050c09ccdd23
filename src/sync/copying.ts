import type { Agent } from "../agents/agent.ts";
import { isOff } from "../agents/entry.ts";
import { EXCLUDED_TOOL, fromFields } from "../model/fields.ts";
import type { Refusal } from "../model/refusal.ts";
import { narrowed, type ToolFilter } from "../model/server.ts";
import { refuseToLose } from "../planning/followings.ts";
import { restrictionLoss, restrictionsFor, rulesInScope } from "../planning/restrictions.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import type { Comparison } from "./comparison.ts";
import { pinToHolders } from "./pin-advice.ts";
import type { Rename } from "./renames.ts";
import type { Twins } from "./twins.ts";

/** Where a server that some agents lack may go, and how restricted it must be. */
export interface Copying {
  readonly receivers: readonly Agent[];
  readonly refused: ReadonlyMap<Agent, Refusal>;
  /** What restricts the server from outside its entries, or under another name. */
  readonly filter: ToolFilter;
  /** The id of the agent that each field of that filter comes from. */
  readonly origins: ReadonlyMap<string, string>;
  /** The other names that it has in the agents that lack this one. */
  readonly twins: readonly string[];
}

function refuseIfOff({ name }: Comparison, originals: readonly AgentEntry[]): Refusal | undefined {
  const off = originals.find(isOff);
  if (!off) return undefined;
  const underName = off.name === name ? "" : `, as ${off.name}`;
  return {
    code: "turned-off",
    reason: `it is ${off.state} in ${(off.offIn ?? off.agent).title}${underName}`,
    isExpected: true,
  };
}

/** Why a copy of these entries might be less restricted than they are. */
function refuseToCopy(
  workspace: Workspace,
  comparison: Comparison,
  originals: readonly AgentEntry[],
): Refusal | undefined {
  const { entries } = comparison;
  const loss = restrictionLoss(originals);
  if (loss)
    return { code: "restriction-lost", reason: [`${loss};`, pinToHolders(workspace, comparison, entries)] };
  const invalid = originals.find(({ server, problem }) => problem && !server);
  if (invalid)
    return {
      code: "invalid-entry",
      reason: `its entry in ${invalid.agent.title} is invalid, and may restrict it`,
    };
  const broken = originals
    .flatMap(({ agent }) => workspace.configuration(agent).problems)
    .find(({ kind, scope }) => kind === "unreadable" && (scope === "user" || scope === "local"));
  return (
    broken && {
      code: "unreadable-file",
      reason: `${broken.file.path} cannot be read, and may turn it off or restrict it`,
    }
  );
}

/** Why an agent that has the old name cannot take the new one. */
function refuseToFollow(rename: Rename, agent: Agent): Refusal | undefined {
  const reason = `it was renamed from ${rename.old.name}, which has been edited here since`;
  return rename.kind === "contested" ? { code: "renamed", reason } : refuseToLose(rename.followingsOf(agent));
}

/**
 * An old entry's own setting may be a guard that the new one must not lack, or a token that another server must
 * not get. No agent gets a copy meanwhile, or the next sync would no longer see the rename.
 */
function refuseLikelyRename(rename: Rename | undefined): Refusal | undefined {
  const own = rename?.old.entries.find(({ agentOnlyReason, server }) => agentOnlyReason && server);
  if (rename?.kind !== "likely" || !own) return undefined;
  const cause = `it seems to replace ${own.name}, which cannot follow in ${own.agent.title} because ${own.agentOnlyReason}`;
  return {
    code: "renamed",
    reason: `${cause}; rename that entry by hand, or remove it if it is another server`,
  };
}

function originsOf(entries: readonly AgentEntry[]): Map<string, string> {
  const fieldsOf = ({ includeTools, excludeTools }: ToolFilter): string[] => [
    ...(includeTools ? ["includeTools"] : []),
    ...excludeTools.map((tool) => EXCLUDED_TOOL + tool),
  ];
  const pairs = entries.flatMap(({ agent, server, outerFilter }) =>
    [server, outerFilter]
      .flatMap((filter) => (filter ? fieldsOf(filter) : []))
      .map((field) => [field, agent.id] as const),
  );
  return new Map(pairs);
}

export function planCopying(
  workspace: Workspace,
  comparison: Comparison,
  missing: readonly Agent[],
  twins: Twins,
  rename: Rename | undefined,
): Copying {
  const { scope, name, entries, sides, absent } = comparison;
  const refused = new Map<Agent, Refusal>();
  // Entries of this server that take no part in the merge, and whose restrictions count all the same.
  const others = entries.filter((entry) => !sides.some((side) => side.entry.agent === entry.agent));
  others.push(...(rename?.formerEntries ?? []));
  const twinNames = new Set<string>();

  for (const agent of absent) {
    if (rename?.old.entries.some((entry) => entry.agent === agent)) {
      const refusal = refuseToFollow(rename, agent);
      if (refusal) refused.set(agent, refusal);
      continue;
    }
    const twin = twins.twinIn(agent, comparison);
    if (!twin) continue;
    twinNames.add(twin.name);
    others.push(...workspace.entries(twin.name, { scope }).filter(({ table }) => table.writable));
    const reason = twin.isEqual
      ? `it is there already, as ${twin.name}; give both one name to keep them in sync`
      : `it seems to be the same server as ${twin.name} there, but they differ; give both one name, or pin each`;
    refused.set(agent, { code: "other-name", reason, isExpected: twin.isEqual });
  }

  const originals = [...entries, ...others];
  const candidates = missing.filter((agent) => !refused.has(agent));
  const obstacle = candidates.length > 0 ? refuseToCopy(workspace, comparison, originals) : undefined;
  const obstacleToNewCopy = refuseIfOff(comparison, originals) ?? refuseLikelyRename(rename) ?? obstacle;
  // A rule for all of a server's tools is read as an exclusion, but it is a switch, and stays with its agent.
  const isBlocked = originals.some(({ state }) => state === "blocked");
  for (const agent of candidates) {
    // Following a rename starts nothing new, and each agent stays on or off as it was.
    const hasOldName =
      rename?.kind === "plain" && rename.old.entries.some((entry) => entry.server && entry.agent === agent);
    const refusal = hasOldName && !isBlocked ? obstacle : obstacleToNewCopy;
    if (refusal) refused.set(agent, refusal);
  }
  const receivers = candidates.filter((agent) => !refused.has(agent));
  for (const agent of receivers) for (const { fields } of sides) twins.add(agent, name, fromFields(fields));

  // A renamed server keeps its restrictions even where it goes to no new agent.
  const isCarried = receivers.length > 0 || rename !== undefined;
  // Only a plain rename rules out that this is another name's server.
  const displaced = rename?.kind === "plain" ? [] : twins.displacedBy(comparison);
  const outer = restrictionsFor(
    workspace,
    [...(isCarried ? originals : []), ...displaced],
    receivers,
    comparison,
  );
  const filters = [
    rulesInScope(workspace, entries),
    ...[...(isCarried ? others : []), ...displaced].map(({ server }) => server),
  ];
  const { includeTools, excludeTools } = filters.reduce<ToolFilter>(narrowed, outer);
  const hasSwitch = isBlocked || displaced.some(({ state }) => state === "blocked");
  const filter = { includeTools, excludeTools: excludeTools.filter((tool) => !(hasSwitch && tool === "*")) };
  return {
    receivers,
    refused,
    filter,
    origins: originsOf([...displaced, ...originals]),
    twins: [...twinNames],
  };
}
