import type { Agent } from "../agents/agent.ts";
import { isEquivalent } from "../agents/encode-verified.ts";
import { isOff } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { titlesOf } from "../agents/profile.ts";
import { programFor } from "../agents/program.ts";
import { ANY_FOLDER } from "../agents/project-folder.ts";
import { UserError } from "../model/errors.ts";
import { compact, type DataObject, isObject, sameValue } from "../model/json.ts";
import { withProgram } from "../model/launcher-entry.ts";
import type { Message } from "../model/message.ts";
import type { Refusal } from "../model/refusal.ts";
import { narrowed, type Scope, type Server, slotsOf, type ToolFilter } from "../model/server.ts";
import { formatTemplate } from "../model/template.ts";
import { listOf } from "../model/words.ts";
import { Draft, type Target, targetOf, type WritePolicy } from "../planning/draft.ts";
import { approvalsOf, withdrawing } from "../planning/mentions.ts";
import type { Outcome } from "../planning/outcome.ts";
import {
  agentOnlyRefusal,
  noteRulesLeft,
  restrictionLoss,
  restrictionsFor,
  withEverySpelling,
} from "../planning/restrictions.ts";
import { switchEntry } from "../planning/switch-entry.ts";
import { requireWritableEntries } from "../workspace/lookup.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { differences, ownSettingsOf, settingsLacking } from "./add.ts";
import {
  type Arrival,
  arrivalsIn,
  disagreementsIn,
  joinedEntry,
  refuseToJoin,
  restrictNewReaders,
} from "./arrivals.ts";
import { agentsConcerned, assertReadable, sameAgents } from "./holders.ts";
import { relocated, relocationNote } from "./relocate.ts";
import { entriesIn, scopesHolding, soleScope } from "./scopes.ts";

export interface MoveOptions extends WritePolicy {
  /** By default, the only other scope that has the name. */
  readonly from?: Scope;
  readonly to: Scope;
  readonly agents?: readonly Agent[];
  readonly force?: boolean;
}

type Move = MoveOptions & { readonly from: Scope };

/** The server as its new scope must have it, so that its paths lead to the same files. */
function placed(workspace: Workspace, server: Server, { from, to }: Move): Server {
  const named = to === "project" ? withProgram(server, ["mcpctl"]) : server;
  // A user's relative paths start where the agent does, which is the project's root here.
  if (from === "user") return named;
  return relocated(workspace, named, { from: workspace.root ?? workspace.host.cwd, to });
}

/** The rows of a move show no values. A full path stays one, since a server may not take it as a relative one. */
function notePaths(draft: Draft, { name, server }: AgentEntry, move: Move): void {
  if (server?.transport !== "stdio") return;
  const { workspace } = draft;
  const { root } = workspace;
  const valuesOf = (each: Server): string[] => slotsOf(each).map(({ value }) => formatTemplate(value));
  const values = valuesOf(placed(workspace, server, move));
  if (move.to === "user" && !sameValue(values, valuesOf(server)))
    draft.notes.add(relocationNote(name, move.to));
  if (move.to === "project" && root && values.some((value) => value.includes(root)))
    draft.notes.add(
      `${name} names this project by its full path, which teammates do not have. \`mcpctl set\` changes it.`,
    );
}

/** An editor's `"cwd": "${workspaceFolder}"` is read as no directory at all, and fails in a user's file. */
function withoutProjectAsCwd(raw: DataObject, server: Server): DataObject {
  const isImplied = server.transport === "stdio" && !server.cwd && ANY_FOLDER.test(String(raw.cwd));
  return isImplied ? compact({ ...raw, cwd: undefined }) : raw;
}

/** Whether another server stands at the target. Its approval says nothing about this one. */
function replacesOther(workspace: Workspace, { agent, scope, name }: Target, server: Server): boolean {
  const occupant = workspace.entry(agent, scope, name);
  return !!occupant && !isEquivalent(agent.dialect, occupant, server);
}

/** Writes the entries, already removed, into their new table. Returns false, with a skip, when it cannot. */
function write(draft: Draft, arrival: Arrival, filter: ToolFilter, move: Move): boolean {
  const { from, to } = move;
  const { entries, newReaders } = arrival;
  const unfit = entries.find(({ server, problem, raw }) => !server || problem || !isObject(raw));
  if (unfit) {
    const cause = unfit.problem?.message ?? unfit.agentOnlyReason ?? "it only adjusts another scope's";
    return draft.skip(targetOf(unfit), {
      code: "invalid-entry",
      reason: `the entry cannot be moved: ${cause}`,
    });
  }
  const [entry] = entries;
  const refusal = refuseToJoin(arrival);
  if (refusal) return draft.skip(targetOf(entry), refusal);
  const { agent, name } = entry;
  const { raw, server: joined } = joinedEntry(arrival);
  const server = placed(draft.workspace, joined, move);
  const isShared = to === "project";
  const withoutApproval = (kept: DataObject, each: AgentEntry): DataObject =>
    each.agent.dialect.withoutApproval?.(kept) ?? kept;
  const kept = isShared ? entries.reduce(withoutApproval, raw) : raw;
  if (isShared && (entries.some(({ autoApprove }) => autoApprove) || !sameValue(kept, raw))) {
    draft.notes.add(`${name}'s auto-approval was left out: in a project file it would hold for everyone.`);
  }
  // A team's file names mcpctl without a path, which an editor that starts from the desktop may not find.
  const needsProgram = entry.launcher && (isShared || from === "project");
  const launcher = needsProgram ? programFor(draft.workspace.host, [agent], to) : entry.launcher;
  const target = { agent, scope: to, name };
  const restricted = { ...server, ...narrowed(server, filter) };
  const isWritten = draft.put(
    target,
    newReaders.length > 0 ? withEverySpelling(restricted, entries) : restricted,
    {
      basedOn: { ...entry, launcher, raw: to === "user" ? withoutProjectAsCwd(kept, server) : kept },
      refresh: true,
      autoApprove: entry.autoApprove && !isShared,
      withdrawsApproval: !entry.autoApprove && replacesOther(draft.workspace, target, server),
      isUsersOwn: from !== "project",
    },
  );
  draft.advance();
  return isWritten;
}

/** Refuses an entry that has lost something in its new scope, and turns off one that was off. */
function verify(draft: Draft, entry: AgentEntry, to: Scope): void {
  const { agent, name } = entry;
  const moved = draft.workspace.entry(agent, to, name);
  if (!moved) return;
  // The launcher is given the editor's folder on purpose.
  const [folder] = (to === "user" && !moved.launcher && ANY_FOLDER.exec(JSON.stringify(moved.raw))) || [];
  if (folder) {
    const reason = `${folder} would no longer lead to this project; make that a full path first`;
    draft.skip(targetOf(entry), { code: "agent-only", reason });
  }
  // In user scope the server leaves this project's files behind, so the very same guard must reach it there.
  const isGuarded = to === "user" ? moved.untranslatable === entry.untranslatable : !!moved.untranslatable;
  if (entry.untranslatable && !isGuarded)
    draft.skip(targetOf(entry), {
      code: "restriction-lost",
      reason: `it would be less restricted in ${to} scope, because ${entry.untranslatable}`,
    });
  if (!isOff(entry)) return;
  switchEntry(draft, moved, false);
  const reach = draft.workspace.configuration(agent).switching?.reach;
  if (reach) draft.notes.add(reach);
}

/** Gives a table the server, as restricted and as off as it was. */
function arrive(draft: Draft, arrival: Arrival, filter: ToolFilter, move: Move): void {
  if (!write(draft, arrival, filter, move)) return;
  for (const entry of arrival.entries) verify(draft, entry, move.to);
  restrictNewReaders(draft, arrival, move.to);
}

/** The other agents that a server from local scope, which is one agent's alone, is shared with. */
function newcomersFor(workspace: Workspace, name: string, { from, to, agents }: Move): Agent[] {
  if (from !== "local") return [];
  return (agents ?? workspace.selection.of(to, name)).filter(({ scopes }) => !scopes.includes(from));
}

/** Why an entry must stay with its own agent. That is no failure, unless others were asked for. */
function refuseToShare(entry: AgentEntry, wasAsked: boolean): Refusal | undefined {
  const { agentOnlyReason, state, agent } = entry;
  const isExpected = !wasAsked;
  if (agentOnlyReason) return { ...agentOnlyRefusal(agent, agentOnlyReason), isExpected };
  if (isOff(entry)) return { code: "turned-off", reason: `it is ${state} in ${agent.title}`, isExpected };
  const loss = restrictionLoss([entry]);
  if (!loss) return undefined;
  return { code: "restriction-lost", reason: [`${loss};`, { step: "move-alone", agent: agent.id }] };
}

/** Copies the entries that have moved to the agents that brought none, without their auto-approval. */
function share(
  draft: Draft,
  entries: readonly AgentEntry[],
  takers: readonly Agent[],
  filter: ToolFilter,
  move: Move,
): void {
  const { from, to, agents: named } = move;
  const [first] = entries;
  if (!first?.server || takers.length === 0) return;
  const { name } = first;
  const refusal = entries.map((entry) => refuseToShare(entry, !!named)).find(Boolean);
  const filters = [...entries.map(({ server }) => server), filter];
  const hidden = filters.reduce<ToolFilter>(narrowed, { excludeTools: [] });
  const copy = withEverySpelling({ ...placed(draft.workspace, first.server, move), ...hidden }, entries);
  for (const agent of takers) {
    const target = { agent, scope: to, name };
    const withdrawsApproval = replacesOther(draft.workspace, target, copy);
    if (refusal) draft.skip(target, refusal);
    else draft.put(target, copy, { replace: true, withdrawsApproval, isUsersOwn: from !== "project" });
  }
  draft.advance();
}

/** Pins the server to the agents that hold it now, where a sync would otherwise spread it. */
function repin(
  draft: Draft,
  scope: Scope,
  name: string,
  isPinned: boolean,
  arrived: readonly Agent[] = [],
): void {
  const { workspace } = draft;
  // An agent that is selected in the old scope only is kept in sync by the pin alone.
  const concerned = [...agentsConcerned(workspace, name, scope), ...arrived];
  const holders = AGENTS.filter((agent) => concerned.includes(agent) && workspace.entry(agent, scope, name));
  const needsPin =
    holders.length > 0 && (isPinned || !sameAgents(holders, workspace.selection.receivers(scope)));
  draft.pin(scope, name, needsPin ? holders : undefined);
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
  const pin = from === "local" ? undefined : workspace.settings(from).pinOf(name);
  // An agent that is selected in the old scope only reads its new table too.
  const receivers = [...agents, ...newcomers];
  const draft = new Draft(workspace, { ...options, agents: receivers });

  const occupants = occupantsOf(workspace, name, receivers, options);
  const clashes = occupants.flatMap((occupant) => clashesWith(workspace, occupant, entries, options));
  if (clashes.length > 0 && !options.force) {
    const versions = occupants.map((entry) => ({ agent: entry.agent.id, entry }));
    const hint: Message = [`A different server has this name in ${to} scope.`, { step: "replace" }, "."];
    draft.conflicts.push({ name, scope: to, fields: [...new Set(clashes)], versions, hint });
    return draft.finish();
  }

  const isChosen = to !== "user" || options.agents || pin;
  const moving = isChosen ? entries : worthKeeping(workspace, name, entries);
  const arrivals = arrivalsIn(workspace, moving, to, receivers);
  const disagreements = arrivals.flatMap((arrival) => disagreementsIn(arrival) ?? []);
  if (disagreements.length > 0) {
    draft.conflicts.push(...disagreements);
    return draft.finish();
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
  const filter = restrictionsFor(
    workspace,
    to === "user" || gainers.length > 0 ? entries : [],
    [...moving.map(({ agent }) => agent), ...gainers],
    { scope: to, name },
  );

  for (const entry of entries) {
    // An approval that holds in every scope goes on serving the server.
    const spent = approvalsOf(workspace, entry).filter(({ entryScope }) => entryScope);
    draft.remove(entry, agents, withdrawing(workspace, entry, spent));
  }
  draft.advance();
  for (const arrival of arrivals) arrive(draft, arrival, filter, options);
  const lacking = newcomers.filter((agent) => !newReaders.includes(agent));
  share(draft, moving, [...new Set([...lacking, ...displaced])], filter, options);
  if (draft.skipped.some(({ isExpected }) => !isExpected)) return draft.abandon();
  for (const entry of entries) noteRulesLeft(draft, entry);
  for (const entry of moving) notePaths(draft, entry, options);
  repin(draft, from, name, false);
  const keepsPin = !!pin && !onlyAddsAgents(pin, workspace.selection.receivers(from));
  repin(draft, to, name, keepsPin, receivers);
  return draft.finish();
}
