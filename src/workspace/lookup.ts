import { originOf } from "../agents/add-ons.ts";
import type { Agent } from "../agents/agent.ts";
import type { ServerTable } from "../agents/entry.ts";
import { AGENTS } from "../agents/index.ts";
import { UserError } from "../model/errors.ts";
import type { Advice, Message } from "../model/message.ts";
import type { Scope } from "../model/server.ts";
import { didYouMean } from "../model/slips.ts";
import { listOf, sentence } from "../model/words.ts";
import { addOnEntries, entriesWithAddOns, namesWithAddOns } from "./add-ons.ts";
import { groupsIn } from "./groups.ts";
import { isManaged } from "./managed.ts";
import { readsTable } from "./shared-tables.ts";
import type { AgentEntry, Focus, Workspace } from "./workspace.ts";

function whereElse(workspace: Workspace, name: string, searched: readonly Agent[]): Message {
  const found = workspace.entries(name, { agents: AGENTS }).find(({ table }) => table.writable);
  if (found) {
    const { agent, table } = found;
    const advice: Advice = searched.includes(agent)
      ? { step: "use-scope", scopes: [table.scope as Scope] }
      : { step: "use-agent", agent: agent.id };
    return [`${agent.title} has one in ${table.scope} scope: use`, advice, "."];
  }
  const prefixed = addOnEntries(workspace, {}).find(({ key }) => key === name);
  if (prefixed) return `Did you mean "${prefixed.name}"?`;
  const others = namesWithAddOns(workspace).filter((other) => other !== name);
  if (name.split(",").every((part) => others.includes(part))) return "Put spaces between names, not commas.";
  const members = groupsIn(workspace).find((group) => group.name === name)?.members;
  if (members) return `That is a group, which only \`mcpctl start\` takes. It holds ${listOf(members)}.`;
  return didYouMean(name, others) ?? "`mcpctl list` shows every server.";
}

/** A server's entries in the focus. When there are none, the error says where to look. */
export function requireEntries(workspace: Workspace, name: string, focus: Focus): AgentEntry[] {
  const entries = workspace.entries(name, focus);
  if (entries.length > 0) return entries;

  const { agents = workspace.selection.inView(), scope } = focus;
  // A file that cannot be read may well be where the server is.
  const unreadable = agents
    .flatMap((agent) => workspace.configuration(agent).tables)
    .find((table) => table.error && (!scope || table.scope === scope));
  if (unreadable) throw unreadable.error;

  // A command's default scope must not hide where the server comes from.
  const [added] = addOnEntries(workspace, { agents }, name);
  const addOn = added?.table.addOn;
  if (addOn && workspace.entries(name, { agents }).length === 0) {
    const alone = addOn.kind === "profile" ? "" : `\`mcpctl disable ${name}\` turns this server off.`;
    throw new UserError(
      "unsupported",
      `"${name}" comes from ${originOf(addOn)} of ${added.agent.title}, which mcpctl does not write`,
      [alone, sentence(addOn.wayOut)],
    );
  }
  throw new UserError(
    "not-found",
    `no server named "${name}"${scope ? ` in ${scope} scope` : ""}`,
    whereElse(workspace, name, agents),
  );
}

/** As `requireEntries`, for a command that only reads them. */
export function requireEntriesWithAddOns(workspace: Workspace, name: string, focus: Focus): AgentEntry[] {
  const entries = entriesWithAddOns(workspace, name, focus);
  return entries.length > 0 ? entries : requireEntries(workspace, name, focus);
}

function fallbackError(workspace: Workspace, name: string, reader: Agent, table: ServerTable): UserError {
  const owns = (agent: Agent): boolean => readsTable(workspace, agent, "project", table);
  const selected = workspace.selection.receivers("project");
  const owner = selected.find(owns) ?? AGENTS.find(owns);
  const missing = AGENTS.filter((agent) => [owner, reader].includes(agent) && !selected.includes(agent));
  const command = missing.length > 0 ? `agents add ${missing.map(({ id }) => id).join(" ")}` : "sync";
  return new UserError(
    "file-access",
    `${reader.title} reads "${name}" from ${table.file.path}, which is another agent's file`,
    `\`mcpctl ${command}\` gives it an entry of its own.`,
  );
}

/** For a name that only agents have which its scope does not select. */
export function notSelected({ agent, name, table }: AgentEntry): UserError {
  return new UserError("not-found", `no selected agent has a server named "${name}"`, [
    `${agent.title} has one in ${table.scope} scope: use`,
    { step: "use-agent", agent: agent.id },
    ".",
  ]);
}

/** As `requireEntries`, without those of an agent that is neither named, nor selected or pinned in their scope. */
export function requireManagedEntries(workspace: Workspace, name: string, focus: Focus): AgentEntry[] {
  const entries = requireEntries(workspace, name, focus);
  const managed = entries.filter((entry) => isManaged(workspace, entry, focus));
  if (managed.length === 0) throw notSelected(entries[0] as AgentEntry);
  return managed;
}

/** As `requireManagedEntries`, for a command that edits them. */
export function requireWritableEntries(workspace: Workspace, name: string, focus: Focus): AgentEntry[] {
  const entries = requireManagedEntries(workspace, name, focus);
  const writable = entries.filter(({ table }) => table.writable);
  if (writable.length > 0) return writable;
  const [{ agent, table }] = entries as [AgentEntry];
  if (table === workspace.configuration(agent).fallback?.table)
    throw fallbackError(workspace, name, agent, table);
  throw new UserError(
    "file-access",
    `"${name}" is defined in ${table.file.path}, which mcpctl does not write from here`,
    "Run mcpctl in that directory, or ask whoever manages the file.",
  );
}
