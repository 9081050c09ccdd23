import type { Agent } from "../agents/agent.ts";
import { EXCLUDED_TOOL, type Fields, toFields } from "../model/fields.ts";
import { append } from "../model/groups.ts";
import type { Scope } from "../model/server.ts";
import type { Hashes, Memory } from "./base.ts";
import type { AgentEntry, Workspace } from "./workspace.ts";

/** One agent's version of a server, beside what it was at the base. */
export interface Side {
  readonly entry: AgentEntry;
  readonly fields: Fields;
  readonly base?: Hashes;
}

/** The versions of a server that mean the same in any agent. */
export function sidesOf(
  workspace: Workspace,
  scope: Scope,
  name: string,
  agents: readonly Agent[],
  memory: Memory,
): Side[] {
  const entries = agents.flatMap((agent) => workspace.entry(agent, scope, name) ?? []);
  const settledTools = [...memory.settled.keys()].filter((key) => key.startsWith(EXCLUDED_TOOL));
  const trueNames = [
    ...entries.flatMap(({ agent, server }) =>
      agent.dialect.spellExclusion ? [] : (server?.excludeTools ?? []),
    ),
    ...settledTools.map((key) => key.slice(EXCLUDED_TOOL.length)),
  ];

  return entries.flatMap((entry) => {
    const { agent, server, source } = entry;
    if (!server || entry.bound || entry.state === "invalid") return [];
    // An agent that respells `a.b` as `a_b` still means the tool that the others name.
    const { spellExclusion } = agent.dialect;
    const meant = new Map<string, string[]>();
    if (spellExclusion) for (const tool of trueNames) append(meant, spellExclusion(tool), tool);
    const excludeTools = server.excludeTools.flatMap((tool) => meant.get(tool) ?? tool);
    const fields = toFields(excludeTools.length > 0 ? { ...server, excludeTools } : server);
    const base = memory.agents.get(agent.id);
    const isKnown = ([key]: [string, string]): boolean => !key.startsWith(EXCLUDED_TOOL) || fields.has(key);
    return [
      { entry, fields, base: base && source.exclusionsMissing ? new Map([...base].filter(isKnown)) : base },
    ];
  });
}

export function canHold({ entry }: Side, field: string): boolean {
  return !entry.agent.dialect.lacks.includes(field);
}

/** Every field that any side has, or had at its base. */
export function fieldNames(sides: readonly Side[]): Set<string> {
  return new Set(sides.flatMap(({ fields, base }) => [...fields.keys(), ...(base?.keys() ?? [])]));
}
