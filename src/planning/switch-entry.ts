import type { Agent } from "../agents/agent.ts";
import { titlesOf } from "../agents/profile.ts";
import { sameValue } from "../model/json.ts";
import type { Message } from "../model/message.ts";
import type { Change, FileEdit } from "../transaction/plan.ts";
import { entriesWithAddOns } from "../workspace/add-ons.ts";
import { canBeKeptOut, isKeptOut, ownersOf, readersOf, switchedAlong } from "../workspace/shared-tables.ts";
import type { AgentEntry, Workspace } from "../workspace/workspace.ts";
import { type Draft, type Target, targetOf } from "./draft.ts";

/** A switch inside the user's own entry reaches exactly as far as that entry, which needs no remark. */
function isInOwnEntry({ edits }: Change, { name, table }: AgentEntry): boolean {
  const path = [...table.key, name];
  const isInside = ({ edit }: FileEdit): boolean => "path" in edit && sameValue(edit.path.slice(0, -1), path);
  return table.scope === "user" && edits.every(isInside);
}

/** Skips a switch that is kept in a shared entry, and so would reach an agent that was not named. */
export function sparesOthers(
  draft: Draft,
  entry: AgentEntry,
  named: readonly Agent[],
  enabled: boolean,
): boolean {
  const { workspace } = draft;
  const target = targetOf(entry);
  const { agent, scope, name } = target;
  const readers = entry.table.writable
    ? readersOf(workspace, agent, scope, name, ownersOf(workspace, entry))
    : [];
  const others = readers.filter((reader) => !named.includes(reader));
  if (others.length === 0) return true;
  const reached = switchedAlong(workspace, entry, others, enabled) ?? [];
  const reason = `it would be turned ${enabled ? "on" : "off"} in ${titlesOf(reached)} too, which reads the same entry`;
  if (reached.length === 0) return true;
  const canLeave =
    !enabled && canBeKeptOut(workspace, entry, others) && !isKeptOut(workspace, agent, scope, name);
  const wayOut: Message = canLeave
    ? [";", { step: "remove", name, agents: [agent.id], scope }, "there alone"]
    : [];
  return draft.skip(target, { code: "shared-table", reason: [reason, wayOut] });
}

function otherWayOff({ agent, scope, name }: Target): Message {
  const { id, title, hasOwnSwitch } = agent;
  if (hasOwnSwitch)
    return `mcpctl cannot set ${title}'s switch; turn it off in ${title}'s own list of servers`;
  return [`${title} keeps no switch in its file;`, { step: "remove", name, agents: [id], scope }];
}

/** How the user turns a server off in this agent, as a sentence. */
export function adviceToTurnOff(workspace: Workspace, entry: AgentEntry): Message {
  const { agent, name } = entry;
  if (workspace.configuration(agent).switching) return `Turn it off with \`mcpctl disable ${name}\`.`;
  if (agent.hasOwnSwitch) return `Turn it off in ${agent.title}'s own list of servers.`;
  return [otherWayOff(targetOf(entry)), "."];
}

/** Turns one entry on or off by its agent's own means, and says how far that reaches. */
export function switchEntry(draft: Draft, { agent, name, table }: AgentEntry, enabled: boolean): boolean {
  // An earlier switch may have changed this entry's layers.
  const entry = entriesWithAddOns(draft.workspace, name, { agents: [agent] }).find(
    ({ table: { file, scope } }) => file.path === table.file.path && scope === table.scope,
  ) as AgentEntry;
  const { switching } = draft.workspace.configuration(agent);
  if (!switching) {
    const isOn = entry.state !== "disabled";
    const reason = isOn ? otherWayOff(targetOf(entry)) : `${entry.reason}; turn it on there`;
    return isOn === enabled || draft.skip(targetOf(entry), { code: "unsupported", reason });
  }
  // Switches are kept in or beside the user's file, which must not be written over when it is damaged.
  const { error } = draft.workspace.table(agent, "user");
  if (error) throw error;
  const before = draft.changes.length;
  const isDone = draft.change(targetOf(entry), enabled ? "enable" : "disable", switching.set(entry, enabled));
  const change = draft.changes[before];
  if (change && !isInOwnEntry(change, entry)) draft.notes.add(switching.reach);
  draft.advance();
  return isDone;
}
