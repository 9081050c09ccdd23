import type { Agent } from "../agents/agent.ts";
import { isEquivalent } from "../agents/encode-verified.ts";
import { isOff } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { titlesOf } from "../agents/profile.ts";
import { UserError } from "../model/errors.ts";
import { isRestriction } from "../model/fields.ts";
import type { Message } from "../model/message.ts";
import { narrowed, type Scope } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { Draft, targetOf } from "../planning/draft.ts";
import { abandon, finish } from "../planning/finish.ts";
import { approvalsOf, withdrawing } from "../planning/mentions.ts";
import type { Outcome } from "../planning/outcome.ts";
import { noteRulesLeft, restrictionsFor } from "../planning/restrictions.ts";
import { requireWritableEntries } from "../workspace/lookup.ts";
import { canBeKeptOut, isKeptOut } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { arrivalsIn, disagreementsIn } from "./arrivals.ts";
import { differences, ownSettingsOf, settingsLacking } from "./differences.ts";
import { agentsConcerned, assertReadable, noteUnselectedCopies, sameAgents } from "./holders.ts";
import { keepOut, liftMarkers } from "./left-out.ts";
import { arrive, type Move, type MoveOptions, notePaths, placed, share } from "./move-entries.ts";
import { combinedFilter, namesakesOf, noteKeptFilter } from "./replace.ts";
import { entriesIn, scopesHolding, soleScope } from "./scopes.ts";

/** The other agents that a server from local scope, which is one agent's alone, is shared with. */
function newcomersFor(workspace: Workspace, name: string, { from, to, agents }: Move): Agent[] {
  if (from !== "local") return [];
  return (agents ?? workspace.selection.of(to, name)).filter(({ scopes }) => !scopes.includes(from));
}

/** Pins the server to the agents that hold it now, where a sync would otherwise spread it. None is `leftOut`. */
function repin(
  draft: Draft,
  scope: Scope,
  name: string,
  leftOut: readonly Agent[],
  pin?: readonly Agent[],
  arrived: readonly Agent[] = [],
): void {
  const { workspace } = draft;
  // An agent that is selected in the old scope only is kept in sync by the pin alone.
  const concerned = [...agentsConcerned(workspace, name, scope), ...arrived];
  const holders = AGENTS.filter((agent) => {
    const entry = concerned.includes(agent) && workspace.entry(agent, scope, name);
    return (
      entry && !isKeptOut(workspace, agent, scope, name) && !(pin && canBeKeptOut(workspace, entry, pin))
    );
  });
  const members = holders.filter((agent) => !leftOut.includes(agent));
  const needsPin = !!pin || !sameAgents(members, workspace.selection.receivers(scope));
  if (holders.length === 0) draft.dropPin(scope, name);
  else if (members.length > 0) draft.pin(scope, name, needsPin ? members : undefined);
  else if (pin) draft.pin(scope, name, pin);
}

/** The agents that a pin keeps the server from, except those that the user names or that have it in the new scope. */
function leftOutBy(workspace: Workspace, name: string, pin: readonly Agent[], { to, agents }: Move): Agent[] {
  const hasIt = (agent: Agent): boolean =>
    workspace.selection.of(to, name).includes(agent) && !!workspace.entry(agent, to, name)?.server;
  return AGENTS.filter((agent) => !pin.includes(agent) && !agents?.includes(agent) && !hasIt(agent));
}

/** Whether the agent has this entry only because it reads the file of one that the pin names. */
function isReadAlong(workspace: Workspace, { name, table }: AgentEntry, pin: readonly Agent[]): boolean {
  return workspace
    .entries(name, { agents: pin })
    .some((kept) => kept.table.writable && workspace.isSameTable(kept.table, table));
}

/** A pin that only adds agents to its scope's selection keeps the server from none in another scope. */
function onlyAddsAgents(pin: readonly Agent[], selected: readonly Agent[]): boolean {
  return pin.length > selected.length && selected.every((agent) => pin.includes(agent));
}

/** What an entry in the new scope says, and the arriving ones would not. */
function clashesWith(
  workspace: Workspace,
  occupant: AgentEntry,
  entries: readonly AgentEntry[],
  move: Move,
): string[] {
  const replacement = entries.find(({ agent }) => agent === occupant.agent);
  const { server } = replacement ?? (entries[0] as AgentEntry);
  return [
    ...(server ? differences(occupant, placed(workspace, server, move)) : []),
    ...(replacement ? settingsLacking(replacement, ownSettingsOf(occupant)) : []),
  ];
}

/** Leaves out the copies of agents that are not on this machine, where they say nothing of their own. */
function worthKeeping(
  { host, selection }: Workspace,
  name: string,
  entries: readonly AgentEntry[],
): AgentEntry[] {
  const receivers = selection.of("user", name);
  const kept = entries.filter(({ agent }) => receivers.includes(agent) || agent.isInstalled(host));
  const isSpare = (entry: AgentEntry): boolean =>
    !isOff(entry) &&
    ownSettingsOf(entry).length === 0 &&
    kept.some((other) => entry.server && isEquivalent(other.agent.dialect, other, entry.server));
  return entries.filter((entry) => kept.includes(entry) || !isSpare(entry));
}

/** The entries that have the name in the new scope. An agent that is selected only there may have one too. */
function occupantsOf(
  workspace: Workspace,
  name: string,
  receivers: readonly Agent[],
  move: Move,
): AgentEntry[] {
  const selected = move.agents ? [] : agentsConcerned(workspace, name, move.to);
  const agents = new Set([...receivers, ...selected]);
  return [...agents].flatMap((agent) => workspace.entry(agent, move.to, name) ?? []);
}

/** An agent keeps one entry in the new scope, so a different one that it passes over here would be lost. */
function refuseToDropHidden(draft: Draft, entries: readonly AgentEntry[]): void {
  for (const entry of entries) {
    const winner = entries.findLast(({ agent, server }) => agent === entry.agent && server);
    if (!entry.server || !winner?.server || isEquivalent(entry.agent.dialect, entry, winner.server)) continue;
    const reason = `its entry in ${entry.table.file.path} differs from the one in ${winner.table.file.path}, and would be lost; delete one of the two`;
    draft.skip(targetOf(entry), { code: "differs", reason });
  }
}

function originOf(workspace: Workspace, name: string, { to, agents }: MoveOptions): Scope {
  // From local scope, the agents that are named may be the ones that get the server.
  const isLocal = entriesIn(workspace, name, "local").length > 0;
  const scopes = scopesHolding(workspace, name, { agents: isLocal ? undefined : agents });
  const others = scopes.filter((scope) => scope !== to);
  if (others.length > 0) return soleScope(name, others, "from");
  throw new UserError("usage", `${name} is in ${to} scope already`, "Give another scope.");
}

/** Moves a server in every agent that has both scopes, or in none. */
export function planMove(workspace: Workspace, name: string, given: MoveOptions): Outcome {
  const options = { ...given, from: given.from ?? originOf(workspace, name, given) };
  const { from, to } = options;
  if (from === to)
    throw new UserError(
      "usage",
      `the server would move from ${from} scope to itself`,
      "Give two different scopes.",
    );
  const newcomers = newcomersFor(workspace, name, options);
  const named = options.agents?.filter((agent) => !newcomers.includes(agent));
  const agents = named?.length
    ? named
    : (options.agents ?? agentsConcerned(workspace, name, from).filter(({ scopes }) => scopes.includes(to)));
  const holders = options.agents ? [] : entriesIn(workspace, name, from).map(({ agent }) => agent);
  if (holders.length > 0 && holders.every(({ scopes }) => !scopes.includes(to)))
    throw new UserError(
      "unsupported",
      `there is no ${to} scope in ${titlesOf(holders)}`,
      "Give another scope.",
    );
  assertReadable(workspace, agents, from);
  assertReadable(workspace, [...agents, ...newcomers], to);
  const scopes = new Set(workspace.entries(name, { agents }).map(({ table }) => table.scope));
  if (scopes.size > 0 && !scopes.has(from)) {
    throw new UserError(
      "not-found",
      `no server named "${name}" in ${from} scope`,
      `It is in ${listOf(scopes)} scope.`,
    );
  }
  const entries = requireWritableEntries(workspace, name, { agents, scope: from });
  const { selection } = workspace;
  const pin = from === "local" ? undefined : workspace.settings(from).pinOf(name);
  const keptPin = pin && !onlyAddsAgents(pin, selection.receivers(from)) ? pin : undefined;
  const leftOut = keptPin ? leftOutBy(workspace, name, keptPin, options) : [];
  const held = entries.filter(
    (entry) =>
      !isKeptOut(workspace, entry.agent, from, name) &&
      !(pin && leftOut.includes(entry.agent) && isReadAlong(workspace, entry, pin)),
  );
  // A left-out agent may still have a copy of its own, which moves like any other.
  const withoutCopy = leftOut.filter((agent) => !held.some((entry) => entry.agent === agent));
  // An agent that is selected in the old scope only reads its new table too.
  const receivers = [...agents, ...newcomers].filter((agent) => !withoutCopy.includes(agent));
  const draft = new Draft(workspace, { ...options, agents: receivers });

  const occupants = occupantsOf(workspace, name, receivers, options);
  const clashes = occupants.flatMap((occupant) => clashesWith(workspace, occupant, entries, options));
  if (clashes.length > 0 && !options.force) {
    const versions = occupants.map((entry) => ({ agent: entry.agent.id, entry }));
    const cause = clashes.every(isRestriction)
      ? `It is in ${to} scope already with another tool filter, and what either hides would stay hidden.`
      : `A different server has this name in ${to} scope.`;
    const hint: Message = [cause, { step: "replace" }, "."];
    const arriving = entries.find(({ server }) => server)?.server;
    const proposed = arriving && placed(workspace, arriving, options);
    draft.conflicts.push({ name, scope: to, fields: [...new Set(clashes)], versions, proposed, hint });
    return finish(draft);
  }

  const isChosen = to !== "user" || options.agents || pin;
  const moving = isChosen ? held : worthKeeping(workspace, name, held);
  const arrivals = arrivalsIn(workspace, moving, to, receivers);
  const disagreements = arrivals.flatMap((arrival) => disagreementsIn(arrival) ?? []);
  if (disagreements.length > 0) {
    draft.conflicts.push(...disagreements);
    return finish(draft);
  }
  const newReaders = arrivals.flatMap((arrival) => arrival.newReaders);
  const tables = moving.map(({ agent }) => workspace.tableFor(agent, to, name));
  // No arrival writes over these, so they are replaced by a copy.
  const displaced = occupants
    .filter((occupant) => !tables.some((table) => workspace.isSameTable(table, occupant.table)))
    .filter((occupant) => clashesWith(workspace, occupant, entries, options).length > 0)
    .map(({ agent }) => agent);
  const gainers = [...newcomers, ...newReaders, ...displaced];
  // Only user scope, or another agent, is beyond the reach of the files that restrict the server here.
  const rules = restrictionsFor(
    workspace,
    to === "user" || gainers.length > 0 ? entries : [],
    [...moving.map(({ agent }) => agent), ...gainers],
    { scope: to, name },
  );
  // A move is given no new filter, so it lifts nothing of the one that it replaces.
  const oldFilter = combinedFilter(options.force ? namesakesOf(workspace, name, to, occupants) : []);
  const filter = narrowed(rules, oldFilter);

  refuseToDropHidden(draft, entries);
  for (const entry of entries) {
    // An approval that holds in every scope goes on serving the server.
    const spent = approvalsOf(workspace, entry).filter(({ entryScope }) => entryScope);
    draft.remove(entry, agents, withdrawing(workspace, entry, spent));
  }
  draft.advance();
  for (const arrival of arrivals) arrive(draft, arrival, filter, options);
  const lacking = newcomers.filter((agent) => !newReaders.includes(agent));
  share(draft, moving, [...new Set([...lacking, ...displaced])], filter, options);
  // A pin says nothing about an agent that neither scope selects.
  const toKeepOut = withoutCopy.filter((agent) =>
    [from, to].some((scope) => selection.receivers(scope).includes(agent)),
  );
  for (const agent of toKeepOut) keepOut(draft, workspace, { agent, scope: to, name }, receivers);
  liftMarkers(draft, name, from, toKeepOut);
  if (draft.skipped.some(({ isExpected }) => !isExpected)) return abandon(draft);
  for (const entry of entries) noteRulesLeft(draft, entry);
  const server = moving[0]?.server;
  if (server) noteKeptFilter(draft, name, server, narrowed(server, oldFilter));
  for (const entry of moving) notePaths(draft, entry, options);
  noteUnselectedCopies(draft, name, { agents: options.agents, scope: from });
  repin(draft, from, name, pin ? AGENTS.filter((agent) => !pin.includes(agent)) : []);
  repin(draft, to, name, leftOut, keptPin, receivers);
  return finish(draft);
}
