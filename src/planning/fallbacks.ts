import type { Agent } from "../agents/agent.ts";
import { type Fallback, markersOf, type Veto } from "../agents/configuration.ts";
import { unlessFailing } from "../model/errors.ts";
import type { FileEdit } from "../transaction/plan.ts";
import type { Focus, Workspace } from "../workspace/workspace.ts";
import type { Conflict, ServerChange, Skip } from "./outcome.ts";

/*
 * An agent may start the servers of another agent's table that its own lacks, as Qwen does with .mcp.json. It
 * would misread them, and miss their restrictions. So where a command leaves a server out of its own table, the
 * agent is told to keep that server out, until it has an entry of its own. An agent that shares the table, as Kilo
 * does opencode.json, is told the same of a server that is pinned to other agents.
 */

const EDITS_AN_ENTRY = ["add", "update", "remove"];

interface Work {
  readonly changes: readonly ServerChange[];
  readonly skipped: readonly Skip[];
  readonly conflicts: readonly Conflict[];
}

export interface FallbackEdits {
  readonly agent: Agent;
  readonly name: string;
  readonly action: "exclude" | "tidy";
  readonly edits: readonly FileEdit[];
}

/** The servers that the command, or a pin, has decided on for this agent. Any other waits for a sync. */
function decidedNames(after: Workspace, agent: Agent, { table }: Fallback, work: Work): Set<string> {
  const changes = work.changes.filter(
    (change) =>
      EDITS_AN_ENTRY.includes(change.action) &&
      (change.agent === agent.id || change.file === table.file.path),
  );
  const skips = work.skipped.filter((skip) => skip.code !== "will-not-start");
  const isPinnedAway = (name: string): boolean => !after.selection.of("project", name).includes(agent);
  return new Set([
    ...[...changes, ...skips, ...work.conflicts]
      .filter(({ scope }) => scope === "project")
      .map(({ name }) => name),
    ...Object.keys(table.servers).filter(isPinnedAway),
  ]);
}

/** Keeps out the `decided` names that are unwanted, and lets in all that no longer are. */
function changesOf(
  agent: Agent,
  { keptOut, keepOut }: Fallback | Veto,
  decided: readonly string[],
  isUnwanted: (name: string) => boolean,
): FallbackEdits[] {
  const change = (name: string, isKeptOut: boolean): FallbackEdits => ({
    agent,
    name,
    action: isKeptOut ? "exclude" : "tidy",
    edits: keepOut(name, isKeptOut),
  });
  return [
    ...decided
      .filter((name) => isUnwanted(name) && !keptOut.includes(name))
      .map((name) => change(name, true)),
    ...keptOut.filter((name) => !isUnwanted(name)).map((name) => change(name, false)),
  ];
}

function editsFor(after: Workspace, agent: Agent, selected: readonly Agent[], work: Work): FallbackEdits[] {
  const { fallback } = after.configuration(agent);
  if (!fallback || after.table(agent, "project").error) return [];
  const { table } = fallback;
  const lacksOwn = (name: string): boolean =>
    Object.hasOwn(table.servers, name) && !after.entry(agent, "project", name);
  // A table that no selected agent keeps is there for this one.
  const owners = selected.flatMap((other) => after.tables(other, "project"));
  const shared = owners.find((own) => after.isSameTable(own, table));
  if (shared?.error) return [];
  const decided = shared ? [...decidedNames(after, agent, fallback, work)] : [];
  return changesOf(agent, fallback, decided, lacksOwn);
}

function vetoesFor(after: Workspace, agent: Agent): FallbackEdits[] {
  const { veto } = after.configuration(agent);
  // A table that cannot be read may still hold the servers.
  if (!veto || after.tables(agent, "project").some(({ error }) => error)) return [];
  const unwanted = veto.names.filter((name) => !after.selection.of("project", name).includes(agent));
  return changesOf(agent, veto, unwanted, (name) => unwanted.includes(name));
}

/** An unselected agent's files stay as they are, but for a server that a pin gives to it. */
function markersLiftedFor(after: Workspace, agent: Agent): FallbackEdits[] {
  const markers = markersOf(after.configuration(agent));
  const isUnwanted = (name: string): boolean =>
    !after.selection.of("project", name).includes(agent) || !after.entry(agent, "project", name);
  return markers ? changesOf(agent, markers, [], isUnwanted) : [];
}

/** `after` holds the command's changes. `coversAll` says that it is about every server, as a sync is. */
export function planFallbacks(
  after: Workspace,
  { scope, agents }: Focus,
  work: Work,
  coversAll: boolean,
): FallbackEdits[] {
  const isProjectWork = [...work.changes, ...work.skipped, ...work.conflicts].some(
    (each) => each.scope === "project",
  );
  if (!after.root || scope === "user" || scope === "local" || !(isProjectWork || coversAll)) return [];
  const selected = after.selection.selectedIfReadable("project");
  const fallbacks = selected.flatMap((agent) => editsFor(after, agent, selected, work));
  const pinned = unlessFailing(() => after.settings("project").pinnedAgents()) ?? [];
  const guests = [...new Set(pinned)].filter((agent) => !selected.includes(agent));
  const vetoes = [
    ...selected.flatMap((agent) => vetoesFor(after, agent)),
    ...guests.flatMap((agent) => markersLiftedFor(after, agent)),
  ];
  if (isProjectWork) return [...fallbacks, ...vetoes];
  // An entry that the user wrote while its name was kept out may leave a sync nothing else to do.
  const hasOwnEntry = ({ agent, name }: FallbackEdits): boolean => !!after.entry(agent, "project", name);
  return [...fallbacks.filter(hasOwnEntry), ...vetoes].filter(({ agent }) => agents?.includes(agent) ?? true);
}
