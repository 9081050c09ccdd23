import type { Agent } from "../agents/agent.ts";
import { isEquivalent } from "../agents/encode-verified.ts";
import { isOff } from "../agents/entry.ts";
import { titlesOf } from "../agents/profile.ts";
import { programFor } from "../agents/program.ts";
import { ANY_FOLDER } from "../agents/project-folder.ts";
import { compact, type DataObject, isObject, sameValue } from "../model/json.ts";
import { withProgram } from "../model/launcher-entry.ts";
import type { Refusal } from "../model/refusal.ts";
import { NO_FILTER, narrowed, type Scope, type Server, slotsOf, type ToolFilter } from "../model/server.ts";
import { formatTemplate } from "../model/template.ts";
import { type Draft, type Target, targetOf, type WritePolicy } from "../planning/draft.ts";
import { agentOnlyRefusal, restrictionLoss, withEverySpelling } from "../planning/restrictions.ts";
import { switchEntry } from "../planning/switch-entry.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { type Arrival, joinedEntry, refuseToJoin, restrictNewReaders } from "./arrivals.ts";
import { relocated, relocationNote } from "./relocate.ts";

/*
 * How a moving server's entries are written in their new scope. move.ts decides which move, and where to.
 */

export interface MoveOptions extends WritePolicy {
  /** By default, the only other scope that has the name. */
  readonly from?: Scope;
  readonly to: Scope;
  readonly agents?: readonly Agent[];
  readonly force?: boolean;
}

export type Move = MoveOptions & { readonly from: Scope };

/** The server as its new scope must have it, so that its paths lead to the same files. */
export function placed(workspace: Workspace, server: Server, { from, to }: Move): Server {
  const named = to === "project" ? withProgram(server, ["mcpctl"]) : server;
  // A user's relative paths start where the agent does, which is the project's root here.
  if (from === "user") return named;
  return relocated(workspace, named, { from: workspace.root ?? workspace.host.cwd, to });
}

/** The rows of a move show no values. A full path stays one, since a server may not take it as a relative one. */
export function notePaths(draft: Draft, { name, server }: AgentEntry, move: Move): void {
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

/** One entry may have a single switch for agents that had one each. */
function refuseToSpreadSwitch(draft: Draft, { entries }: Arrival, to: Scope): void {
  const off = entries.find(isOff);
  const isStopped = (entry: AgentEntry): boolean =>
    !isOff(entry) && draft.workspace.entry(entry.agent, to, entry.name)?.state === "disabled";
  const stopped = entries.filter(isStopped).map(({ agent }) => agent);
  if (!off || stopped.length === 0) return;
  const reason = `it is off here, and would be turned off in ${titlesOf(stopped)} too, which reads the same entry there; turn it on or off in both first`;
  draft.skip(targetOf(off), { code: "shared-table", reason });
}

/** Gives a table the server, as restricted and as off as it was. */
export function arrive(draft: Draft, arrival: Arrival, filter: ToolFilter, move: Move): void {
  if (!write(draft, arrival, filter, move)) return;
  for (const entry of arrival.entries) verify(draft, entry, move.to);
  refuseToSpreadSwitch(draft, arrival, move.to);
  restrictNewReaders(draft, arrival, move.to);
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
export function share(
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
  const hidden = filters.reduce(narrowed, NO_FILTER);
  const copy = withEverySpelling({ ...placed(draft.workspace, first.server, move), ...hidden }, entries);
  for (const agent of takers) {
    const target = { agent, scope: to, name };
    const withdrawsApproval = replacesOther(draft.workspace, target, copy);
    if (refusal) draft.skip(target, refusal);
    else draft.put(target, copy, { replace: true, withdrawsApproval, isUsersOwn: from !== "project" });
  }
  draft.advance();
}
