import type { Agent } from "../agents/agent.ts";
import { awaitsTrust, isOff } from "../agents/entry.ts";
import { recordOf } from "../base/record-file.ts";
import type { UserError } from "../model/errors.ts";
import { Draft, type Target, targetOf } from "../planning/draft.ts";
import { finish } from "../planning/finish.ts";
import type { Outcome } from "../planning/outcome.ts";
import { sparesOthers, switchEntry } from "../planning/switch-entry.ts";
import { adjustableAddOns, entriesWithAddOns } from "../workspace/add-ons.ts";
import { requireManagedEntries } from "../workspace/lookup.ts";
import { stillOnElsewhere } from "../workspace/loose-readers.ts";
import { isManaged, managedAgents, managedEntries, managedTables } from "../workspace/managed.ts";
import { isKeptOut } from "../workspace/shared-tables.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { noteUnselectedCopies } from "./holders.ts";

/** Reports what keeps an enabled server from starting. */
function reportObstacle(
  draft: Draft,
  agent: Agent,
  { name, scope, agents }: Pick<Target, "name"> & Focus,
): void {
  const entries = entriesWithAddOns(draft.workspace, name, { agents: [agent], scope });
  const entry = entries.find(isOff) ?? entries.at(-1);
  if (!entry?.reason || entries.some(({ state }) => state === "active")) return;
  // The pin is the user's own wish, unless they have named this agent.
  if (!agents && isKeptOut(draft.workspace, agent, targetOf(entry).scope, name)) return;
  const isWaiting = awaitsTrust(entry);
  if (isWaiting && draft.changes.some((change) => change.agent === agent.id && change.name === name)) return;
  const reason = `it will not start: ${entry.reason}${isWaiting ? "; run `mcpctl trust`" : ""}`;
  draft.skip(targetOf(entry), { code: "will-not-start", reason, isExpected: isWaiting });
}

/** A switch beside a shared file is its agent's alone, so an unselected reader of that file goes on. */
function noteUnselectedReaders(draft: Draft, name: string): void {
  const covered = managedAgents(draft.workspace, { table: { scope: "project" }, name });
  for (const { agent, table } of stillOnElsewhere(draft.workspace, name, covered)) {
    draft.notes.add([
      `${name} stays on in ${agent.title}, which is not selected but reads ${table.file.path} too;`,
      { step: "disable", name, agent: agent.id, scope: "project" },
      ".",
    ]);
  }
}

function switchServer(draft: Draft, name: string, focus: Focus, enabled: boolean): void {
  const { workspace } = draft;
  const addOns = adjustableAddOns(workspace, name, focus);
  if (addOns.length === 0) requireManagedEntries(workspace, name, focus);
  const entries = [...managedEntries(workspace, name, focus), ...addOns];
  const isSwitchable = (entry: AgentEntry): boolean =>
    sparesOthers(draft, entry, focus.agents ?? managedAgents(workspace, entry), enabled);
  const refused = entries
    .filter((entry) => !(isSwitchable(entry) && switchEntry(draft, entry, enabled)))
    .map(({ agent }) => agent);
  // A file that cannot be read may hold the server too.
  const errors = managedTables(workspace, focus).flatMap(({ table }) => table.error ?? []);
  for (const error of errors) {
    const isSame = ({ position }: UserError): boolean => position?.file === error.position?.file;
    if (!draft.errors.some(isSame)) draft.errors.push(error);
  }

  const isConcerned = (agent: Agent): boolean =>
    addOns.some((entry) => entry.agent === agent) ||
    entriesWithAddOns(workspace, name, { ...focus, agents: [agent] }).some((entry) =>
      isManaged(workspace, entry, focus),
    );
  const judged = enabled ? (focus.agents ?? workspace.selection.inView()).filter(isConcerned) : [];
  for (const agent of judged) if (!refused.includes(agent)) reportObstacle(draft, agent, { ...focus, name });
  noteUnselectedCopies(draft, name, focus);
  if (enabled) return;
  if (!focus.agents && (focus.scope ?? "project") === "project") noteUnselectedReaders(draft, name);
  // Should a teammate rename the server, the record is how sync knows which one the switch was for.
  const isSwitched = draft.changes.some((change) => change.name === name && change.scope === "project");
  const record = isSwitched ? recordOf(workspace, "project") : undefined;
  if (record?.isUsable && !record.hasServer(name)) draft.markTouched({ scope: "project", name });
}

/** Without a scope, this acts wherever each name is. */
export function planSwitch(
  workspace: Workspace,
  names: string | readonly string[],
  focus: Focus,
  enabled: boolean,
): Outcome {
  const draft = new Draft(workspace);
  for (const name of new Set([names].flat())) switchServer(draft, name, focus, enabled);
  return finish(draft);
}
