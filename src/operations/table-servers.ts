import type { Agent } from "../agents/agent.ts";
import type { ServerTable } from "../agents/entry.ts";
import type { Scope } from "../model/server.ts";
import { agentOnlyRefusal } from "../planning/restrictions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { isRefused } from "./addition.ts";
import { type Pasted, pickByName, readServers } from "./snippet/index.ts";
import { isReadAsSnippet } from "./snippet/origins.ts";

export const holdsServers = ({ servers }: ServerTable): boolean => Object.keys(servers).length > 0;

/** The table's servers alone, whatever its key, under all the rules that the agent applies to them. */
export function readTable(workspace: Workspace, agent: Agent, table: ServerTable, trust?: boolean): Pasted[] {
  const { document, servers, error } = table;
  if (error) throw error;
  if (!document || !holdsServers(table)) return [];
  const data = { mcpServers: servers, inputs: document.data.inputs ?? [] };
  const alone = { ...document, data };
  const own = readServers(alone, { trust, origins: [{ agent, workspace, table }] });
  // An editor's own variables keep an entry in that editor. Read as a snippet, it has them translated.
  const translated = isReadAsSnippet(agent) ? readServers(alone, { trust }) : own;
  return own.map((pasted) => {
    const { name } = pasted;
    const entry = workspace.entry(agent, table.scope as Scope, name);
    // No translation cures what lies outside the entry's text, such as the directory that it starts in.
    if (entry?.agentOnlyReason && !agent.dialect.decode(entry.raw).agentOnlyReason)
      return { name, ...agentOnlyRefusal(agent, entry.agentOnlyReason) };
    return !isRefused(pasted) && pasted.original?.agentOnlyReason ? pickByName(translated, name) : pasted;
  });
}
