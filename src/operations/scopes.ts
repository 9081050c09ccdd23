import { UserError } from "../model/errors.ts";
import type { Scope } from "../model/server.ts";
import { listOf } from "../model/words.ts";
import { notSelected, requireWritableEntries } from "../workspace/lookup.ts";
import type { AgentEntry, Focus, Workspace } from "../workspace/workspace.ts";
import { agentsConcerned } from "./holders.ts";

const SCOPES_RISING: readonly Scope[] = ["user", "project", "local"];

/** The entries of a name that mcpctl may edit in one scope. A file that cannot be read may hold one, and throws. */
export function entriesIn(
  workspace: Workspace,
  name: string,
  scope: Scope,
  { agents }: Focus = {},
): AgentEntry[] {
  if (scope === "project" && !workspace.root) return [];
  const holders = (agents ?? agentsConcerned(workspace, name, scope)).filter(({ scopes }) =>
    scopes.includes(scope),
  );
  const unreadable = holders.flatMap((agent) => workspace.tables(agent, scope)).find(({ error }) => error);
  if (unreadable) throw unreadable.error;
  return workspace.entries(name, { agents: holders, scope }).filter(({ table }) => table.writable);
}

/** The scopes in the focus that have a server of this name, in rising precedence. There is at least one. */
export function scopesHolding(workspace: Workspace, name: string, focus: Focus): [Scope, ...Scope[]] {
  const candidates = focus.scope ? [focus.scope] : SCOPES_RISING;
  const [first, ...rest] = candidates.filter((scope) => entriesIn(workspace, name, scope, focus).length > 0);
  if (first) return [first, ...rest];
  // This throws, and says where to look.
  const [stray] = requireWritableEntries(workspace, name, focus) as [AgentEntry];
  throw notSelected(stray);
}

/** Whether a scope only switches or filters another scope's server, as Codex's layers can. */
export function onlyAdjusts(entries: readonly AgentEntry[]): boolean {
  return entries.length > 0 && entries.every(({ server, problem }) => !server && !problem);
}

/** The only one of these scopes. `option` is how the user chooses among several. */
export function soleScope(name: string, scopes: readonly Scope[], option: "scope" | "from" = "scope"): Scope {
  if (scopes.length === 1) return scopes[0] as Scope;
  throw new UserError("ambiguous", `"${name}" is in ${listOf(scopes)} scope`, [
    "Choose one with",
    { step: option === "scope" ? "use-scope" : "move-from", scopes },
    ".",
  ]);
}
