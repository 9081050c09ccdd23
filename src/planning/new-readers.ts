import type { Agent } from "../agents/agent.ts";
import { isOff, type ServerTable } from "../agents/entry.ts";
import { recordOf } from "../base/record-file.ts";
import { hidesTools, narrowed, type Scope } from "../model/server.ts";
import { readersOf, tableEntry } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { type Draft, type Target, targetOf } from "./draft.ts";
import { sparesOthers, switchEntry } from "./switch-entry.ts";

/*
 * An agent that begins to read another's table gets its servers without any copy being made. It must still get
 * no more than a copy would give it.
 */

/** Each of the agent's entries that others read too, with those others' readings of it. */
function sharedEntries(
  { workspace }: Draft,
  agent: Agent,
  scope: Scope,
  names: readonly string[] = workspace.names({ agents: [agent], scope }),
): [AgentEntry, AgentEntry[]][] {
  return names.flatMap((name): [AgentEntry, AgentEntry[]][] => {
    const own = workspace.entry(agent, scope, name);
    const others = readersOf(workspace, agent, scope, name)
      .filter((reader) => reader !== agent)
      .flatMap((reader) => workspace.entry(reader, scope, name) ?? []);
    return own && others.length > 0 ? [[own, others]] : [];
  });
}

/** Turns off one reader's entry, because another reader's holds the server back. False if it cannot. */
export function turnOffFor(draft: Draft, own: AgentEntry, cause: AgentEntry): boolean {
  if (!sparesOthers(draft, own, [own.agent], false) || !switchEntry(draft, own, false)) return false;
  const why = isOff(cause)
    ? `it is ${cause.state} in ${cause.agent.title}`
    : (cause.untranslatable ?? cause.agentOnlyReason);
  draft.notes.add(
    `${own.name} is turned off in ${own.agent.title}, which reads the same file, because ${why}.`,
  );
  return true;
}

/** Turns off each of `agent`'s servers, or of the named ones, that another reader of its table `holdsBack`. */
export function carryOffSwitches(
  draft: Draft,
  agent: Agent,
  scope: Scope,
  holdsBack: (other: AgentEntry, own: AgentEntry) => boolean,
  names?: readonly string[],
): void {
  for (const [own, others] of sharedEntries(draft, agent, scope, names)) {
    if (isOff(own) || own.state === "invalid") continue;
    const cause = others.find((other) => holdsBack(other, own));
    if (cause) turnOffFor(draft, own, cause);
  }
}

/** Whether only the `other` reader has a guard that no entry can hold, such as a rule to ask before each call. */
export function guardsAlone(other: AgentEntry, own: AgentEntry): boolean {
  return !!other.untranslatable && !own.untranslatable;
}

/** A guard or a setting that both readers have is no obstacle. */
export function wouldNotBeCopied(other: AgentEntry, own: AgentEntry): boolean {
  return isOff(other) || guardsAlone(other, own) || (!!other.agentOnlyReason && !own.agentOnlyReason);
}

/** Turns one server off in a reader that would get no copy of it. */
function turnOffIfHeldBack(draft: Draft, { agent, scope, name }: Target): void {
  carryOffSwitches(draft, agent, scope, wouldNotBeCopied, [name]);
}

/** Whether sync has never seen this project server, and no table but its writer's has it. */
function isUncopied(workspace: Workspace, { agent, name, table }: AgentEntry): boolean {
  const entries = workspace.selection
    .of("project", name)
    .flatMap((other) => workspace.entry(other, "project", name) ?? []);
  return (
    readersOf(workspace, agent, "project", name)[0] === agent &&
    entries.every((entry) => workspace.isSameTable(entry.table, table)) &&
    recordOf(workspace, "project").baseOf(name).tables.size === 0
  );
}

/**
 * Keeps from `reader` a new server that sync would copy to no agent. A switch that is set after that first sync
 * stays with its own agent, as it does beside a copy.
 */
export function restrictNewServers(draft: Draft, reader: Agent, concerns: (name: string) => boolean): void {
  const { workspace } = draft;
  const selected = workspace.selection.receivers("project");
  const othersTables = selected.flatMap((agent) =>
    agent === reader ? [] : workspace.tables(agent, "project"),
  );
  const isShared = (own: ServerTable): boolean =>
    othersTables.some((table) => workspace.isSameTable(own, table));
  // Most agents share no table, and every sync comes by here.
  if (!workspace.tables(reader, "project").some(isShared)) return;
  const holdsBack = (other: AgentEntry, own: AgentEntry): boolean => {
    // Sync records no entry that it cannot copy, so it would undo the user's `enable` each time.
    if (other.agentOnlyReason) return false;
    // The project's own rules wait for `trust`, so that a fresh clone is in sync.
    const isHeldBack = own.state === "active" ? wouldNotBeCopied(other, own) : other.state === "disabled";
    return isHeldBack && isUncopied(workspace, other);
  };
  const record = recordOf(workspace, "project");
  const names = workspace.names({ agents: [reader], scope: "project" });
  const unseen = names.filter((name) => concerns(name) && !record.hasServer(name));
  carryOffSwitches(draft, reader, "project", holdsBack, unseen);
}

/** Keeps a new server that works in `owner` only from the other readers of its table. */
export function keepToOwner(draft: Draft, { agent: owner, scope, name }: Target): void {
  const readers = readersOf(draft.workspace, owner, scope, name).filter((reader) => reader !== owner);
  if (readers.length > 0) draft.advance();
  for (const agent of readers) turnOffIfHeldBack(draft, { agent, scope, name });
}

/** Writes into a shared entry what any reader's rules hide, in a form that all its readers read alike. */
function shareRules(draft: Draft, target: Target): void {
  const { agent, scope, name } = target;
  const [writer] = readersOf(draft.workspace, agent, scope, name);
  const { server, outerFilter } = tableEntry(draft.workspace, writer, scope, name) ?? {};
  if (server) draft.put(target, { ...server, ...narrowed(server, outerFilter) });
}

/** Gives a newly selected agent the switches and rules that hold for the other readers of its tables. */
export function restrictNewReader(draft: Draft, agent: Agent, scope: Scope): void {
  carryOffSwitches(draft, agent, scope, wouldNotBeCopied);
  for (const [own, others] of sharedEntries(draft, agent, scope)) {
    const isRestricted = [own, ...others].some(({ outerFilter }) => outerFilter && hidesTools(outerFilter));
    if (isRestricted && !isOff(own)) shareRules(draft, targetOf(own));
  }
  draft.advance();
}

/** The same for one server that a pin gives to an unselected agent. No sync follows, so it is written in any case. */
export function restrictPinnedReader(draft: Draft, target: Target): void {
  if (readersOf(draft.workspace, target.agent, target.scope, target.name).length === 1) return;
  shareRules(draft, target);
  draft.advance();
  turnOffIfHeldBack(draft, target);
}
